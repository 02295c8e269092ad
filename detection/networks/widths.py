"""A pruned network is its design's network with some layers narrower: their widths are all that has to be saved."""

from torch import nn

from detection.networks.bmdnet import WeightedConcat

Widths = dict[str, list[int]]  # a layer's name to its outputs and, for a convolution, its inputs


def widths_of(network: nn.Module) -> Widths:
    return {
        name: list(next(layer.parameters()).shape[:2])
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Conv2d | nn.BatchNorm2d | WeightedConcat)
    }


def narrow(network: nn.Module, widths: Widths) -> None:
    """Puts untrained layers of these widths in place of the named ones."""
    whole = widths_of(network)
    for name, width in widths.items():
        if not all(0 < new <= old for new, old in zip(width, whole[name], strict=True)):
            raise ValueError(f"{name} cannot have the widths {width}")
        layer: nn.Module
        match old := network.get_submodule(name):
            case nn.Conv2d():
                shape = old.kernel_size, old.stride, old.padding
                layer = nn.Conv2d(width[1], width[0], *shape, bias=old.bias is not None)  # type: ignore[arg-type]
            case nn.BatchNorm2d():
                layer = nn.BatchNorm2d(width[0], old.eps, old.momentum)
            case _:
                layer = WeightedConcat(width[0])
        network.set_submodule(name, layer)

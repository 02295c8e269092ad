"""BMDNet-YOLO rearranged for 8-bit arithmetic: the same function, in the layers that a processor runs fastest.

In 8 bits a plain convolution costs a third of its time in floats, so whatever lies between convolutions, and any
convolution of an awkward shape, comes to dominate.
"""

from itertools import product

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from detection.networks.bmdnet import STRIDES, BMDNet, Concat, Fusion, WeightedConcat
from detection.networks.heads import BINS, HetConv, SharedHead

LEAST_SCORE = 0.005  # below any threshold that a count or an evaluation uses
PIXELS_PER_GROUP = 4  # the fast kernels need channels in fours, and four RGB pixels in a line make twelve


class Folded(nn.Module):
    """(1, H, W, 3) RGB in 0..255 to the (N, 7) candidates that reach LEAST_SCORE. Takes `network` apart."""

    @torch.no_grad()
    def __init__(self, network: BMDNet) -> None:
        super().__init__()
        stem, first = network.backbone.stem, network.backbone.get_submodule("stages.0.0")
        assert isinstance(first, nn.Sequential)
        stem.get_parameter("0.weight").div_(255)
        network.backbone.set_submodule("stem", _on_groups(stem, PIXELS_PER_GROUP))
        network.backbone.set_submodule("stages.0.0", _on_groups(first, PIXELS_PER_GROUP // 2))
        for layer in list(network.modules()):
            if isinstance(layer, Fusion) and isinstance(layer.concat, WeightedConcat):
                for reader in (layer.mix.bypass, layer.mix.entry):
                    reader.get_parameter("0.weight").mul_(layer.concat.weights()[:, None, None])
                layer.concat = Concat()
        self.backbone, self.neck = network.backbone, network.neck
        self.head = _DenseHead(network.head) if isinstance(network.head, SharedHead) else network.head

    def forward(self, pixels: Tensor) -> Tensor:
        groups = pixels.reshape(1, pixels.shape[1], -1, 3 * PIXELS_PER_GROUP).permute(0, 3, 1, 2)
        levels = zip(self.head(self.neck(self.backbone(groups))), STRIDES, strict=True)
        return torch.cat([_decoded(sides, stages, stride) for (sides, stages), stride in levels])


def _decoded(sides: Tensor, stages: Tensor, stride: int) -> Tensor:
    """Nearly every cell is leaves or sky, and its box is not worth working out."""
    chances = stages.permute(0, 2, 3, 1).flatten(0, 2).sigmoid()
    cells = (chances.sum(1) >= LEAST_SCORE).nonzero()[:, 0]
    spread = sides.permute(0, 2, 3, 1).reshape(-1, 4, BINS)[cells].softmax(2)
    reach = (spread * torch.arange(BINS, dtype=spread.dtype)).sum(2)
    centres = torch.stack([cells % sides.shape[3], cells // sides.shape[3]], 1) + 0.5
    return torch.cat([(centres - reach[:, :2]) * stride, (centres + reach[:, 2:]) * stride, chances[cells]], 1)


def _on_groups(module: nn.Sequential, group: int) -> nn.Sequential:
    """A 3x3 ConvModule of stride 2, for a map that holds `group` neighbours of a line in each cell's channels."""
    conv, norm, activation = module
    assert isinstance(conv, nn.Conv2d)
    assert isinstance(norm, nn.BatchNorm2d)
    conv = fuse_conv_bn_eval(conv, norm)
    assert conv.bias is not None
    weight = torch.zeros(group // 2, conv.out_channels, group, conv.in_channels, 3, 2)
    for made, tap in product(range(group // 2), range(3)):
        cell, read = divmod(group + 2 * made + tap - 1, group)  # cell 0 is the one to the left
        weight[made, :, read, :, :, cell] = conv.weight[..., tap]
    grouped = nn.Conv2d(group * conv.in_channels, group // 2 * conv.out_channels, (3, 2), (2, 1))
    grouped.load_state_dict({"weight": weight.reshape(grouped.weight.shape), "bias": conv.bias.repeat(group // 2)})
    return nn.Sequential(nn.ZeroPad2d((1, 0, 1, 1)), grouped, activation)


class _DenseHead(nn.Module):
    """Each HetConv, with the batch norm of its stride, as one ordinary convolution."""

    def __init__(self, head: SharedHead) -> None:
        super().__init__()
        norms = iter(head.norms)
        self.towers = nn.ModuleList(
            nn.Sequential(align, *(nn.Sequential(_dense(conv), next(norms), nn.ReLU()) for conv in head.shared))
            for align in head.align
        )
        self.box, self.stage = head.box, head.stage

    def forward(self, maps: list[Tensor]) -> list[tuple[Tensor, Tensor]]:
        features = [tower(x) for tower, x in zip(self.towers, maps, strict=True)]
        return [(self.box(x), self.stage(x)) for x in features]


def _dense(het: nn.Module) -> nn.Conv2d:
    assert isinstance(het, HetConv)
    width, part = het.wide.out_channels, het.wide.weight.shape[1]
    dense = nn.Conv2d(width, width, 3, padding=1, bias=False)
    dense.weight.zero_()
    for start in range(0, width, part):
        dense.weight[start : start + part, start : start + part] = het.wide.weight[start : start + part]
    dense.weight[:, :, 1:2, 1:2] += het.point.weight
    return dense

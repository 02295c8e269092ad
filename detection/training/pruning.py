"""Channel pruning (BR-DETR-Prune, sections 2.6 and 3.3): channels leave the backbone and neck of either network.

Torch-Pruning finds the layers that share a channel and scores it. Transformers, attention and whatever reads the neck
keep their widths.
"""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
import torch_pruning as tp
from torch import Tensor, nn

from detection.inference.manifest import ModelError
from detection.networks.aifi import AIFI
from detection.networks.attention import CBAM, ECA, SE, CoordinateAttention
from detection.networks.bmdnet import WeightedConcat
from detection.networks.fasterpw import SIMD_CHANNELS, PConv
from detection.networks.widths import widths_of
from detection.training.models import REFERENCE_PX, Model

IMPORTANCE = {
    "random": tp.importance.RandomImportance(),
    "l1": tp.importance.MagnitudeImportance(p=1, group_reduction="first"),  # the filter's own weights
    "depgraph": tp.importance.GroupMagnitudeImportance(p=2),  # the weights of every layer that shares the channel
    "lamp": tp.importance.LAMPImportance(),
}
# Random and LAMP scores compare across layers. Norms do not, so those two take the same share from each layer.
RANKED_WITHIN_LAYER = ("l1", "depgraph")
PAPERS_SHARE = 0.37  # of the FLOPs: from 54.1 to 34.0 G in its table 4
LEAST_KEPT = 0.25  # of a layer's channels
TRACE_PX = 64
KEPT_WHOLE = (AIFI, CoordinateAttention, SE, CBAM, ECA)


class PassThrough(tp.BasePruningFunc):  # type: ignore[misc]
    """For a layer whose every output channel is its input channel of that number."""

    def prune_out_channels(self, layer: nn.Module, idxs: Sequence[int]) -> nn.Module:
        if isinstance(layer, WeightedConcat):
            kept = sorted(set(range(len(layer.importance))) - set(idxs))
            layer.importance = nn.Parameter(layer.importance.detach()[kept])
        return layer

    def get_out_channels(self, layer: nn.Module) -> int | None:
        return len(layer.importance) if isinstance(layer, WeightedConcat) else None

    prune_in_channels, get_in_channels = prune_out_channels, get_out_channels


class Bundle(NamedTuple):
    """As many of a group's channels as a processor works on at once; removing fewer would save no time."""

    score: float
    group: Any  # Torch-Pruning's: the layers that share these channels, starting with the one that makes them
    channels: list[int]


def prune(model: Model, method: str, share: float, seed: int = 0) -> Model:
    """A copy with at least `share` of its FLOPs gone. It needs fine-tuning."""
    if method not in IMPORTANCE:
        raise ModelError(f"There is no pruning method {method!r}; choose one of {', '.join(IMPORTANCE)}.")
    network = copy.deepcopy(model.network).cpu().float().requires_grad_()
    graph, cells = _trace(network)
    torch.manual_seed(seed)
    groups = [group for group in graph.get_all_groups(root_module_types=[nn.Conv2d]) if _is_free(group)]
    bundles = [bundle for group in groups for bundle in _bundles(group, method, cells)]
    gflops = model.size()["gflops"]
    for group, channels in _least_missed(bundles, cells, gflops, share).items():
        group.prune(channels)

    whole = widths_of(Model.untrained(replace(model.design, widths=None)).network)
    widths = {name: width for name, width in widths_of(network).items() if width != whole[name]}
    pruned = Model.untrained(replace(model.design, widths=widths))
    pruned.network.load_state_dict(network.state_dict())
    return pruned


def _trace(network: nn.Module) -> tuple[Any, dict[nn.Module, int]]:
    """The dependency graph, and the cells of each convolution's output at the reference size. Leaves hooks behind."""
    cells = {}

    def measure(layer: nn.Module, _: Any, output: Tensor) -> None:
        cells[layer] = output[0, 0].numel() * (REFERENCE_PX // TRACE_PX) ** 2

    def hide_insides(_: nn.Module, inputs: tuple[Tensor, ...], __: Tensor) -> Tensor:
        """Torch-Pruning reads autograd's graph, and would lose its way among these layers' slices and reshapes."""
        return (torch.cat(inputs, 1) if len(inputs) > 1 else inputs[0]).clone()

    def features(_: nn.Module, images: Tensor) -> list[Tensor]:
        return [x.clone() for x in network.get_submodule("neck")(network.get_submodule("backbone")(images))]

    pruners = dict.fromkeys((*KEPT_WHOLE, PConv, WeightedConcat), PassThrough())
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            layer.register_forward_hook(measure)
        elif type(layer) in pruners:
            layer.register_forward_hook(hide_insides)
    images = torch.zeros(1, 3, TRACE_PX, TRACE_PX)
    graph = tp.DependencyGraph()
    return graph.build_dependency(network, images, features, customized_pruners=pruners, verbose=False), cells


def _is_free(group: Any) -> bool:
    return not any(isinstance(dep.layer, KEPT_WHOLE) or dep.target.type == tp.ops.OPTYPE.OUTPUT for dep, _ in group)


def _bundles(group: Any, method: str, cells: dict[nn.Module, int]) -> Iterator[Bundle]:
    scores = IMPORTANCE[method](group)
    if method in RANKED_WITHIN_LAYER:
        scores = (scores.argsort().argsort() + 0.5) / len(scores)
    # The same weight costs more FLOPs on a finer map, so a layer's scores are multiplied by its stride.
    scores = scores * REFERENCE_PX / math.sqrt(cells[group[0].dep.layer])
    # PConv convolves the first few channels, and they are all that a FasterNet stage knows of its surroundings.
    convolved = max((dep.layer.conv.in_channels for dep, _ in group if isinstance(dep.layer, PConv)), default=0)
    order = scores[convolved:].argsort() + convolved
    spare = len(scores) - max(convolved, SIMD_CHANNELS, math.ceil(LEAST_KEPT * len(scores)))
    for end in range(SIMD_CHANNELS, spare + 1, SIMD_CHANNELS):
        channels = order[end - SIMD_CHANNELS : end]
        yield Bundle(float(scores[channels].mean()), group, channels.tolist())


def _least_missed(
    bundles: list[Bundle], cells: dict[nn.Module, int], gflops: float, share: float
) -> dict[Any, list[int]]:
    """Each group's channels to remove: bundles from the lowest score up, until enough FLOPs are saved."""
    sides = {layer: [layer.out_channels, layer.in_channels] for layer in cells if isinstance(layer, nn.Conv2d)}
    chosen: dict[Any, list[int]] = {}
    saved = 0.0
    for _, group, channels in sorted(bundles, key=lambda bundle: bundle.score):
        chosen.setdefault(group, []).extend(channels)
        for dep, touched in group:
            if dep.layer in sides:
                side = 0 if dep.handler == tp.prune_conv_out_channels else 1
                lost = len(channels) * len(touched) // len(group[0].idxs)  # SPPF reads each channel four times
                sides[dep.layer][side] -= lost
                saved += 2e-9 * lost * sides[dep.layer][1 - side] * math.prod(dep.layer.kernel_size) * cells[dep.layer]
        if saved >= share * gflops:
            return chosen
    raise ModelError(f"At most {math.floor(100 * saved / gflops)}% of this network's FLOPs can be pruned.")

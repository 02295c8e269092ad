"""Detection heads. For each of three feature maps they give box logits (B, 4 * BINS, H, W) and stage logits."""

import math

import torch
from torch import Tensor, nn

from detection.berries import STAGES
from detection.networks.blocks import ConvModule

BINS = 16  # a box's side lies 0 to 15 cells from its anchor, and is predicted as a distribution over those
WIDTH = 64
PRIOR = 0.005  # the score that an untrained head gives everywhere


class HetConv(nn.Module):
    """Each filter is 3x3 over one P-th of the channels and 1x1 over the rest (section 2.5, with P = 4).

    The pointwise part spans all channels: where the two overlap, it only adds to the 3x3 kernel's centre.
    """

    def __init__(self, width: int, p: int = 4) -> None:
        super().__init__()
        self.wide = nn.Conv2d(width, width, 3, padding=1, groups=p, bias=False)
        self.point = nn.Conv2d(width, width, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.wide(x) + self.point(x)
        return y


def _outputs() -> tuple[nn.Conv2d, nn.Conv2d]:
    box, stage = nn.Conv2d(WIDTH, 4 * BINS, 1), nn.Conv2d(WIDTH, len(STAGES), 1)
    box.bias = nn.Parameter(-0.5 * torch.arange(BINS).repeat(4))  # start at boxes of a few cells, as berries are
    stage.bias = nn.Parameter(torch.full((len(STAGES),), math.log(PRIOR)))
    return box, stage


class SharedHead(nn.Module):
    """Two HetConvs serve both tasks and all three strides (figure 5). Each stride keeps its own batch norms."""

    def __init__(self, widths: tuple[int, ...], depth: int = 2) -> None:
        super().__init__()
        self.align = nn.ModuleList(ConvModule(width, WIDTH) for width in widths)
        self.shared = nn.ModuleList(HetConv(WIDTH) for _ in range(depth))
        self.norms = nn.ModuleList(nn.BatchNorm2d(WIDTH, 1e-3, 0.03) for _ in range(depth * len(widths)))
        self.box, self.stage = _outputs()

    def forward(self, maps: list[Tensor]) -> list[tuple[Tensor, Tensor]]:
        norms, results = iter(self.norms), []
        for align, x in zip(self.align, maps, strict=True):
            x = align(x)
            for conv in self.shared:
                x = next(norms)(conv(x)).relu()
            results.append((self.box(x), self.stage(x)))
        return results


class DecoupledHead(nn.Module):
    """YOLOv8's head: two 3x3 convolutions of its own for each task and stride."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.box, self.stage = nn.ModuleList(), nn.ModuleList()
        for width in widths:
            for branch, output in zip((self.box, self.stage), _outputs(), strict=True):
                branch.append(nn.Sequential(ConvModule(width, WIDTH, 3), ConvModule(WIDTH, WIDTH, 3), output))

    def forward(self, maps: list[Tensor]) -> list[tuple[Tensor, Tensor]]:
        return [(box(x), stage(x)) for box, stage, x in zip(self.box, self.stage, maps, strict=True)]

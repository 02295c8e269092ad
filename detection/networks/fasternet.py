"""BR-DETR's backbone (the paper's section 2.3 and figure 4), and the ResNet-18 that it replaces.

Both turn (B, 3, H, W) into four maps, at strides 4, 8, 16 and 32.
"""

from itertools import accumulate, pairwise

from torch import Tensor, nn

from detection.networks.blocks import ConvModule
from detection.networks.fasterpw import FasterPWBlock


class Stages(nn.ModuleList):
    def forward(self, images: Tensor) -> list[Tensor]:
        return list(accumulate(self, lambda x, stage: stage(x), initial=images))[1:]


def _normed(inputs: int, outputs: int, kernel: int, stride: int = 1, padding: int = 0) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, eps=1e-3, momentum=0.03))


def fasternet(widths: tuple[int, ...], depths: tuple[int, ...]) -> Stages:
    """Each stage embeds 4x4 or merges 2x2 cells, then repeats the block of one PConv and two PWConvs."""
    return Stages(
        nn.Sequential(_normed(before, width, patch, patch), *(FasterPWBlock(width) for _ in range(depth)))
        for before, width, depth, patch in zip((3, *widths), widths, depths, (4, 2, 2, 2), strict=False)
    )


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.convs = nn.Sequential(ConvModule(inputs, outputs, 3, stride), _normed(outputs, outputs, 3, padding=1))
        self.shortcut = nn.Sequential(nn.AvgPool2d(2), _normed(inputs, outputs, 1)) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.convs(x) + self.shortcut(x)
        return y.relu()


def resnet18(widths: tuple[int, ...]) -> Stages:
    """Variant D, as in RT-DETR: a stem of three 3x3 convolutions, and shortcuts that average before they stride."""
    first, half = widths[0], widths[0] // 2
    stem = ConvModule(3, half, 3, 2), ConvModule(half, half, 3), ConvModule(half, first, 3), nn.MaxPool2d(3, 2, 1)
    stages = Stages([nn.Sequential(*stem, BasicBlock(first, first), BasicBlock(first, first))])
    for before, width in pairwise(widths):
        stages.append(nn.Sequential(BasicBlock(before, width, 2), BasicBlock(width, width)))
    return stages

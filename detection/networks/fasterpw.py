"""BMDNet-YOLO's backbone stage (the paper's section 2.3 and figure 3)."""

import torch
from torch import Tensor, nn

from detection.networks.blocks import ConvModule

SIMD_CHANNELS = 16  # a processor convolves this many channels at once, so fewer would cost as much


class PConv(nn.Module):
    """Partial convolution: a 3x3 over the first quarter of the channels; the rest pass unchanged."""

    def __init__(self, width: int) -> None:
        super().__init__()
        part = min(width, max(width // 4, SIMD_CHANNELS))
        self.conv = nn.Conv2d(part, part, 3, padding=1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        part = self.conv.in_channels
        mixed: Tensor = self.conv(x[:, :part])
        return mixed if part == x.shape[1] else torch.cat([mixed, x[:, part:]], 1)


class FasterPWBlock(nn.Module):
    """PConv, then two pointwise convolutions (equation 1) through twice the width, added to the input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.spatial = PConv(width)
        self.expand = ConvModule(width, 2 * width)
        self.project = nn.Conv2d(2 * width, width, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.project(self.expand(self.spatial(x)))
        return x + change


class FasterPW(nn.Module):
    """Three standard convolutions around `repeats` FasterPWBlocks; takes the place of C2f."""

    def __init__(self, width: int, repeats: int) -> None:
        super().__init__()
        half = width // 2
        self.bypass = ConvModule(width, half)
        self.entry = ConvModule(width, half)
        self.blocks = nn.Sequential(*(FasterPWBlock(half) for _ in range(repeats)))
        self.merge = ConvModule(2 * half, width)

    def forward(self, x: Tensor) -> Tensor:
        merged: Tensor = self.merge(torch.cat([self.bypass(x), self.blocks(self.entry(x))], 1))
        return merged

"""Coordinate Attention (BMDNet-YOLO, section 2.4) and the three mechanisms that its table 3 compares."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from detection.networks.blocks import ConvModule

REDUCTION = 16


class CoordinateAttention(nn.Module):
    """One gate per channel and line, and one per channel and column (equations 2 to 7)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        narrow = max(8, width // REDUCTION)
        self.squeeze = ConvModule(width, narrow)
        self.lines = nn.Conv2d(narrow, width, 1)
        self.columns = nn.Conv2d(narrow, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        height = x.shape[2]
        pooled = torch.cat([x.mean(3, keepdim=True), x.mean(2, keepdim=True).transpose(2, 3)], 2)  # (B, C, H + W, 1)
        f = self.squeeze(pooled)
        lines, columns = self.lines(f[:, :, :height]), self.columns(f[:, :, height:]).transpose(2, 3)
        return x * torch.sigmoid(lines) * torch.sigmoid(columns)


def _channel_gate(width: int) -> nn.Module:
    narrow = max(8, width // REDUCTION)
    return nn.Sequential(nn.Conv2d(width, narrow, 1), nn.ReLU(), nn.Conv2d(narrow, width, 1))


class SE(nn.Module):
    """Squeeze and excitation: one gate per channel, from its mean."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = _channel_gate(width)

    def forward(self, x: Tensor) -> Tensor:
        return x * torch.sigmoid(self.gate(x.mean((2, 3), keepdim=True)))


class CBAM(nn.Module):
    """A gate per channel and then one per place, each from both the mean and the maximum."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.channels = _channel_gate(width)
        self.places = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, x: Tensor) -> Tensor:
        mean, peak = x.mean((2, 3), keepdim=True), x.amax((2, 3), keepdim=True)
        x = x * torch.sigmoid(self.channels(mean) + self.channels(peak))
        return x * torch.sigmoid(self.places(torch.cat([x.mean(1, keepdim=True), x.amax(1, keepdim=True)], 1)))


class ECA(nn.Module):
    """Efficient channel attention: each channel's gate comes from the means of its few neighbours."""

    def __init__(self, width: int) -> None:
        super().__init__()
        kernel = int((math.log2(width) + 1) / 2) | 1
        self.gate = nn.Conv1d(1, 1, kernel, padding=kernel // 2, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return x * torch.sigmoid(self.gate(x.mean((2, 3))[:, None]))[:, 0, :, None, None]


ATTENTIONS: dict[str, Callable[[int], nn.Module]] = {
    "ca": CoordinateAttention,
    "se": SE,
    "cbam": CBAM,
    "eca": ECA,
    "none": nn.Identity,
}

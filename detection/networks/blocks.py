"""YOLOv8's building blocks. Every tensor is (batch, channels, height, width)."""

import torch
from torch import Tensor, nn


class ConvModule(nn.Sequential):
    """Convolution, batch norm and ReLU. ONNX Runtime fuses ReLU into the convolution; YOLOv8's SiLU costs a pass."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
            nn.BatchNorm2d(outputs, eps=1e-3, momentum=0.03),
            nn.ReLU(inplace=True),
        )


class Bottleneck(nn.Module):
    def __init__(self, width: int, shortcut: bool) -> None:
        super().__init__()
        self.convs = nn.Sequential(ConvModule(width, width, 3), ConvModule(width, width, 3))
        self.shortcut = shortcut

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.convs(x)
        return x + y if self.shortcut else y


class C2f(nn.Module):
    """Half of the channels pass through `repeats` bottlenecks, and every step's result is kept and merged.

    The halves come from two convolutions, not from one that is split: the same function, but it can be pruned.
    """

    def __init__(self, inputs: int, outputs: int, repeats: int = 1, shortcut: bool = False) -> None:
        super().__init__()
        half = outputs // 2
        self.bypass = ConvModule(inputs, half)
        self.entry = ConvModule(inputs, half)
        self.blocks = nn.ModuleList(Bottleneck(half, shortcut) for _ in range(repeats))
        self.merge = ConvModule(half * (2 + repeats), outputs)

    def forward(self, x: Tensor) -> Tensor:
        steps = [self.bypass(x), self.entry(x)]
        for block in self.blocks:
            steps.append(block(steps[-1]))
        merged: Tensor = self.merge(torch.cat(steps, 1))
        return merged


class SPPF(nn.Module):
    """Spatial pyramid pooling: maxima over 5, 9 and 13 cells beside the features themselves."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.entry = ConvModule(width, width // 2)
        self.pool = nn.MaxPool2d(5, 1, 2)
        self.merge = ConvModule(width * 2, width)

    def forward(self, x: Tensor) -> Tensor:
        steps = [self.entry(x)]
        for _ in range(3):
            steps.append(self.pool(steps[-1]))
        merged: Tensor = self.merge(torch.cat(steps, 1))
        return merged

"""BR-DETR's neck (the paper's section 2.5 and figure 6), and RT-DETR's CCFM that it replaces.

Both take the maps at strides 4, 8, 16 and 32, and give three of one width at strides 8, 16 and 32.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from detection.networks.aifi import AIFI
from detection.networks.blocks import ConvModule


def rescaled(x: Tensor, factor: float) -> Tensor:
    if factor < 1:
        return functional.avg_pool2d(x, round(1 / factor))
    return x if factor == 1 else functional.interpolate(x, scale_factor=float(factor))


def aligned(maps: list[Tensor], level: int) -> Tensor:
    """The Feature Alignment Module: maps of doubling stride, all brought to the size of `maps[level]` and joined."""
    return torch.cat([rescaled(x, 2 ** (at - level)) for at, x in enumerate(maps)], 1)


class RepC3(nn.Module):
    """RT-DETR's fusion block. Its 3x3 convolutions are trained in the single-branch form that they are deployed in."""

    def __init__(self, inputs: int, outputs: int, inner: int, depth: int) -> None:
        super().__init__()
        self.bypass = ConvModule(inputs, inner)
        self.convs = nn.Sequential(ConvModule(inputs, inner), *(ConvModule(inner, inner, 3) for _ in range(depth)))
        self.merge = ConvModule(inner, outputs)

    def forward(self, x: Tensor) -> Tensor:
        merged: Tensor = self.merge(self.bypass(x) + self.convs(x))
        return merged


class Injector(nn.Module):
    """The gathered features gate a level's own, and are added to them."""

    def __init__(self, own: int, gathered: int, width: int, inner: int, depth: int, *, enlarge: int) -> None:
        super().__init__()
        self.own, self.gate, self.shift = (nn.Conv2d(inputs, width, 1) for inputs in (own, gathered, gathered))
        self.mix = RepC3(width, width, inner, depth)
        self.enlarge = enlarge

    def forward(self, own: Tensor, gathered: Tensor) -> Tensor:
        gate, shift = (rescaled(x, self.enlarge) for x in (self.gate(gathered).sigmoid(), self.shift(gathered)))
        mixed: Tensor = self.mix(self.own(own) * gate + shift)
        return mixed


class GatherDistribute(nn.Module):
    """Low-GD gathers all four maps at stride 16 with convolutions; High-GD its results at stride 32 with attention."""

    def __init__(self, inputs: tuple[int, ...], width: int, inner: int, depth: int, heads: int) -> None:
        super().__init__()
        _, c3, c4, c5 = inputs
        fused = inner * 3 // 2
        self.low_ifm = RepC3(sum(inputs), width, fused, depth)
        self.inject_p3 = Injector(c3, width, width, inner, depth, enlarge=2)
        self.inject_p4 = Injector(c4, width, width, inner, depth, enlarge=1)
        layers = (AIFI(width, heads, 4 * width, repbn=False) for _ in range(depth - 1))
        self.high_ifm = nn.Sequential(ConvModule(2 * width + c5, width), *layers)
        self.inject_n4 = Injector(width, width, width, inner, depth, enlarge=2)
        self.inject_n5 = Injector(c5, width, width, inner, depth, enlarge=1)

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        _, b3, b4, p5 = maps
        low = self.low_ifm(aligned(maps, 2))
        p3, p4 = self.inject_p3(b3, low), self.inject_p4(b4, low)
        high = self.high_ifm(aligned([p3, p4, p5], 2))
        return [p3, self.inject_n4(p4, high), self.inject_n5(p5, high)]


class CCFM(nn.Module):
    """Only neighbouring levels meet: from coarse to fine, and back."""

    def __init__(self, inputs: tuple[int, ...], width: int, inner: int, depth: int) -> None:
        super().__init__()
        self.own3, self.own4, self.lateral5, self.lateral4 = (ConvModule(n, width) for n in (*inputs[1:], width))
        self.shrink3, self.shrink4 = ConvModule(width, width, 3, 2), ConvModule(width, width, 3, 2)
        self.top_down4, self.top_down3, self.bottom_up4, self.bottom_up5 = (
            RepC3(2 * width, width, inner, depth) for _ in range(4)
        )

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        p5 = self.lateral5(maps[3])
        p4 = self.lateral4(self.top_down4(aligned([self.own4(maps[2]), p5], 0)))
        p3 = self.top_down3(aligned([self.own3(maps[1]), p4], 0))
        n4 = self.bottom_up4(torch.cat([self.shrink3(p3), p4], 1))
        return [p3, n4, self.bottom_up5(torch.cat([self.shrink4(n4), p5], 1))]

"""BMDNet-YOLO (the paper's figure 6). With all four changes off it is the YOLOv8n that the paper starts from."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from detection.networks.attention import ATTENTIONS
from detection.networks.blocks import SPPF, C2f, ConvModule
from detection.networks.fasterpw import FasterPW
from detection.networks.heads import BINS, DecoupledHead, SharedHead

WIDTHS = (16, 32, 64, 128, 256)
REPEATS = (1, 2, 2, 1)
STRIDES = (8, 16, 32)


class Anchors(NamedTuple):
    """What the network says at each of the A cells of its three maps."""

    sides: Tensor  # (B, 4, BINS, A) logits of the distance to the left, top, right and bottom side, in cells
    stages: Tensor  # (B, stages, A) logits
    centres: Tensor  # (2, A) x and y in pixels
    strides: Tensor  # (A,)

    def boxes(self) -> Tensor:
        """(B, 4, A) left, top, right and bottom in pixels."""
        bins = torch.arange(BINS, dtype=self.sides.dtype, device=self.sides.device)
        reach = (self.sides.softmax(2) * bins[:, None]).sum(2) * self.strides
        return torch.cat([self.centres - reach[:, :2], self.centres + reach[:, 2:]], 1)


class WeightedConcat(nn.Module):
    """Concatenation with a learnt weight per channel; the weights are positive and average one."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.importance = nn.Parameter(torch.zeros(width))

    def weights(self) -> Tensor:
        return self.importance.softmax(0) * len(self.importance)

    def forward(self, deep: Tensor, shallow: Tensor) -> Tensor:
        return torch.cat([deep, shallow], 1) * self.weights().to(shallow.dtype)[:, None, None]


class Concat(nn.Module):
    def forward(self, deep: Tensor, shallow: Tensor) -> Tensor:
        return torch.cat([deep, shallow], 1)


class Fusion(nn.Module):
    """One junction of the neck: two maps of one size are joined and mixed."""

    def __init__(self, inputs: int, outputs: int, weighted: bool) -> None:
        super().__init__()
        self.concat: nn.Module = WeightedConcat(inputs) if weighted else Concat()
        self.mix = C2f(inputs, outputs)

    def forward(self, arriving: Tensor, own: Tensor) -> Tensor:
        mixed: Tensor = self.mix(self.concat(arriving, own))
        return mixed


class Backbone(nn.Module):
    """(B, 3, H, W) to maps of 64, 128 and 256 channels at strides 8, 16 and 32."""

    def __init__(self, fasterpw: bool) -> None:
        super().__init__()
        self.stem = ConvModule(3, WIDTHS[0], 3, 2)
        self.stages = nn.ModuleList(
            nn.Sequential(
                ConvModule(before, width, 3, 2),
                FasterPW(width, repeats) if fasterpw else C2f(width, width, repeats, shortcut=True),
            )
            for before, width, repeats in zip(WIDTHS, WIDTHS[1:], REPEATS, strict=False)
        )
        self.sppf = SPPF(WIDTHS[-1])

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = [self.stem(images)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return [maps[2], maps[3], self.sppf(maps[4])]


class Neck(nn.Module):
    """A path from coarse to fine and one back, with attention on each of the three results."""

    def __init__(self, attention: str, weighted: bool) -> None:
        super().__init__()
        c3, c4, c5 = WIDTHS[2:]
        self.top_down4, self.top_down3 = Fusion(c5 + c4, c4, weighted), Fusion(c4 + c3, c3, weighted)
        self.shrink3, self.bottom_up4 = ConvModule(c3, c3, 3, 2), Fusion(c3 + c4, c4, weighted)
        self.shrink4, self.bottom_up5 = ConvModule(c4, c4, 3, 2), Fusion(c4 + c5, c5, weighted)
        self.attention = nn.ModuleList(ATTENTIONS[attention](width) for width in (c3, c4, c5))

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        p3, p4, p5 = maps
        p4 = self.top_down4(functional.interpolate(p5, scale_factor=2.0), p4)
        p3 = self.top_down3(functional.interpolate(p4, scale_factor=2.0), p3)
        p4 = self.bottom_up4(self.shrink3(p3), p4)
        p5 = self.bottom_up5(self.shrink4(p4), p5)
        return [attend(x) for attend, x in zip(self.attention, (p3, p4, p5), strict=True)]


class BMDNet(nn.Module):
    """Takes (B, 3, H, W) RGB in 0..1, with sides that are multiples of 32."""

    def __init__(
        self, *, fasterpw: bool = True, attention: str = "ca", weighted_concat: bool = True, hetconv_head: bool = True
    ) -> None:
        super().__init__()
        self.backbone = Backbone(fasterpw)
        self.neck = Neck(attention, weighted_concat)
        self.head = SharedHead(WIDTHS[2:]) if hetconv_head else DecoupledHead(WIDTHS[2:])

    def forward(self, images: Tensor) -> Anchors:
        sides, stages, centres, strides = [], [], [], []
        for (box, stage), stride in zip(self.head(self.neck(self.backbone(images))), STRIDES, strict=True):
            ys, xs = (torch.arange(n, device=box.device, dtype=torch.float32) + 0.5 for n in box.shape[2:])
            centres.append(torch.stack(torch.meshgrid(xs, ys, indexing="xy")).flatten(1) * stride)
            strides.append(torch.full_like(centres[-1][0], stride))
            sides.append(box.flatten(2))
            stages.append(stage.flatten(2))
        return Anchors(
            torch.cat(sides, 2).unflatten(1, (4, BINS)).float(),
            torch.cat(stages, 2).float(),
            torch.cat(centres, 1),
            torch.cat(strides),
        )

    def candidates(self, images: Tensor) -> Tensor:
        """(B, A, 4 + stages): a box in pixels and each stage's probability."""
        anchors = self.forward(images)
        return torch.cat([anchors.boxes(), anchors.stages.sigmoid()], 1).transpose(1, 2)

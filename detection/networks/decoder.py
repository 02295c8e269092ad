"""RT-DETR's deformable decoder. Boxes are left, top, right and bottom in pixels, and move by shares of their size."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from detection.berries import STAGES
from detection.networks.aifi import SelfAttention, distances_between, feed_forward
from detection.networks.bmdnet import STRIDES
from detection.networks.heads import PRIOR

POINTS = 4  # that each head samples on each map
STEP = 0.1  # of a box's size, for a refinement of one
SMALLEST_PX = 2.0


class Queries(NamedTuple):
    content: Tensor  # (B, Q, width)
    boxes: Tensor  # (B, Q, 4)


class Answers(NamedTuple):
    boxes: Tensor  # (B, Q, 4)
    stages: Tensor  # (B, Q, stages) logits


def centres_and_sizes(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return (boxes[..., :2] + boxes[..., 2:]) / 2, (boxes[..., 2:] - boxes[..., :2]).clamp(min=SMALLEST_PX)


def stage_layer(width: int) -> nn.Linear:
    layer = nn.Linear(width, len(STAGES))
    nn.init.constant_(layer.bias, math.log(PRIOR))
    return layer


class DeformableAttention(nn.Module):
    """Each head of a query reads a few points in and around its box on every map, and takes their weighted mean."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.head_width = heads, width // heads
        self.values = nn.Conv2d(width, width, 1)
        self.offsets = nn.Linear(width, heads * len(STRIDES) * POINTS * 2)
        self.weights = nn.Linear(width, heads * len(STRIDES) * POINTS)
        self.out = nn.Linear(width, width)
        # Each head starts by looking its own way, from the centre to just past the box's edge.
        angles = torch.arange(heads) * 2 * math.pi / heads
        rays = torch.stack([angles.cos(), angles.sin()], 1)[:, None, None] * torch.arange(POINTS)[:, None] * 2
        self.offsets.bias = nn.Parameter(rays.repeat(1, len(STRIDES), 1, 1).flatten())
        nn.init.zeros_(self.offsets.weight)
        nn.init.zeros_(self.weights.weight)

    def forward(self, x: Tensor, boxes: Tensor, maps: list[Tensor]) -> Tensor:
        batch, count = x.shape[:2]
        centres, sizes = (part[:, :, None, None] for part in centres_and_sizes(boxes))
        points = centres + self.offsets(x).reshape(batch, count, self.heads, -1, 2) * STEP * sizes
        points = points.transpose(1, 2).flatten(0, 1)  # (B * heads, Q, maps * POINTS, 2)
        weights = self.weights(x).reshape(batch, count, self.heads, -1).softmax(3).transpose(1, 2).flatten(0, 1)
        read = []
        for feature_map, stride, at in zip(maps, STRIDES, points.split(POINTS, 2), strict=True):
            height, width = feature_map.shape[2:]
            values = self.values(feature_map).contiguous().reshape(-1, self.head_width, height, width)
            grid = torch.stack([at[..., 0] / width, at[..., 1] / height], 3) * (2 / stride) - 1
            read.append(functional.grid_sample(values, grid, align_corners=False))
        mean = (torch.cat(read, 3) * weights[:, None]).sum(3)  # (B * heads, head width, Q)
        mixed: Tensor = self.out(mean.reshape(batch, -1, count).transpose(1, 2))
        return mixed


class DecoderLayer(nn.Module):
    """Queries compare notes, look at the maps, and each gives a better box and its stage."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.size_embedding = nn.Linear(2, width)
        self.among_queries = SelfAttention(width, heads)
        self.at_maps = DeformableAttention(width, heads)
        self.feed_forward = feed_forward(width, 4 * width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.stage = stage_layer(width)
        last = nn.Linear(width, 4)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        self.refine = nn.Sequential(nn.Linear(width, width), nn.ReLU(), last)

    def forward(self, x: Tensor, boxes: Tensor, maps: list[Tensor], apart: Tensor | None) -> tuple[Tensor, Answers]:
        centres, sizes = centres_and_sizes(boxes)
        distances = distances_between(centres) / sizes.mean(2, keepdim=True)
        if apart is not None:
            distances = distances.masked_fill(apart, math.inf)
        size = self.size_embedding((sizes / STRIDES[1]).log())
        x = self.norms[0](x + self.among_queries(x + size, distances))
        x = self.norms[1](x + self.at_maps(x + size, boxes, maps))
        x = self.norms[2](x + self.feed_forward(x))
        change = self.refine(x) * STEP
        centres, reach = centres + change[..., :2] * sizes, change[..., 2:].clamp(max=2).exp() * sizes / 2
        return x, Answers(torch.cat([centres - reach, centres + reach], 2), self.stage(x))


class Decoder(nn.Module):
    def __init__(self, width: int, heads: int, layers: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(DecoderLayer(width, heads) for _ in range(layers))
        self.stage_embedding = nn.Embedding(len(STAGES), width)  # the content of denoising queries

    def forward(self, queries: Queries, maps: list[Tensor], apart: Tensor | None = None) -> list[Answers]:
        """Every layer's answers. `apart` (Q, Q) is true where one query must not see another."""
        (x, boxes), answers = queries, []
        for layer in self.layers:
            x, answer = layer(x, boxes.detach(), maps, apart)
            answers.append(answer)
            boxes = answer.boxes
        return answers

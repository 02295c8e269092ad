"""BR-DETR (the paper's figure 3). With all three changes off it is the RT-DETR-R18 that the paper starts from."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from detection.networks import fasternet as backbones
from detection.networks.aifi import AIFI, cell_centres
from detection.networks.blocks import ConvModule
from detection.networks.bmdnet import STRIDES, Anchors
from detection.networks.decoder import Decoder, Queries, stage_layer
from detection.networks.gather_distribute import CCFM, GatherDistribute
from detection.networks.heads import BINS

PIXELS_PER_QUERY = 1365  # RT-DETR's 300 queries at 640 px
LIKELY_SCORE = 0.1  # every cell that reaches this gets a query on top of those
# Three queries for each berry of a solid wall of them, and within TensorRT's TopK limit of 3,840 at 768 px.
LEAST_PIXELS_PER_QUERY = 160


class Size(NamedTuple):
    widths: tuple[int, ...]  # of the backbone's stages
    depths: tuple[int, ...]  # FasterNet blocks in each
    width: int  # of the neck's maps and of every transformer
    inner: int  # inside a fusion block
    depth: int  # 3x3 convolutions in a fusion block, and decoder layers
    heads: int


SIZES = {
    "paper": Size((64, 128, 256, 512), (4, 4, 16, 3), width=256, inner=128, depth=3, heads=8),
    "small": Size((32, 64, 128, 192), (1, 2, 3, 1), width=64, inner=64, depth=2, heads=4),
}


class HybridEncoder(nn.Module):
    """Attention within the coarsest map, then fusion across the maps."""

    def __init__(self, size: Size, repbn: bool, gd: bool) -> None:
        super().__init__()
        self.entry = ConvModule(size.widths[-1], size.width)
        self.aifi = AIFI(size.width, size.heads, 4 * size.width, repbn)
        shape = (*size.widths[:-1], size.width), size.width, size.inner, size.depth
        self.fusion = GatherDistribute(*shape, size.heads) if gd else CCFM(*shape)

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        fused: list[Tensor] = self.fusion([*maps[:-1], self.aifi(self.entry(maps[-1]))])
        return fused


class Proposals(NamedTuple):
    """What the encoder hands to the decoder. The caller runs that, since training adds queries of its own."""

    anchors: Anchors  # every cell's box, and scores that only training reads
    choices: Tensor  # (B, A, stages) logits, taught to be high at one cell of each berry
    queries: Queries  # from the cells with the highest
    maps: list[Tensor]
    decoder: Decoder


class QuerySelection(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.describe = nn.Sequential(nn.Linear(width, width), nn.LayerNorm(width))
        self.sides = nn.Linear(width, 4 * BINS)
        self.sides.bias = nn.Parameter(-0.5 * torch.arange(BINS).repeat(4))  # start at boxes of a few cells
        self.dense, self.choice = stage_layer(width), stage_layer(width)

    def forward(self, maps: list[Tensor]) -> tuple[Anchors, Tensor, Queries]:
        cells = self.describe(torch.cat([x.flatten(2).transpose(1, 2) for x in maps], 1))  # (B, A, width)
        centres = [cell_centres(x) * stride for x, stride in zip(maps, STRIDES, strict=True)]
        strides = torch.cat([torch.full_like(xy[0], stride) for xy, stride in zip(centres, STRIDES, strict=True)])
        sides, dense, choices = (layer(cells).float() for layer in (self.sides, self.dense, self.choice))
        anchors = Anchors(
            sides.transpose(1, 2).unflatten(1, (4, BINS)), dense.transpose(1, 2), torch.cat(centres, 1), strides
        )

        scores = choices.detach().sigmoid().sum(2)
        pixels = maps[0].shape[2] * maps[0].shape[3] * STRIDES[0] ** 2
        wanted = (scores >= LIKELY_SCORE).sum(1).max() + pixels // PIXELS_PER_QUERY + 1
        chosen = scores.topk(wanted.clamp(max=pixels // LEAST_PIXELS_PER_QUERY), 1).indices

        def of_chosen(values: Tensor) -> Tensor:
            return values.gather(1, chosen[..., None].expand(-1, -1, values.shape[2]))

        bins = torch.arange(BINS, dtype=sides.dtype, device=sides.device)
        spread = of_chosen(sides.detach()).reshape(chosen.shape[0], -1, 4, BINS).softmax(3)
        reach, centre = (spread * bins).sum(3) * strides[chosen][..., None], anchors.centres.T[chosen]
        boxes = torch.cat([centre - reach[..., :2], centre + reach[..., 2:]], 2)
        return anchors, choices, Queries(of_chosen(cells).float(), boxes)


class BRDETR(nn.Module):
    """Takes (B, 3, H, W) RGB in 0..1, with sides that are multiples of 32."""

    def __init__(self, *, size: str = "paper", fasternet: bool = True, repbn: bool = True, gd: bool = True) -> None:
        super().__init__()
        shape = SIZES[size]
        self.backbone = (
            backbones.fasternet(shape.widths, shape.depths) if fasternet else backbones.resnet18(shape.widths)
        )
        self.neck = HybridEncoder(shape, repbn, gd)
        self.selection = QuerySelection(shape.width)
        self.decoder = Decoder(shape.width, shape.heads, shape.depth)

    def forward(self, images: Tensor) -> Proposals:
        maps = self.neck(self.backbone(images))
        anchors, choices, queries = self.selection(maps)
        return Proposals(anchors, choices, queries, [x.float() for x in maps], self.decoder)

    def candidates(self, images: Tensor) -> Tensor:
        """(B, Q, 4 + stages): a box in pixels and each stage's probability."""
        proposals = self.forward(images)
        with torch.autocast(images.device.type, enabled=False):  # half precision cannot place a point in a large tile
            last = self.decoder(proposals.queries, proposals.maps)[-1]
        return torch.cat([last.boxes, last.stages.sigmoid()], 2)

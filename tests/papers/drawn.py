"""A few drawn pictures, as a batch and as a data set, and networks to try on them."""

from functools import cache

import numpy as np
import torch
from PIL import Image
from torch import nn

from detection.berries import Berries
from detection.painter import paint_bush
from detection.training.batches import Batch
from detection.training.models import Design
from detection.training.runs import fresh

SIDE = 96
BMDNET, SMALL_DETR = Design("bmdnet-yolo"), Design("br-detr", {"size": "small"})


@cache
def bushes():
    return [paint_bush(seed, width=SIDE, height=SIDE, berries=4, berry_px=22, shares=(1, 1, 1)) for seed in range(4)]


def batch():
    pixels, berries = zip(*bushes(), strict=True)
    joined = Berries.join(list(berries))
    return Batch(
        torch.tensor(np.stack(pixels)).permute(0, 3, 1, 2) / 255,
        torch.tensor([at for at, found in enumerate(berries) for _ in range(len(found))]),
        torch.tensor(joined.boxes),
        torch.tensor(joined.stages),
        torch.ones(len(pixels), dtype=torch.bool),
    )


def write_set(folder, names="[immature, semi_ripe, ripe]"):
    """Three pictures to train on and one held out."""
    for at, (pixels, berries) in enumerate(bushes()):
        split = folder / ("train" if at else "val")
        split.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(split / f"{at}.png")
        shapes = np.hstack([berries.centres, berries.boxes[:, 2:] - berries.boxes[:, :2]]) / SIDE
        np.savetxt(split / f"{at}.txt", np.column_stack([berries.stages, shapes]), "%g")
    (folder / "data.yaml").write_text(f"train: train\nval: val\nnames: {names}\n")
    return folder


def unsettled(design):
    """A model without the zeros and ones that it starts with, behind which a wrong wiring could hide."""
    model = fresh(design, 0)
    with torch.no_grad():
        for weight in model.network.parameters():
            weight += 0.02 * torch.randn_like(weight)
    return resettled(model)


@torch.no_grad()
def resettled(model):
    """With the batch norms' statistics those of the drawn pictures."""
    for layer in model.network.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.momentum = 1
    model.network.train()(batch().images)
    model.network.eval()
    return model

"""The report's pictures: where a model goes wrong, and what it looks at."""

import base64

import cv2
import numpy as np
import torch
from torch.nn import functional

from detection.berries import Berries
from detection.inference.contrast import equalised
from detection.inference.manifest import TILE_STEP_PX
from detection.media.annotate import draw_berries, to_jpeg
from detection.media.colour import Pixels
from detection.training.batches import Picture
from detection.training.dataset import Labelled
from detection.training.models import Model

SHOWN_PX = 1100
HEAT_PX = 384


def data_url(rgb: Pixels) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(to_jpeg(rgb)).decode()


def labelled_and_counted(item: Labelled, found: Berries) -> list[Pixels]:
    photo = item.photo()
    scale = min(1, SHOWN_PX / max(photo.width, photo.height))
    pixels = photo.pixels(scale)
    return [draw_berries(pixels, berries.moved((scale, scale))) for berries in (item.berries, found)]


def busiest_part(item: Labelled, berry_px: float) -> Pixels:
    """At the working scale, around the labelled berry with the most neighbours."""
    picture = Picture.load(item, berry_px, enlarge=True)
    centres, whole = picture.berries.centres, np.array(picture.pixels.shape[1::-1])
    neighbours = [(abs(centres - centre).max(1) < HEAT_PX / 2).sum() for centre in centres]
    left, top = (centres[np.argmax(neighbours)] - HEAT_PX / 2).clip(0, (whole - HEAT_PX).clip(0)).astype(int)
    part = picture.pixels[top : top + HEAT_PX, left : left + HEAT_PX]
    return np.pad(part, [(0, -side % TILE_STEP_PX) for side in part.shape[:2]] + [(0, 0)], "edge")


def heat(model: Model, rgb: Pixels, min_score: float) -> np.ndarray:
    """(H, W) in 0..1: the neck's activations times their gradients, for the scores of the counted berries."""
    maps: list[torch.Tensor] = []
    images = torch.tensor(equalised(rgb, model.design.clahe)[None]).permute(0, 3, 1, 2) / 255
    with model.network.eval().get_submodule("neck").register_forward_hook(lambda _, __, output: maps.extend(output)):
        scores = model.candidates(images)[0, :, 4:].sum(1)
    gradients = torch.autograd.grad(scores[scores >= min_score].sum(), maps)
    levels = [(x.detach() * gradient).relu().sum(1, keepdim=True) for x, gradient in zip(maps, gradients, strict=True)]
    total = torch.cat([functional.interpolate(level, rgb.shape[:2], mode="bilinear") for level in levels]).sum((0, 1))
    return (total / total.max().clamp(min=1e-12)).numpy()


def with_heat(rgb: Pixels, warmth: np.ndarray) -> Pixels:
    colours = cv2.applyColorMap((255 * np.sqrt(warmth)).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    return np.asarray(0.7 * colours + 0.3 * rgb.mean(2, keepdims=True), np.uint8)

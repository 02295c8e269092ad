"""Training batches: mosaics of crops, each scaled so that its photo's berries are about the working size."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from detection.berries import Berries
from detection.inference.contrast import equalised
from detection.media.geometry import resize
from detection.painter import paint_bush
from detection.training.dataset import Labelled
from detection.training.negatives import draw_clutter
from detection.training.restage import restaged

Pixels = NDArray[np.uint8]

TAUGHT_SIZE = 0.85  # of the working size: a batch then holds more berries, and a photo's small ones are the hard ones
KEPT_DETAIL = 1.8  # pictures stay in memory at this many times the taught size
SCALE_JITTER = 0.28  # log SD around the taught size
FAR_SCALES = (0.33, 4.5)  # the first look at a photo meets berries of any size
FAR_SHARE, CLUTTER_SHARE, PAINTED_SHARE, PARTIAL_SHARE = 0.15, 0.05, 0.015, 0.03
BLURS = (0.5, 2.4)  # SD in pixels; the widest is a slight shake in a photo whose berries are small
LEAST_VISIBLE = 0.3  # of a berry at the edge of a crop
STAGE_INTEREST = np.array([1, 1, 2])  # ripe berries are few, and decide the pick, so crops seek them out


@dataclass(frozen=True)
class Picture:
    pixels: Pixels
    berries: Berries
    berry_px: float  # the median in `pixels`

    @classmethod
    def load(cls, labelled: Labelled, berry_px: float, *, enlarge: bool = False) -> Self:
        """Scaled to make the median berry `berry_px`. A picture without berries is taken to be 60 berries across."""
        photo, berries = labelled.photo(), labelled.berries
        size = float(np.median(berries.sizes)) if len(berries) else max(photo.width, photo.height) / 60
        scale = min(berry_px / size, 3 if enlarge else 1)
        return cls(photo.pixels(scale), berries.moved((scale, scale)), size * scale)


class Batch(NamedTuple):
    images: Tensor  # (B, 3, H, W) RGB in 0..1
    owners: Tensor  # (G,) the image that each berry is in
    boxes: Tensor  # (G, 4) left, top, right and bottom in pixels
    stages: Tensor  # (G,)
    complete: Tensor  # (B,) false where berries may be unlabelled, so that nothing there counts as background

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device) for tensor in self))


class Batches:
    """Batch number n depends only on the seed and n, so a resumed run sees what an unbroken one would."""

    def __init__(
        self,
        labelled: list[Labelled],
        partial: list[Labelled],
        *,
        berry_px: float,
        clahe: float | None,
        size: int,
        seed: int,
        restage: bool = False,
    ) -> None:
        self.berry_px, self.clahe, self.size, self.seed = TAUGHT_SIZE * berry_px, clahe, size, seed
        self.pictures = [Picture.load(item, self.berry_px * KEPT_DETAIL) for item in labelled]
        if restage:
            self.pictures = [replace(p, berries=restaged(p.pixels, p.berries)) for p in self.pictures]
        self.partial = [Picture.load(item, self.berry_px * KEPT_DETAIL) for item in partial if len(item.berries)]
        self.painted: dict[int, Picture] = {}
        weights = np.array([(STAGE_INTEREST[picture.berries.stages].sum() + 5) ** 0.7 for picture in self.pictures])
        self.chances = weights / weights.sum()

    def batch(self, number: int, count: int) -> Batch:
        rng = np.random.default_rng([self.seed, number])
        complete = [not self.partial or rng.random() > PARTIAL_SHARE for _ in range(count)]
        images, berries = zip(*(self._mosaic(rng, whole) for whole in complete), strict=True)
        joined = Berries.join(list(berries))
        return Batch(
            torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) / 255,
            torch.from_numpy(np.repeat(np.arange(count), [len(found) for found in berries])),
            torch.from_numpy(joined.boxes),
            torch.from_numpy(joined.stages),
            torch.tensor(complete),
        )

    def _mosaic(self, rng: np.random.Generator, complete: bool) -> tuple[Pixels, Berries]:
        canvas, found = np.empty((self.size, self.size, 3), np.uint8), []
        xs, ys = (
            [0, int(self.size * rng.uniform(0.3, 0.7)), self.size] if rng.random() < 0.75 else [0, self.size]
            for _ in "xy"
        )
        for left, right in pairwise(xs):
            for top, bottom in pairwise(ys):
                pixels, berries = self._crop(rng, self._pick(rng, complete), right - left, bottom - top)
                canvas[top:bottom, left:right] = _relit(rng, pixels)
                found.append(berries.moved(offset=(left, top)))
        return equalised(canvas, self.clahe), Berries.join(found)

    def _pick(self, rng: np.random.Generator, complete: bool) -> Picture:
        if not complete:
            return self.partial[rng.integers(len(self.partial))]
        luck = rng.random()
        if luck < CLUTTER_SHARE:
            return Picture(draw_clutter(rng, 224), Berries.of(), self.berry_px)
        if luck < CLUTTER_SHARE + PAINTED_SHARE:
            seed = int(rng.integers(1000, 1040))
            if seed not in self.painted:
                self.painted[seed] = Picture(*paint_bush(seed, width=640, height=480, berries=30, berry_px=36), 36)
            return self.painted[seed]
        return self.pictures[rng.choice(len(self.pictures), p=self.chances)]

    def _crop(self, rng: np.random.Generator, picture: Picture, width: int, height: int) -> tuple[Pixels, Berries]:
        far = rng.random() < FAR_SHARE
        jitter = np.exp(rng.uniform(*np.log(FAR_SCALES)) if far else rng.normal(0, SCALE_JITTER))
        turned = rng.random() < 0.2
        size = np.array([height, width] if turned else [width, height])
        whole = np.array(picture.pixels.shape[1::-1])
        scale = self.berry_px * jitter / picture.berry_px * np.exp(rng.normal(0, 0.04, 2))
        span = np.clip(np.round(size / scale), 1, whole).astype(int)
        shown = np.where(span < whole, size, np.clip(np.round(span * scale), 1, size)).astype(int)
        near_berry = len(picture.berries) and rng.random() < 0.75
        for _ in range(4):  # a crop of one flat colour teaches nothing
            if near_berry:
                interest = STAGE_INTEREST[picture.berries.stages]
                aim = rng.choice(picture.berries.centres, p=interest / interest.sum())
                aim = aim - span * rng.uniform(0.05, 0.95, 2)
            else:
                aim = rng.random(2) * whole - span / 2
            left, top = np.clip(aim, 0, whole - span).astype(int)
            source = picture.pixels[top : top + span[1], left : left + span[0]]
            if source[::8, ::8].std() > 12:
                break
        pixels = np.full((size[1], size[0], 3), 114, np.uint8)
        pixels[: shown[1], : shown[0]] = resize(source, int(shown[0]), int(shown[1]))

        boxes = (picture.berries.boxes - (left, top, left, top)) * np.tile(shown / span, 2)
        cut = boxes.clip(0, np.tile(shown, 2))
        sides = cut[:, 2:] - cut[:, :2]
        visible = (sides.prod(1) >= LEAST_VISIBLE * (boxes[:, 2:] - boxes[:, :2]).prod(1)) & (sides.min(1) >= 2)
        cut = cut[visible]
        for axis, chance in ((0, 0.5), (1, 0.2)):
            if rng.random() < chance:
                pixels = np.flip(pixels, 1 - axis)
                cut[:, [axis, axis + 2]] = size[axis] - cut[:, [axis + 2, axis]]
        if turned:
            pixels, cut = pixels.transpose(1, 0, 2), cut[:, [1, 0, 3, 2]]
        return np.ascontiguousarray(pixels), Berries.of(cut, picture.berries.stages[visible])


def _relit(rng: np.random.Generator, pixels: Pixels) -> Pixels:
    """Another phone in another light: exposure, white balance, tone curve, saturation and sharpness."""
    gains = np.exp(rng.normal(-0.06, 0.22) + rng.normal(0, 0.06) * np.array([1, 0, -1]) + rng.normal(0, 0.02, 3))
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.14))
    relit = cv2.LUT(pixels, (curve[:, None, None] * gains).clip(0, 255).astype(np.uint8))
    saturation = np.exp(rng.normal(0, 0.18))
    relit = cv2.transform(relit, saturation * np.eye(3) + (1 - saturation) * np.array([[0.299, 0.587, 0.114]]))
    if rng.random() < 0.3:
        relit = cv2.GaussianBlur(relit, (0, 0), np.exp(rng.uniform(*np.log(BLURS))))
    elif rng.random() < 0.25:  # a small, compressed picture that the detector enlarges, as a video's frame is
        small = cv2.resize(relit, None, fx=(shrink := rng.uniform(0.45, 0.9)), fy=shrink, interpolation=cv2.INTER_AREA)
        _, jpeg = cv2.imencode(".jpg", small[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))])
        relit = cv2.resize(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)), pixels.shape[1::-1])
    return np.asarray(relit, np.uint8)

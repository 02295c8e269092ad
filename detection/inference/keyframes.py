"""Finds a keyframe's berries, at the scale that suits each part of it.

A photo has one scale. Along a row the bushes come nearer and go further, and one frame can hold both. So the scale is
chosen for each band of new ground as it enters the picture, and stays with that ground until it leaves.
"""

import math
from collections import deque
from dataclasses import dataclass, replace
from functools import reduce
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from detection.berries import Berries
from detection.inference.motion import Motion, Points, View
from detection.inference.tracking import centres_of, pairs_within
from detection.media.colour import Pixels

BANDS, SLICES = 4, 16  # across the picture, in the direction of travel
MAX_WORKING_PIXELS = 8_300_000  # twice 1080p each way; more would not keep up with the video
SAME_SCALE = 1.6  # the detector does about as well within this ratio, so one pass serves
MARGIN_WORKING_PX = 384  # a band's neighbours may hold some of the same bush
# Enlarged enough, any ground shows a few specks or the next row's fruit. A scale has to find this many clear berries,
# times itself, or the band falls back on the scale of the bushes beside it.
PROOF_BERRIES = 3
FAINT_SCORE, CLEAR_SCORE = 0.5, 2  # of the threshold; faint sightings hold a track together without making it a berry
# Compression lowers scores, and the more so the further a frame has to be enlarged. Scores are raised by this times
# the square of the scale, which brings the validation photos' counts in H.264 back to those of the stills.
COMPRESSION_GAIN = 0.1


class FrameDetector(Protocol):
    def choose_scale(self, rgb: Pixels, /) -> float: ...

    def detect_pixels(self, rgb: Pixels, scale: float, min_score: float, /) -> Berries: ...


@dataclass
class _Band:
    middle: complex  # in the current view
    scale: float
    clear_berries: int | None = None  # until it has been looked at

    @property
    def is_proven(self) -> bool:
        return (self.clear_berries or 0) >= PROOF_BERRIES * self.scale


@dataclass(frozen=True)
class _Axis:
    """The direction of travel. A place on it runs from 0 at one edge of the picture to 1 at the other."""

    view: View
    sideways: bool

    def place_of(self, points: Points) -> NDArray[np.float64]:
        return np.asarray(points.real / self.view.width if self.sideways else points.imag / self.view.height)

    def band_of(self, points: Points) -> NDArray[np.int64]:
        return (self.place_of(points) * BANDS).astype(np.int64)

    def point_at(self, place: float) -> complex:
        x, y = (place, 0.5) if self.sideways else (0.5, place)
        return complex(x * self.view.width, y * self.view.height)

    def cut(self, rgb: Pixels, start: float, end: float, margin_px: float = 0) -> tuple[Pixels, tuple[int, int]]:
        """The pixels between two places, and their top left corner."""
        length = rgb.shape[self.sideways]
        first = max(0, math.floor(start * length - margin_px))
        span = slice(first, math.ceil(end * length + margin_px))
        return (rgb[:, span], (first, 0)) if self.sideways else (rgb[span], (0, first))


class KeyframeDetector:
    def __init__(self, detector: FrameDetector, min_score: float, view_scale: float) -> None:
        self._detector, self._min_score, self._view_scale = detector, min_score, view_scale
        self._bands: deque[_Band] = deque(maxlen=2 * BANDS)

    def move(self, motion: Motion) -> None:
        for band in self._bands:
            band.middle = motion(band.middle)

    def detect(self, rgb: Pixels, view: View, unseen: Points, *, all_new: bool) -> Berries:
        """`unseen` are evenly spread points of the view that are on new ground."""
        if all_new:
            self._bands.clear()
            axis, entering = _Axis(view, view.width > view.height), list(range(BANDS))
        else:
            axes = _Axis(view, sideways=True), _Axis(view, sideways=False)
            news = np.array([np.bincount(axis.band_of(unseen), minlength=BANDS) for axis in axes])
            best, index = divmod(int(news.argmax()), BANDS)
            axis, entering = axes[best], [index]
        arrivals = {}
        for index in entering:
            scale = self._detector.choose_scale(axis.cut(rgb, index / BANDS, (index + 1) / BANDS)[0])
            arrivals[index] = _Band(axis.point_at((index + 0.5) / BANDS), scale)
        self._bands.extend(arrivals.values())

        found = reduce(_merged, (self._detect_in(rgb, axis, *run) for run in self._runs(axis)))
        clear = found[found.scores >= min(CLEAR_SCORE * self._min_score, (1 + self._min_score) / 2)]
        for index, band in arrivals.items():
            band.clear_berries = int((axis.band_of(centres_of(clear) * self._view_scale) == index).sum())
        return found

    def _runs(self, axis: _Axis) -> list[tuple[float, float, float]]:
        """The picture in stretches that one pass each can serve: start, end and scale."""
        runs: list[list[float]] = []
        for index in range(SLICES):
            scale = self._scale_at(axis.point_at((index + 0.5) / SLICES))
            if runs and max(*runs[-1], scale) <= SAME_SCALE * min(*runs[-1], scale):
                runs[-1].append(scale)
            else:
                runs.append([scale])
        ends = np.cumsum([len(run) for run in runs]) / SLICES
        return [
            (end - len(run) / SLICES, end, math.exp(np.log(run).mean())) for run, end in zip(runs, ends, strict=True)
        ]

    def _scale_at(self, point: complex) -> float:
        nearest, *others = sorted(self._bands, key=lambda band: abs(band.middle - point))
        if nearest.is_proven or nearest.clear_berries is None:
            return nearest.scale
        return min(nearest.scale, next((band.scale for band in others if band.is_proven), math.inf))

    def _detect_in(self, rgb: Pixels, axis: _Axis, start: float, end: float, scale: float) -> Berries:
        gain = 1 + COMPRESSION_GAIN * scale**2
        scale = min(scale, math.sqrt(MAX_WORKING_PIXELS / (rgb.shape[0] * rgb.shape[1])))
        pixels, corner = axis.cut(rgb, start, end, MARGIN_WORKING_PX / scale)
        found = self._detector.detect_pixels(pixels, scale, self._min_score * FAINT_SCORE / gain)
        return replace(found.moved(offset=corner), scores=found.scores * np.float32(gain))


def _merged(first: Berries, second: Berries) -> Berries:
    """Of a berry that both passes found, the surer sighting."""
    reach = float(max(first.sizes.max(initial=0), second.sizes.max(initial=0))) / 2
    ours, theirs = pairs_within(centres_of(first), centres_of(second), reach)
    same = (
        abs(centres_of(first)[ours] - centres_of(second)[theirs])
        < np.maximum(first.sizes[ours], second.sizes[theirs]) / 2
    )
    surer = first.scores[ours] >= second.scores[theirs]
    return Berries.join(
        [
            first[np.delete(np.arange(len(first)), ours[same & ~surer])],
            second[np.delete(np.arange(len(second)), theirs[same & surer])],
        ]
    )

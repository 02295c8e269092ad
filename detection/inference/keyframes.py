"""Finds a keyframe's berries, at the scale that suits each part of it.

A photo has one scale. Along a row the bushes come nearer and go further, and one frame can hold both. So the scale is
chosen for each band of new ground as it enters the picture, and stays with that ground until it leaves.
"""

import math
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from detection.berries import Berries
from detection.inference.motion import Motion, Points, View
from detection.inference.tracking import centres_of, pairs_within
from detection.media.colour import Pixels

BANDS = 4
MAX_WORKING_PIXELS = 8_300_000  # twice 1080p each way; more would not keep up with the video
SAME_SCALE = 1.6  # the detector does about as well within this ratio, so one pass serves
MIN_BERRIES_FOR_A_PASS = 4
MARGIN_VIEWS = 0.15  # a band's neighbours may hold some of the same bush
FAINT_SCORE = 0.5  # of the threshold: fainter sightings keep a track together without making it a berry
# Video compression lowers the scores of small berries and not of larger ones. On pans across the validation photos,
# this gain brings their count back to that of the stills.
SMALL_BERRY_PX, SMALL_BERRY_GAIN = 20, 1.1


class FrameDetector(Protocol):
    def choose_scale(self, rgb: Pixels, /) -> float: ...

    def detect_pixels(self, rgb: Pixels, scale: float, min_score: float, /) -> Berries: ...


@dataclass
class _Band:
    corners: Points  # top left and bottom right, in the current view
    scale: float
    berries: int | None = None  # until it has been looked at


class KeyframeDetector:
    def __init__(self, detector: FrameDetector, min_score: float, view_scale: float) -> None:
        self._detector, self._min_score, self._view_scale = detector, min_score, view_scale
        self._bands: list[_Band] = []
        self._main_scale = 0.0

    def move(self, motion: Motion) -> None:
        for band in self._bands:
            band.corners = motion(band.corners)

    def detect(self, rgb: Pixels, view: View, unseen: Points, *, all_new: bool) -> Berries:
        """`unseen` are evenly spread points of the view that are on new ground."""
        largest = math.sqrt(MAX_WORKING_PIXELS / (rgb.shape[0] * rgb.shape[1]))
        arrivals = [
            _Band(corners, min(largest, self._detector.choose_scale(rgb[self._window(corners, rgb)])))
            for corners in _new_bands(view, unseen, all_new)
        ]
        kept = [] if all_new else [band for band in self._bands if band.berries and _is_in_view(band, view)]
        self._bands = kept[-3 * BANDS :] + arrivals

        main, *others = sorted(_alike(self._bands), key=_berries_in, reverse=True)
        if _berries_in(main) or all_new:
            self._main_scale = _shared_scale(main)
        else:
            others.append(main)
        found = self._detector.detect_pixels(rgb, self._main_scale, self._min_score * FAINT_SCORE)
        for bands in others:
            proven = _berries_in(bands) >= MIN_BERRIES_FOR_A_PASS
            if _differ(_shared_scale(bands), self._main_scale) and (proven or any(b.berries is None for b in bands)):
                found = _merged(found, self._detect_in(rgb, view, bands, MARGIN_VIEWS * proven))

        found = replace(
            found, scores=np.where(found.sizes < SMALL_BERRY_PX, SMALL_BERRY_GAIN, 1).astype("f4") * found.scores
        )
        sure = centres_of(found[found.scores >= self._min_score]) * self._view_scale
        for band in arrivals:
            band.berries = int(_inside(sure, band.corners).sum())
        return found

    def _detect_in(self, rgb: Pixels, view: View, bands: list[_Band], margin: float) -> Berries:
        corners = np.concatenate([band.corners + np.array([-2, 2]) * view.middle * margin for band in bands])
        rows, columns = self._window(corners, rgb)
        found = self._detector.detect_pixels(rgb[rows, columns], _shared_scale(bands), self._min_score * FAINT_SCORE)
        return found.moved(offset=(columns.start, rows.start))

    def _window(self, corners: Points, rgb: Pixels) -> tuple[slice, slice]:
        rows, columns = (
            slice(int(np.clip(along.min(), 0, side - 1)), int(np.clip(along.max(), 1, side)))
            for along, side in zip(
                (corners.imag / self._view_scale, corners.real / self._view_scale), rgb.shape, strict=False
            )
        )
        return rows, columns


def _new_bands(view: View, unseen: Points, all_new: bool) -> list[Points]:
    steps = [np.array([index, index + 1]) / BANDS for index in range(BANDS)]
    upright = [step * view.width + np.array([0, 1j * view.height]) for step in steps]
    level = [step * 1j * view.height + np.array([0, view.width]) for step in steps]
    if all_new:
        return upright if view.width > view.height else level
    return [max(upright + level, key=lambda corners: _inside(unseen, corners).sum())]


def _inside(points: Points, corners: Points) -> np.ndarray:
    after, before = points - corners[0], corners[1] - points
    return np.asarray(np.min([after.real, after.imag, before.real, before.imag], axis=0) >= 0)


def _is_in_view(band: _Band, view: View) -> bool:
    reach = np.array([-1, 1]) * (band.corners[1] - band.corners[0]) * 0.4
    return bool(_inside(band.corners.mean(keepdims=True), np.array([0, 2 * view.middle]) + reach)[0])


def _alike(bands: list[_Band]) -> list[list[_Band]]:
    groups: list[list[_Band]] = []
    for band in sorted(bands, key=lambda band: band.scale):
        if groups and not _differ(band.scale, _shared_scale(groups[-1])):
            groups[-1].append(band)
        else:
            groups.append([band])
    return groups


def _differ(scale: float, other: float) -> bool:
    return max(scale, other) > SAME_SCALE * min(scale, other)


def _berries_in(bands: list[_Band]) -> int:
    return sum(band.berries or 0 for band in bands)


def _shared_scale(bands: list[_Band]) -> float:
    return math.exp(np.average(np.log([band.scale for band in bands]), weights=[band.berries or 1 for band in bands]))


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

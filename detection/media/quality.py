"""Photos whose count should not be trusted. The limits sit well outside what ordinary field photos measure."""

from typing import NamedTuple

import cv2
import numpy as np

from detection.berries import Berries
from detection.media.colour import Pixels
from detection.media.photos import Photo

# The brightest twentieth of a field photo starts at 118 of 255 or more, and at 77 after dimming by a third.
DARK_HIGHLIGHTS = 50
# Field photos measure 0.5 or more, and a blur of a quarter of a berry's width brings most to about 0.23.
BLURRED_SHARPNESS = 0.33
# The median berry of a field photo is at least 17 px wide and 1/200 of the longer side.
TINY_BERRY_PX, SMALL_BERRY_PX, DISTANT_BERRIES_ACROSS = 8, 16, 300
MIN_BERRIES_TO_MEASURE = 3
# Blur only matters in proportion to the berries, so it is judged with them shrunk to one size.
JUDGED_BERRY_PX, JUDGED_SIDE_PX = 14, 640
# Of a blurred bush the detector keeps only a few large, unsure boxes, and at their size the blur would not show.
SURE_SCORE, ENOUGH_SURE_BERRIES, CLOSE_UP_BERRIES_ACROSS = 0.5, 5, 12


class Flag(NamedTuple):
    code: str
    reason: str


DARK = Flag("dark", "The photo is too dark to tell ripe berries from green ones. Take it again in daylight.")
BLURRED = Flag("blurred", "The photo is blurred. Stand still, tap the berries to focus, and take it again.")
TOO_DISTANT = Flag("too_distant", "The berries are too small to count well. Stand about a metre from the bush.")


def assess(photo: Photo, berries: Berries) -> list[Flag]:
    """What is wrong with a photo, given the berries that were found in it."""
    side = max(photo.width, photo.height)
    berry_px = float(np.median(berries.sizes)) if len(berries) else 0
    sure = berries[berries.scores >= SURE_SCORE]
    measured = len(sure) >= ENOUGH_SURE_BERRIES or sure.sizes.max(initial=0) >= side / CLOSE_UP_BERRIES_ACROSS
    scale = min(1, JUDGED_SIDE_PX / side, JUDGED_BERRY_PX / max(berry_px, 1) if measured else 1)
    grey = np.asarray(cv2.cvtColor(photo.pixels(scale), cv2.COLOR_RGB2GRAY), np.uint8)
    flags = []
    if _level(grey, 0.95) < DARK_HIGHLIGHTS:
        flags.append(DARK)
    elif sharpness(grey) < BLURRED_SHARPNESS:
        flags.append(BLURRED)
    distant = berry_px < TINY_BERRY_PX or berry_px < min(SMALL_BERRY_PX, side / DISTANT_BERRIES_ACROSS)
    if distant and len(berries) >= MIN_BERRIES_TO_MEASURE:
        flags.append(TOO_DISTANT)
    return flags


def sharpness(grey: Pixels) -> float:
    """How much of the strongest edges' contrast falls within 2 px rather than 12: 1 when crisp, 1/6 when smooth.

    Only the strongest edges speak, so a soft background or a blank area changes nothing, and nor does exposure.
    The worse direction speaks, since a shaken camera blurs only one.
    """
    if min(grey.shape) <= 12:
        return 1
    ratios = []
    for lines in (grey, np.ascontiguousarray(grey.T)):
        near, far = (_level(np.asarray(cv2.absdiff(lines[gap:], lines[:-gap])), 0.995) for gap in (2, 12))
        ratios.append(near / far if far else 1)
    return min(ratios)


def _level(grey: Pixels, share: float) -> int:
    """The value that `share` of the pixels do not exceed."""
    return int(np.searchsorted(cv2.calcHist([grey], [0], None, [256], [0, 256]).cumsum(), share * grey.size))

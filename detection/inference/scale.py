"""Choosing a photo's working scale from quick looks at it.

Berries run from a few pixels to hundreds, and the network is best at one size. Every look is sized by the picture's
shape and never by its resolution, so the same view from another camera gets the same answer.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from detection.berries import Berries

FIRST_LOOK_PIXELS = 200_000
MAX_WORKING_PIXELS = 24_000_000  # bounds time and memory; about 150 berries' widths each way
MAX_ENLARGEMENT = 2.5  # beyond this there is no detail left to find
CLOSE_LOOK_PX = 256
CLOSE_LOOKS = 3
SURE_SCORE = 0.2
ENOUGH_EVIDENCE = 2.0  # the sum of the scores that a size is trusted on
SETTLED = 0.75  # berries seen at this share of the working size, or more, are measured well

Pixels = NDArray[np.uint8]


def typical_size(berries: Berries) -> float | None:
    """The median size, weighted by score."""
    sure = berries[berries.scores >= SURE_SCORE]
    if not len(sure):
        return None
    order = np.argsort(sure.sizes)
    weight = sure.scores[order]
    return float(np.interp(weight.sum() / 2, weight.cumsum() - weight / 2, sure.sizes[order]))


def choose_scale(
    width: int, height: int, pixels: Callable[[float], Pixels], look: Callable[[Pixels], Berries], berry_px: float
) -> float:
    """`pixels(scale)` gives the picture, and `look` finds the berries in any pixels, faint ones too."""
    area = width * height
    largest = min(MAX_ENLARGEMENT, math.sqrt(MAX_WORKING_PIXELS / area))
    scale = min(largest, math.sqrt(FIRST_LOOK_PIXELS / area))
    found = look(pixels(scale))
    hints = found.moved((1 / scale, 1 / scale))
    while True:
        size = typical_size(found)
        if size and size >= SETTLED * berry_px:
            return min(largest, scale * berry_px / size)
        if scale >= largest:
            return largest
        scale = min(largest, scale * (berry_px / size if size else 2))
        picture = pixels(scale)
        found = Berries.join([look(picture[window]) for window in _windows(hints.moved((scale, scale)), picture)])


def _windows(hints: Berries, picture: Pixels) -> list[tuple[slice, slice]]:
    """The parts of the picture where the first look saw most."""
    height, width = picture.shape[:2]
    windows = []
    for _ in range(CLOSE_LOOKS):
        if len(hints):
            centre = hints.centres[hints.scores.argmax()]
        else:
            break
        left, top = np.clip(
            centre - CLOSE_LOOK_PX / 2, 0, np.maximum([width - CLOSE_LOOK_PX, height - CLOSE_LOOK_PX], 0)
        ).astype(int)
        windows.append((slice(top, top + CLOSE_LOOK_PX), slice(left, left + CLOSE_LOOK_PX)))
        hints = hints[
            (abs(hints.centres - (left + CLOSE_LOOK_PX / 2, top + CLOSE_LOOK_PX / 2)) > CLOSE_LOOK_PX * 0.75).any(1)
        ]
    return windows

"""Choosing a photo's working scale from quick looks at it.

Berries run from a few pixels to hundreds, and the network is best at one size. Every look is sized by the picture's
shape and never by its resolution, so the same view from another camera gets the same answer.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from detection.berries import Berries

FIRST_LOOK_PIXELS = 120_000
SEARCH_PIXELS = 2_000_000  # where the quick looks find nothing, the whole picture is searched at this size
MAX_WORKING_PIXELS = 24_000_000  # bounds time and memory; about 250 berries' widths across
MAX_ENLARGEMENT = 2.5  # beyond this there is no detail left to find
CLOSE_LOOKS, CLOSE_LOOK_PX = 3, 192
SURE_SCORE = 0.25
ENOUGH_SCORE = 1.0  # the sum of the sure scores that a size is trusted on: one lone candidate may be anything
STEPS_PER_DOUBLING = 8
CLOSE_UP = 2.5  # berries this many times the working size are measured badly
SETTLED = 0.75  # berries seen at this share of the working size, or more, are measured well
WHOLE_BUSH = 85  # berries' widths across a picture, taken as a square: here the working size is `berry_px` itself
NEAR_LIMITS = (0.84, 1.42)  # of `berry_px`, however near or far

Pixels = NDArray[np.uint8]


def typical_size(berries: Berries) -> float | None:
    """The median size, weighted by score."""
    sure = berries[berries.scores >= SURE_SCORE]
    if sure.scores.sum() < ENOUGH_SCORE:
        return None
    order = np.argsort(sure.sizes)
    weight = sure.scores[order]
    return float(np.interp(weight.sum() / 2, weight.cumsum() - weight / 2, sure.sizes[order]))


def choose_scale(
    width: int,
    height: int,
    pixels: Callable[[float], Pixels],
    look: Callable[[Pixels], Berries],
    berry_px: float,
    near_gain: float = 0,
) -> float:
    """`pixels(scale)` gives the picture, and `look` finds the berries in any pixels, faint ones too.

    From close by, the fruit behind is much smaller than the median berry, and more pixels cost little. So the working
    size grows with nearness to the power `near_gain`.
    """
    first, search, largest = (  # the last bound is for a picture so thin that its padding is most of the work
        min(MAX_ENLARGEMENT, math.sqrt(budget / (width * height)), budget / 64 / max(width, height))
        for budget in (FIRST_LOOK_PIXELS, SEARCH_PIXELS, MAX_WORKING_PIXELS)
    )

    def fitted(scale: float, size: float) -> float:
        nearness = WHOLE_BUSH * size / scale / math.sqrt(width * height)
        return min(largest, _stepped(scale * berry_px / size * float(np.clip(nearness**near_gain, *NEAR_LIMITS))))

    def look_closer(hints: Berries, scale: float) -> Berries:
        picture = pixels(scale)
        windows = _windows(hints.moved((scale, scale)), picture.shape[1], picture.shape[0])
        return Berries.join([look(picture[y : y + CLOSE_LOOK_PX, x : x + CLOSE_LOOK_PX]) for x, y in windows])

    scale, found = first, look(pixels(first))
    hints = found.moved((1 / scale, 1 / scale))
    size = typical_size(found)
    if size is None or size > CLOSE_UP * berry_px:  # a few berries that fill the frame show better from further off
        further = look(pixels(first / CLOSE_UP))
        if (there := typical_size(further)) and there > SETTLED * berry_px:
            return fitted(first / CLOSE_UP, there)
    if size is None:
        scale, size = search, typical_size(look_closer(hints, search))
    if size is None:
        found = look(pixels(search))
        hints, size = found.moved((1 / search, 1 / search)), typical_size(found)
    if size is None:  # a berry or two, or none
        sure = hints[hints.scores >= 2 * SURE_SCORE]
        return min(largest, berry_px / float(sure.sizes.max())) if len(sure) else search
    # Far below the working size only the largest berries show, so measure again where they should be right.
    while size < SETTLED * berry_px and scale < largest:
        scale = min(largest, _stepped(scale * berry_px / size))
        size = typical_size(look_closer(hints, scale)) or berry_px
    return fitted(scale, size)


def _stepped(scale: float) -> float:
    """The steps include 1, 1/2 and 1/4, which a JPEG decodes to directly."""
    return float(2 ** (round(math.log2(scale) * STEPS_PER_DOUBLING) / STEPS_PER_DOUBLING))


def _windows(hints: Berries, width: int, height: int) -> list[tuple[int, int]]:
    """The top left corners of the few parts of the picture that hold most of the hints' score."""
    furthest = np.maximum([width - CLOSE_LOOK_PX, height - CLOSE_LOOK_PX], 0)
    hints = hints[np.argsort(-hints.scores, kind="stable")[:400]]
    corners = np.clip(hints.centres - CLOSE_LOOK_PX / 2, 0, furthest).astype(int)
    inside = (abs(hints.centres - corners[:, None] - CLOSE_LOOK_PX / 2) <= CLOSE_LOOK_PX / 2).all(2)
    unseen = hints.scores.copy()
    windows: list[tuple[int, int]] = []
    while len(windows) < CLOSE_LOOKS and unseen.any():
        best = (inside @ unseen).argmax()
        windows.append((int(corners[best, 0]), int(corners[best, 1])))
        unseen[inside[best]] = 0
    return windows

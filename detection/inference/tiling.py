"""Running a network over a picture of any size, in a few large tiles."""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from detection.inference.manifest import TILE_STEP_PX

OVERLAP_PX = 64  # about three berries at the working scale
SEAM_SLACK_PX = 4  # two tiles place one berry a little differently, so both keep what lies this near their seam
PADDING_GREY = 114

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
Span = tuple[int, int, float, float]  # a tile's start and end, and the stretch that it answers for


def spans(length: int, tile_px: int) -> list[Span]:
    """As few equal tiles as cover `length`, each a multiple of the networks' stride."""
    count = max(1, math.ceil((length - OVERLAP_PX) / (tile_px - OVERLAP_PX)))
    side = math.ceil((length + (count - 1) * OVERLAP_PX) / count / TILE_STEP_PX) * TILE_STEP_PX
    starts = [round(k * (length - side) / (count - 1)) for k in range(count)] if count > 1 else [0]
    seams = [-math.inf, *((a + side + b) / 2 for a, b in pairwise(starts)), math.inf]
    return [(at, at + side, seams[k] - SEAM_SLACK_PX, seams[k + 1] + SEAM_SLACK_PX) for k, at in enumerate(starts)]


def candidates_in(
    rgb: Pixels,
    run: Callable[[Pixels], Floats],
    tile_px: int,
    each: Callable[[Callable[[tuple[Span, Span]], Floats], Iterable[tuple[Span, Span]]], Iterable[Floats]] = map,
) -> Floats:
    """`run`'s (N, 7) candidates over all tiles, in the picture's pixels. `each` may be a thread pool's map.

    A tile gives up what is centred beyond its seams, since its neighbour sees that berry whole.
    """
    height, width = rgb.shape[:2]

    def look(tile: tuple[Span, Span]) -> Floats:
        (top, bottom, least_y, most_y), (left, right, least_x, most_x) = tile
        pixels = np.full((bottom - top, right - left, 3), PADDING_GREY, np.uint8)
        pixels[: height - top, : width - left] = rgb[top:bottom, left:right]
        found = run(pixels) + np.array([left, top, left, top, 0, 0, 0], np.float32)
        x, y = (found[:, 0] + found[:, 2]) / 2, (found[:, 1] + found[:, 3]) / 2
        return np.asarray(found[(x >= least_x) & (x < most_x) & (y >= least_y) & (y < most_y)])

    found = np.concatenate(list(each(look, product(spans(height, tile_px), spans(width, tile_px)))))
    found[:, :4] = found[:, :4].clip(0, (width, height, width, height))
    return np.asarray(found[(found[:, 2:4] - found[:, :2]).min(1) >= 1])

"""How the picture moved between two frames.

Points are complex numbers, x + iy, in the pixels of a small grey copy of the frame. A camera's shift, roll and zoom
are then one multiplication and one addition.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from detection.media.colour import Pixels

Points = NDArray[np.complex128]

VIEW_SIDE_PX = 480
CORNERS = 100
MIN_AGREEING_CORNERS = 8
ROUND_TRIP_PX = 0.7  # a point followed there and back has to return this close
MAX_ZOOM_OR_ROLL = 0.25  # between two frames; more is a false match
# Near leaves pass faster than far ones, so corners agree if they are within this share of the shift.
PARALLAX = 0.15


@dataclass(frozen=True)
class Motion:
    turn: complex = 1
    shift: complex = 0

    def __call__(self, points: Any) -> Any:
        return points * self.turn + self.shift

    def then(self, later: Self) -> Self:
        return type(self)(self.turn * later.turn, later(self.shift))

    def undone(self) -> Self:
        return type(self)(1 / self.turn, -self.shift / self.turn)


class View:
    """A small grey copy of a frame."""

    def __init__(self, grey: Pixels) -> None:
        self.grey = grey
        self.height, self.width = grey.shape
        self.middle = complex(self.width, self.height) / 2

    @cached_property
    def corners(self) -> Points:
        found = cv2.goodFeaturesToTrack(self.grey, CORNERS, 0.01, 12)
        corners = _points(np.zeros((0, 2)) if found is None else found)
        # The threshold above is relative, so on a blank frame it would pick compression noise.
        return corners if self.grey.max() - self.grey.min() > 16 else corners[:0]

    @property
    def is_blank(self) -> bool:
        return len(self.corners) < MIN_AGREEING_CORNERS

    @cached_property
    def crispness(self) -> float:
        return float(cv2.norm(cv2.Laplacian(self.grey, cv2.CV_16S), cv2.NORM_L1))

    def holds(self, points: Points) -> NDArray[np.bool_]:
        x, y = points.real, points.imag
        return np.asarray((x >= 0) & (x < self.width) & (y >= 0) & (y < self.height))

    def moved_by(self, motion: Motion) -> float:
        """How far the middle moves, in frames: 1 is the picture's width sideways, or its height upwards."""
        shift = complex(motion(self.middle) - self.middle)
        return abs(complex(shift.real / self.width, shift.imag / self.height))


def estimate(before: View, after: View, guess: Motion) -> Motion | None:
    """None when the two do not show the same place."""
    motion, share = _fit(before, after, guess)
    if share < 0.6:  # the camera jerked, or moved further than optical flow reaches
        second, second_share = _fit(before, after, _coarse_shift(before, after))
        if second_share > share:
            return second
    return motion


def follow(before: View, after: View, points: Points, guess: Motion) -> tuple[Points, NDArray[np.bool_]]:
    """Where each point went by optical flow, and whether that is certain. The others go where `guess` puts them."""
    moved: Points = guess(points)
    certain = before.holds(points) & after.holds(moved)
    if certain.any():
        there, found = _flow(before, after, points[certain], moved[certain])
        back, found_again = _flow(after, before, there, guess.undone()(there))
        good = found & found_again & (abs(back - points[certain]) < ROUND_TRIP_PX)
        certain[certain] = good
        moved[certain] = there[good]
    return moved, certain


def _flow(before: View, after: View, points: Points, guesses: Points) -> tuple[Points, NDArray[np.bool_]]:
    moved, status, _ = cv2.calcOpticalFlowPyrLK(
        before.grey,
        after.grey,
        _pairs(points),
        _pairs(guesses),
        winSize=(16, 16),
        maxLevel=2,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return _points(moved), status.ravel() == 1


def _fit(before: View, after: View, guess: Motion) -> tuple[Motion | None, float]:
    """The motion that most corners agree on, and their share of those that stayed in view."""
    moved, certain = follow(before, after, before.corners, guess)
    start, end = before.corners[certain], moved[certain]
    if len(start) < MIN_AGREEING_CORNERS:
        return None, 0
    tolerance = 1 + min(PARALLAX * float(np.median(abs(end - start))), 4)
    matrix, agree = cv2.estimateAffinePartial2D(_pairs(start), _pairs(end), ransacReprojThreshold=tolerance)
    if matrix is None:
        return None, 0
    motion = Motion(complex(*matrix[:, 0]), complex(*matrix[:, 2]))
    share = agree.sum() / max(1, after.holds(motion(before.corners)).sum())
    if agree.sum() < MIN_AGREEING_CORNERS or share < 0.15 or abs(motion.turn - 1) > MAX_ZOOM_OR_ROLL:
        return None, 0
    return motion, float(share)


def _coarse_shift(before: View, after: View) -> Motion:
    """By phase correlation, padded so that a shift of over half a frame does not wrap round."""
    padded = []
    for view in (before, after):
        small = cv2.pyrDown(view.grey).astype(np.float32)
        detail = small - cv2.blur(small, (9, 9))
        padded.append(np.pad(detail, [(0, side) for side in detail.shape]))
    (x, y), _ = cv2.phaseCorrelate(padded[0], padded[1])
    return Motion(shift=2 * complex(x, y))


def _pairs(points: Points) -> NDArray[np.float32]:
    return points.astype(np.complex64).view(np.float32).reshape(-1, 2)


def _points(pairs: Any) -> Points:
    return np.asarray(pairs.reshape(-1, 2) @ np.array([1, 1j]), np.complex128)

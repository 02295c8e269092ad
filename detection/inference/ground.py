"""The stretch of row that the detector has already looked at, kept relative to the current frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from detection.inference.motion import Motion, Points, View, estimate

REMEMBERED_KEYFRAMES = 40  # about ten frame widths of row
MAX_ZOOM = 1.6  # a keyframe from much further away did not see the berries that are visible now
# A Fibonacci lattice: evenly spread, with no two points in line, so the share covered changes smoothly.
PROBES = 233
LATTICE = (np.arange(PROBES) + 0.5) / PROBES, (np.arange(PROBES) * 144 % PROBES + 0.5) / PROBES


@dataclass(frozen=True)
class Keyframe:
    view: View
    to_now: Motion


@dataclass(frozen=True)
class Ground:
    """Never changed, so that the census can read it in its own thread while the walk goes on."""

    keyframes: tuple[Keyframe, ...] = ()

    def with_keyframe(self, view: View) -> "Ground":
        return Ground((*self.keyframes, Keyframe(view, Motion()))[-REMEMBERED_KEYFRAMES:])

    def moved(self, motion: Motion) -> "Ground":
        return Ground(tuple(Keyframe(each.view, each.to_now.then(motion)) for each in self.keyframes))

    def looks_at(self, points: Points) -> NDArray[np.int64]:
        """How many keyframes had each point in view."""
        looks = np.zeros(len(points), np.int64)
        for keyframe in self.keyframes:
            if self._distance(keyframe) < 1.5 and 1 / MAX_ZOOM < abs(keyframe.to_now.turn) < MAX_ZOOM:
                looks += keyframe.view.holds(keyframe.to_now.undone()(points))
        return looks

    def unseen(self, view: View) -> Points:
        """Those of PROBES points across the view that no keyframe had."""
        probes: Points = LATTICE[0] * view.width + 1j * LATTICE[1] * view.height
        return np.compress(self.looks_at(probes) == 0, probes)

    def recognises(self, view: View) -> bool:
        """Whether a frame that should show old ground does. Turning into the next row can look like stepping back."""
        nearest = min(self.keyframes, key=self._distance)
        return estimate(nearest.view, view, nearest.to_now) is not None

    @staticmethod
    def _distance(keyframe: Keyframe) -> float:
        return keyframe.view.moved_by(keyframe.to_now)

"""One track for each berry, however many keyframes show it. Positions are in the pixels of the current view."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from detection.berries import STAGES, Berries
from detection.inference.ground import REMEMBERED_KEYFRAMES
from detection.inference.motion import Motion, Points, View, follow

MATCH_BERRY_WIDTHS = 0.6  # touching berries are a whole width apart
MAX_SIZE_RATIO = 2.5  # the frame's edge can cut a berry to less than half
MAX_DRIFT_PX = 12

TRACK = np.dtype(
    [
        ("number", np.int64),
        ("centre", np.complex128),
        ("size", np.float64),
        ("last_seen_at", np.complex128),  # where in the picture the previous keyframe had it
        ("votes", np.float64, len(STAGES)),
        ("looks", np.int64),  # keyframes that had its place in view, even before it was first found
        ("hits", np.int64),  # those in which it passed the threshold
        ("last_look", np.int64),
        ("off_centre", np.float64),
        ("seconds", np.float64),  # when it was nearest to the middle of the picture
    ]
)
Tracks = NDArray[np.void]


class Tracker:
    def __init__(self, min_score: float) -> None:
        self._min_score = min_score
        self._tracks: Tracks = np.zeros(0, TRACK)
        self._keyframes = self._born = 0

    def move(self, before: View, after: View, motion: Motion, seconds: float) -> None:
        """Each berry in view follows its own pixels, since near ones pass faster than far ones.

        One that has left moves with the camera, which brings it back to where it left if the camera returns.
        """
        tracks = self._tracks
        tracks["centre"], _ = follow(before, after, tracks["centre"], motion)
        tracks["size"] *= abs(motion.turn)
        off_centre = abs(tracks["centre"] - after.middle)
        nearer = off_centre < tracks["off_centre"]
        tracks["off_centre"][nearer], tracks["seconds"][nearer] = off_centre[nearer], seconds

    def observe(self, view: View, berries: Berries, earlier_looks: NDArray[np.int64], seconds: float) -> Tracks:
        """Takes a keyframe's berries, and returns each one's track as it stood before."""
        self._keyframes += 1
        centres = centres_of(berries)
        owners = self._match(view, centres, berries.sizes)
        new = owners < 0
        born = np.zeros(new.sum(), TRACK)
        born["number"] = self._born + 1 + np.arange(len(born))
        born["last_seen_at"], born["off_centre"] = centres[new], abs(centres[new] - view.middle)
        born["looks"], born["seconds"] = earlier_looks[new], seconds
        owners[new] = len(self._tracks) + np.arange(len(born))
        self._born += len(born)
        tracks = self._tracks = np.concatenate([self._tracks, born])
        before: Tracks = tracks[owners]

        tracks["centre"][owners] = tracks["last_seen_at"][owners] = centres
        tracks["size"][owners] = berries.sizes
        tracks["votes"][owners, berries.stages] += berries.scores
        tracks["hits"][owners] += berries.scores >= self._min_score
        looked_at = view.holds(tracks["centre"])
        looked_at[owners] = True
        tracks["looks"][looked_at] += 1
        tracks["last_look"][looked_at] = self._keyframes
        return before

    def retire(self, *, everything: bool = False) -> list[tuple[float, int]]:
        """Drops the tracks that are too far behind to return, and gives the time and stage of each that was a berry.

        A track is a berry if most of its looks pass the threshold that a photo's one look has to pass; in a tie, if
        their mean does. Counting whatever any keyframe found would grow with the number of looks.
        """
        done = everything | (self._tracks["last_look"] <= self._keyframes - REMEMBERED_KEYFRAMES)
        retired, self._tracks = self._tracks[done], self._tracks[~done]
        mean_passes = retired["votes"].sum(axis=1) >= self._min_score * retired["looks"]
        berries = retired[2 * retired["hits"] + mean_passes > retired["looks"]]
        return list(zip(berries["seconds"].tolist(), berries["votes"].argmax(axis=1).tolist(), strict=True))

    def _match(self, view: View, centres: Points, sizes: NDArray[np.float32]) -> NDArray[np.int64]:
        """Each detection's track, nearest pairs first, or -1."""
        owners = np.full(len(centres), -1)
        near = np.flatnonzero(abs(self._tracks["centre"] - view.middle) < abs(view.middle) + MAX_DRIFT_PX)
        tracks = self._tracks[near]
        reach = MAX_DRIFT_PX + float(sizes.max(initial=0))
        found, known = pairs_within(centres, tracks["centre"], reach)
        larger = np.maximum(sizes[found], tracks["size"][known])
        alike = larger < MAX_SIZE_RATIO * np.minimum(sizes[found], tracks["size"][known])
        found, known, larger = found[alike], known[alike], larger[alike]
        gaps = centres[found] - tracks["centre"][known]
        drift = _drift(gaps, larger)
        self._tracks["centre"] += drift
        costs = abs(gaps - drift) / larger
        taken = set()
        for pair in np.argsort(costs)[: (costs < MATCH_BERRY_WIDTHS).sum()]:
            if owners[found[pair]] < 0 and known[pair] not in taken:
                owners[found[pair]] = near[known[pair]]
                taken.add(known[pair])
        return owners


def centres_of(berries: Berries) -> Points:
    return np.asarray(berries.centres @ np.array([1, 1j]), np.complex128)


def pairs_within(first: Points, second: Points, reach: float) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Indices of the pairs that are closer than `reach`, a few hundred rows at a time to bound memory."""
    pairs = [np.zeros((0, 2), np.int64)]
    for start in range(0, len(first), 256):
        pairs.append(np.argwhere(abs(first[start : start + 256, None] - second) < reach) + np.array([start, 0]))
    rows, columns = np.concatenate(pairs).T
    return rows, columns


def _drift(gaps: Points, sizes: Any) -> complex:
    """The error that all tracks share after a long step back: the gap that most pairs have, if clearly not zero."""
    candidates = gaps[abs(gaps) < MAX_DRIFT_PX]
    candidates = np.append(0, candidates[:: 1 + len(candidates) // 200])
    support = np.array([(abs(gaps - candidate) < 0.25 * sizes).sum() for candidate in candidates])
    return complex(candidates[support.argmax()]) if support.max() >= 2 * support[0] + 4 else 0j

"""Finds, tracks and tallies the berries of a walk's keyframes, in a thread of its own.

Which frames are keyframes does not depend on the berries, so the next frames are decoded and followed meanwhile.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from detection.inference.ground import PROBES, Ground
from detection.inference.keyframes import FrameDetector, KeyframeDetector
from detection.inference.motion import Motion, View
from detection.inference.recording import Recording
from detection.inference.samples import Sampler
from detection.inference.tracking import Tracker, centres_of
from detection.media.colour import Pixels

MAX_WAITING_STEPS, MAX_WAITING_KEYFRAMES = 40, 2  # each step holds a view, and each keyframe a whole frame
ALL_NEW = 0.6  # of the picture


class Census:
    """Steps run in the order given. An error in one is raised by a later call, `finish` at the latest."""

    def __init__(self, recording: Recording, detector: FrameDetector, min_score: float, view_scale: float) -> None:
        self._recording, self._min_score, self._view_scale = recording, min_score, view_scale
        self._detector = KeyframeDetector(detector, min_score, view_scale)
        self._tracker, self._sampler = Tracker(min_score), Sampler()
        self._thread = ThreadPoolExecutor(1, "census")
        self._steps: deque[tuple[Future[None], bool]] = deque()

    def move(self, before: View, after: View, motion: Motion, seconds: float) -> None:
        self._queue(partial(self._move, before, after, motion, seconds))

    def count(self, rgb: Pixels, view: View, ground: Ground, seconds: float) -> None:
        """`ground` is what the keyframes before this one saw."""
        self._queue(partial(self._count, rgb, view, ground, seconds), keyframe=True)

    def end_scene(self) -> None:
        self._queue(partial(self._tally, everything=True))

    def finish(self) -> None:
        while self._steps:
            self._steps.popleft()[0].result()
        self._recording.samples = self._sampler.samples

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _queue(self, step: Callable[[], None], *, keyframe: bool = False) -> None:
        steps = self._steps
        steps.append((self._thread.submit(step), keyframe))
        while len(steps) > MAX_WAITING_STEPS or sum(heavy for _, heavy in steps) > MAX_WAITING_KEYFRAMES:
            steps.popleft()[0].result()

    def _move(self, before: View, after: View, motion: Motion, seconds: float) -> None:
        self._tracker.move(before, after, motion, seconds)
        self._detector.move(motion)

    def _count(self, rgb: Pixels, view: View, ground: Ground, seconds: float) -> None:
        unseen = ground.unseen(view)
        berries = self._detector.detect(rgb, view, unseen, all_new=len(unseen) > ALL_NEW * PROBES)
        in_view = berries.moved((self._view_scale, self._view_scale))
        tracks = self._tracker.observe(view, in_view, ground.looks_at(centres_of(in_view)), seconds)
        self._tally(everything=False)
        sure = berries.scores >= self._min_score
        self._sampler.offer(seconds, rgb, berries[sure], tracks[sure], self._view_scale)

    def _tally(self, *, everything: bool) -> None:
        for seconds, stage in self._tracker.retire(everything=everything):
            self._recording.add(seconds, stage)

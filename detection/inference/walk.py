"""Counts a walk or drive along rows, each berry once.

The camera's motion is followed on small grey frames. The detector runs only on keyframes: frames of which a quarter
or so is ground that it has not seen. Standing still or stepping back brings no new ground, so it adds nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from detection.inference.census import Census
from detection.inference.ground import PROBES, Ground
from detection.inference.keyframes import FrameDetector
from detection.inference.motion import VIEW_SIDE_PX, Motion, View, estimate
from detection.inference.recording import Mark, Recording
from detection.media.labels import nearest_label
from detection.media.videos import Frame, Video, VideoError

# Shares of the picture that are new ground. Between the first two, the first frame that is not smeared is taken.
KEYFRAME_FROM, KEYFRAME_BY, LAST_STRIP = 0.24, 0.3, 0.02
# Frames are skipped until the camera should have moved this many frame widths, or this much time has passed.
LOOK_EVERY_VIEWS, LOOK_EVERY_SECONDS = 0.03, 0.13
MAX_SKIPPED_FRAMES = 7
SUDDEN_VIEWS = 0.12  # if it turns out to have moved this far, the skipped frames are looked at after all
RECOGNISE_EVERY_VIEWS, MAX_STRANGE_CHECKS = 0.25, 2
LABEL_EVERY_SECONDS, LABEL_SIDE_PX = 0.5, 1920
# After a smear or a passing hand the old ground usually returns. It is given up once a new scene has lasted or moved.
NEW_SCENE_SECONDS, NEW_SCENE_VIEWS = 1.0, 0.1


def count_recording(
    chapters: Sequence[Video],
    detector: FrameDetector,
    min_score: float,
    progress: Callable[[float], None] = lambda share: None,
) -> Recording:
    """Counts the chapters as one recording. `progress` hears the share done often, and may raise to stop the work."""
    first = chapters[0]
    if any((chapter.width, chapter.height) != (first.width, first.height) for chapter in chapters):
        raise VideoError("mixed_chapters", "These files differ in picture size, so they are not one recording.")
    recording = Recording(first.width, first.height, round(sum(chapter.seconds for chapter in chapters), 3))
    walk = _Walk(recording, detector, min_score)
    with closing(walk.census):
        skipped: list[Frame] = []
        for frame in _frames(chapters):
            recording.frames += 1
            if len(skipped) < MAX_SKIPPED_FRAMES and walk.can_skip(frame.seconds):
                skipped.append(frame)
            else:
                walk.look(frame, skipped)
                skipped = []
                progress(min(1, frame.seconds / max(recording.seconds, 0.001)))
        if skipped:
            walk.look(skipped[-1], skipped[:-1])
        walk.finish()
    progress(1)
    return recording


def _frames(chapters: Sequence[Video]) -> Iterator[Frame]:
    start = 0.0
    for chapter in chapters:
        for frame in chapter.frames():
            yield replace(frame, seconds=start + frame.seconds)
        start += chapter.seconds


class _Shot(NamedTuple):
    frame: Frame
    view: View


class _Walk:
    def __init__(self, recording: Recording, detector: FrameDetector, min_score: float) -> None:
        self.recording = recording
        self.view_scale = min(1, VIEW_SIDE_PX / max(recording.width, recording.height))
        self.census = Census(recording, detector, min_score, self.view_scale)
        self.ground, self.labels = Ground(), _LabelWatch(recording)
        self.here: _Shot | None = None  # the latest frame whose place is known
        self.stray: _Shot | None = None  # a later one that could not be joined to it
        self.velocity = 0j  # view pixels a second
        self.looked_at = -1.0
        self.unseen = self.most_unseen = self.usual_crispness = 0.0
        self.since_check, self.strange_checks = Motion(), 0

    def can_skip(self, seconds: float) -> bool:
        waited = seconds - self.looked_at
        if self.here is None or self.stray or self.unseen >= KEYFRAME_FROM or waited >= LOOK_EVERY_SECONDS:
            return False
        return self.here.view.moved_by(Motion(shift=self.velocity * waited)) < LOOK_EVERY_VIEWS

    def look(self, frame: Frame, skipped: Sequence[Frame] = ()) -> None:
        shot = _Shot(frame, View(frame.grey(self.view_scale)))
        motion = self.link(self.here, shot) if self.here else None
        if skipped and (motion is None or shot.view.moved_by(motion) > SUDDEN_VIEWS):
            for each in (*skipped, frame):
                self.look(each)
            return
        self.looked_at = frame.seconds
        self.labels.scan(frame, at_least_after=LABEL_EVERY_SECONDS)
        if self.here and motion:
            self.advance(self.here, shot, motion)
        elif shot.view.is_blank:
            return
        elif self.here is None:
            self.start_scene(shot)
        elif self.stray and (motion := self.link(self.stray, shot)):
            stray, moved = self.stray, shot.view.moved_by(motion)
            if moved >= NEW_SCENE_VIEWS or frame.seconds - stray.frame.seconds >= NEW_SCENE_SECONDS:
                self.start_scene(stray)
                self.advance(stray, shot, motion)
        else:
            self.stray = shot

    def link(self, before: _Shot, after: _Shot) -> Motion | None:
        guess = Motion(shift=self.velocity * (after.frame.seconds - before.frame.seconds))
        return estimate(before.view, after.view, guess)

    def advance(self, before: _Shot, shot: _Shot, motion: Motion) -> None:
        view, seconds = shot.view, shot.frame.seconds
        self.here, self.stray = shot, None
        self.velocity = (motion(view.middle) - view.middle) / max(seconds - before.frame.seconds, 0.001)
        self.census.move(before.view, view, motion, seconds)
        self.ground = self.ground.moved(motion)
        self.since_check = self.since_check.then(motion)
        self.unseen = len(self.ground.unseen(view)) / PROBES
        self.most_unseen = max(self.most_unseen, self.unseen)
        self.usual_crispness += (view.crispness - self.usual_crispness) / 4

        crisp = view.crispness >= 0.95 * self.usual_crispness
        # The strip at the far end of a walk would otherwise never be looked at.
        turning_back = 2 * LAST_STRIP < self.unseen < self.most_unseen - LAST_STRIP
        if self.unseen >= (KEYFRAME_FROM if crisp else KEYFRAME_BY) or turning_back:
            self.take_keyframe(shot)
        elif view.moved_by(self.since_check) >= RECOGNISE_EVERY_VIEWS:
            self.since_check = Motion()
            self.strange_checks = 0 if self.ground.recognises(view) else self.strange_checks + 1
            if self.strange_checks >= MAX_STRANGE_CHECKS:
                self.start_scene(shot)

    def take_keyframe(self, shot: _Shot) -> None:
        frame, view = shot
        self.census.count(frame.rgb(), view, self.ground, frame.seconds)
        self.ground = self.ground.with_keyframe(view)
        path = self.recording.path
        path.append((round(frame.seconds, 3), round(path[-1][1] + self.unseen, 3) if path else 0))
        self.recording.keyframes += 1
        self.labels.scan(frame, at_least_after=0)
        self.unseen = self.most_unseen = 0
        self.since_check, self.strange_checks = Motion(), 0

    def start_scene(self, shot: _Shot) -> None:
        if self.here:
            self.recording.breaks.append(round(shot.frame.seconds, 3))
        self.end_scene()
        self.here, self.ground, self.unseen = shot, Ground(), 1
        self.take_keyframe(shot)

    def end_scene(self) -> None:
        if self.here and self.unseen >= LAST_STRIP:
            self.take_keyframe(self.here)
        self.census.end_scene()

    def finish(self) -> None:
        if self.here and self.stray and self.stray.frame.seconds - self.here.frame.seconds >= NEW_SCENE_SECONDS:
            self.recording.breaks.append(round(self.here.frame.seconds, 3))  # and the picture was never found again
        self.end_scene()
        if not self.recording.keyframes:
            raise VideoError("blank", "The video shows nothing. Check the lens cover and the light.")
        self.census.finish()


class _LabelWatch:
    """Notes each change of row label, at the moment when the new one was nearest to the middle of the picture."""

    def __init__(self, recording: Recording) -> None:
        self.sightings = recording.sightings
        self.scale = min(1, LABEL_SIDE_PX / max(recording.width, recording.height))
        self.scanned_at, self.off_centre = -1.0, 0.0

    def scan(self, frame: Frame, *, at_least_after: float) -> None:
        if frame.seconds - self.scanned_at <= at_least_after:
            return
        self.scanned_at = frame.seconds
        found = nearest_label(frame.grey(self.scale))
        if found is None:
            self.off_centre = 0  # the same label at the row's far end must not move its start
            return
        label, off_centre = found
        if not self.sightings or self.sightings[-1].label != label:
            self.sightings.append(Mark(round(frame.seconds, 3), label))
            self.off_centre = off_centre
        elif off_centre < self.off_centre:
            self.sightings[-1], self.off_centre = Mark(round(frame.seconds, 3), label), off_centre

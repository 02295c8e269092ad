"""Counts what a folder or a camera delivers, and puts the results in the queue."""

import hashlib
import io
import logging
import time
import uuid
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import cv2

from detection.edge.clock import TOLERANCE_SECONDS, Reading
from detection.edge.errors import EdgeError
from detection.edge.files import CHAPTER_QUIET_SECONDS, QUIET_SECONDS, Arrivals, signature
from detection.edge.footage import items_of
from detection.edge.items import Item, State
from detection.edge.models import current_model, set_up_name
from detection.edge.queue import Queue
from detection.edge.settling import NO_ROW
from detection.inference.detector import Detector
from detection.inference.manifest import ModelError
from detection.inference.recording import Mark
from detection.inference.walk import count_recording
from detection.media import quality
from detection.media.annotate import to_jpeg
from detection.media.card import is_video
from detection.media.chapters import is_complete
from detection.media.errors import MediaError
from detection.media.labels import RowLabel
from detection.media.photos import Photo, open_photo
from detection.media.videos import open_video

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
KILLED = "The agent stopped three times while counting this file. `touch` it to try again."
PICTURE_SIDE_PX = 2048
WARM_UP_FRAMES = 15  # exposure and white balance take about half a second to settle
CAMERA_SIDE_PX = 10_000  # a driver answers with the largest size that it has
# Ids are made from a file's content, so the site knows it again even if this device's queue is lost.
CONTENT_IDS = uuid.UUID("6f0d3c1e-52b7-4b0a-9d55-0b7e1c9a4e21")


@dataclass(frozen=True)
class Post:
    """Where the camera is, and how much of the row a photo or a video shows."""

    block: str | None = None
    row: str | None = None
    bushes: float | None = None
    metres: float | None = None
    video_bushes: float | None = None
    video_metres: float | None = None
    pictures: bool = False

    def place(self, folders: tuple[str, ...]) -> tuple[str | None, str | None]:
        """Subfolders supply, in order, whichever of block and row the options do not."""
        repeats_block = self.block and len(folders) > 1 and folders[0].casefold() == self.block.casefold()
        names = iter(folders[1:] if repeats_block else folders)
        return self.block or next(names, None), self.row or next(names, None)


class Watcher:
    def __init__(self, queue: Queue, post: Post, model: Path | None) -> None:
        self.queue, self.post, self._chosen_model = queue, post, model
        self._loaded: tuple[Path, Detector] | None = None
        self.failures = 0

    @property
    def detector(self) -> Detector:
        """Follows `sync`'s model updates from one file to the next."""
        model = self._chosen_model or current_model(self.queue)
        if self._loaded is None or self._loaded[0] != model:
            self._loaded = model, Detector(model)
        return self._loaded[1]

    def watch_folder(self, folder: Path, *, once: bool) -> None:
        folder = folder.resolve()
        arrivals = Arrivals(folder, QUIET_SECONDS if once else CHAPTER_QUIET_SECONDS)
        arrivals.scan(time.monotonic())
        while True:
            time.sleep(QUIET_SECONDS)
            self.take_arrivals(folder, arrivals, time.monotonic())
            if once:
                return

    def take_arrivals(self, folder: Path, arrivals: Arrivals, now: float) -> None:
        groups, known = arrivals.scan(now), self.queue.files()
        if gone := [path for path in known if path not in arrivals.signatures and path.is_relative_to(folder)]:
            with self.queue.transaction():
                self.queue.unmark_files(gone)
        for group in groups:
            signatures = {path: arrivals.signatures[path] for path in group}
            if any(path not in known or known[path][0] != signatures[path] for path in group):
                self._take(signatures, self.post.place(group[0].parent.relative_to(folder).parts))

    def watch_camera(self, camera: str, every_seconds: float, *, once: bool) -> None:
        while True:
            started = time.monotonic()
            try:
                self._take_shot(camera)
            except EdgeError as error:
                if once:
                    raise
                log.warning("%s", error)
            if once:
                return
            time.sleep(max(0, every_seconds - (time.monotonic() - started)))

    def _take(self, signatures: dict[Path, str], place: tuple[str | None, str | None]) -> None:
        paths, failure = list(signatures), ""
        items: list[Item] = []
        fresh: dict[Path, str] = {}
        picture = None
        # Written first, so that a file which kills the agent is passed over when systemd starts it again.
        if not self._note_attempt(signatures):
            return
        try:
            fresh = {path: digest for path in paths if not self.queue.has_counted(digest := _sha256(path))}
            if fresh:
                items, picture = self._count(fresh, place)
        except MediaError as error:
            failure = error.reason
        except ModelError:
            self.queue.note("attempt", None)  # no fault of this file's
            raise
        except OSError as error:
            failure = f"The file cannot be read: {error.strerror}."
        with self.queue.transaction():
            self.queue.note("attempt", None)
            if any(signature(path) != signatures[path] for path in paths):
                return  # still being written after all
            for path in paths:
                self.queue.mark_file(path, signatures[path], failure)
            for digest in () if failure else fresh.values():
                self.queue.mark_counted(digest)
            for item in items:
                self.queue.save(item, picture)
        if failure:
            self.failures += 1
            log.warning("%s: %s", paths[0], failure)
        elif not fresh:
            log.info("%s was counted before.", paths[0])
        self._announce(items)

    def _note_attempt(self, signatures: dict[Path, str]) -> bool:
        """False once counting these files has been cut off three times in a row."""
        key, earlier = list(signatures.values()), self.queue.noted("attempt")
        attempts = earlier["attempts"] + 1 if earlier and earlier["key"] == key else 1
        self.queue.note("attempt", {"key": key, "attempts": attempts})
        if attempts > MAX_ATTEMPTS:
            self.failures += 1
            for path in signatures:
                self.queue.mark_file(path, signatures[path], KILLED)
                log.warning("%s: %s", path, KILLED)
        return attempts <= MAX_ATTEMPTS

    def _count(self, files: dict[Path, str], place: tuple[str | None, str | None]) -> tuple[list[Item], bytes | None]:
        first, digest = next(iter(files.items()))
        blank = Item(str(uuid.uuid5(CONTENT_IDS, digest)), str(first), {}, "", None, *place)
        if is_video(first):
            return self._count_video(list(files), blank), None
        photo = open_photo(first)
        item, picture = self._count_photo(photo, replace(blank, **capture_time(photo.taken_at, first.stat().st_mtime)))
        return [item], picture

    def _count_photo(self, photo: Photo, blank: Item) -> tuple[Item, bytes | None]:
        detector = self.detector
        berries = detector.detect(photo)
        self._note_provider(detector)
        item = replace(blank, counts=berries.counts(), model=set_up_name(detector.manifest), position=photo.position)
        item = replace(item, bushes=self.post.bushes, metres=self.post.metres)
        if flags := quality.assess(photo, berries):
            item = replace(item, state=State.FLAGGED, reason=" ".join(flag.reason for flag in flags))
        elif not (item.block and item.row):
            item = replace(item, reason=NO_ROW)
        scale = min(1, PICTURE_SIDE_PX / max(photo.width, photo.height))
        return item, to_jpeg(photo.pixels(scale)) if self.post.pictures else None

    def _count_video(self, paths: list[Path], blank: Item) -> list[Item]:
        detector, post, chapters = self.detector, self.post, [open_video(path) for path in paths]
        recording = count_recording(chapters, detector, detector.manifest.min_score)
        self._note_provider(detector)
        whole = replace(
            blank,
            # A video finds other berries than a photo does, so the site has to see it as another set-up.
            model=f"{set_up_name(detector.manifest)} (video)",
            position=chapters[0].position,
            bushes=post.video_bushes,
            metres=post.video_metres,
            whole_row=not (post.video_bushes or post.video_metres),
            **capture_time(chapters[0].taken_at, paths[0].stat().st_mtime),
        )
        marks = recording.label_marks()
        # With a chapter missing the footage is not the whole row, so it waits for someone to place it.
        if not recording.sightings and blank.block and blank.row and is_complete(paths):
            marks = [Mark(0, RowLabel(blank.block, blank.row))]
        return items_of(whole, recording, recording.split(marks))

    def _take_shot(self, camera: str) -> None:
        photo, reading = open_photo(io.BytesIO(_capture(camera))), Reading.take()
        captured_at = datetime.fromtimestamp(reading.now, UTC).isoformat()
        blank = Item(str(uuid.uuid4()), "camera", {}, "", captured_at, *self.post.place(()), clock=asdict(reading))
        item, picture = self._count_photo(photo, blank)
        if item.reason == quality.DARK.reason:
            log.info("Too dark to count.")  # as it is every night
            return
        with self.queue.transaction():
            self.queue.save(item, picture)
        self._announce([item])

    def _note_provider(self, detector: Detector) -> None:
        """After a real inference, since a provider that loads can still fall back to the CPU when it runs."""
        if self.queue.noted("provider") != detector.provider:
            self.queue.note("provider", detector.provider)
            log.info("Counting on %s.", detector.provider)

    def _announce(self, items: list[Item]) -> None:
        for item in items:
            print(item.describe(), flush=True)


def capture_time(taken_at: datetime | None, modified: float) -> dict[str, Any]:
    """An item's `captured_at` and `clock`, from the time inside a file and the time when it was written."""
    # rpicam-still and its like stamp the file from the device's own clock, which is then no better than it.
    if taken_at and abs(taken_at.timestamp() - modified) > TOLERANCE_SECONDS:
        return {"captured_at": taken_at.isoformat(), "clock": None}
    reading = Reading.take()
    if not reading.is_from_this_boot(modified):
        if taken_at:
            return {"captured_at": taken_at.isoformat(), "clock": None}
        reading = Reading(modified, "", 0, vouched_for=False)
    return {
        "captured_at": (taken_at or datetime.fromtimestamp(modified, UTC)).astimezone(UTC).isoformat(),
        "clock": asdict(reading),
    }


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _capture(camera: str) -> bytes:
    """Opened for each shot, so that the frame is not an old one from a buffer and a replugged camera is found."""
    capture = cv2.VideoCapture(int(camera)) if camera.isdecimal() else cv2.VideoCapture(camera)
    try:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, CAMERA_SIDE_PX)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, CAMERA_SIDE_PX)
        for _ in range(WARM_UP_FRAMES):
            capture.grab()
        delivered, bgr = capture.read()
    finally:
        capture.release()
    if not delivered:
        raise EdgeError("The camera gave no picture. Check its cable and the --camera option.")
    return cv2.imencode(".jpg", bgr)[1].tobytes()

"""`bluecast-edge count`: files in, counts out, with no queue and no site."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from detection.berries import Berries
from detection.edge.items import describe_counts
from detection.inference.detector import Detector
from detection.media import annotate, quality
from detection.media.card import is_video, media_in
from detection.media.chapters import group_chapters
from detection.media.errors import MediaError
from detection.media.photos import Photo, PhotoError, open_photo

if TYPE_CHECKING:
    from detection.inference.recording import Mark

ANNOTATED_SIDE_PX = 4096
Line = dict[str, Any]


class Counter:
    def __init__(self, detector: Detector, min_score: float | None, marks: "list[Mark]", pictures: Path | None) -> None:
        self.detector, self.marks, self.pictures = detector, marks, pictures
        self.min_score = detector.manifest.min_score if min_score is None else min_score

    def count(self, paths: list[Path]) -> Iterator[tuple[Path, Line | MediaError]]:
        """In the order given. The chapters of a recording give one result."""
        groups = group_chapters(file for path in paths for file in (media_in(path) or [path]))
        opened = [_open(group[0]) for group in groups]
        found = self.detector.detect_each((photo for photo in opened if isinstance(photo, Photo)), self.min_score)
        for group, photo in zip(groups, opened, strict=True):
            result: Line | MediaError
            try:
                if isinstance(photo, Photo):
                    result = self._describe_photo(group[0], photo, next(found))
                else:
                    result = self._count_video(group, photo) if photo.code == "not_a_photo" else photo
            except MediaError as error:
                result = error
            yield group[0], result

    def _describe_photo(self, path: Path, photo: Photo, berries: Berries | PhotoError) -> Line:
        if isinstance(berries, PhotoError):
            raise berries
        flags = quality.assess(photo, berries)
        if self.pictures:
            scale = min(1, ANNOTATED_SIDE_PX / max(photo.width, photo.height))
            canvas = annotate.draw_berries(photo.pixels(scale), berries.moved((scale, scale)))
            annotate.draw_legend(canvas, berries)
            _save(self.pictures, f"{path.stem}-counted", annotate.to_jpeg(canvas))
        photo.release()
        line = {"file": str(path), "width": photo.width, "height": photo.height, "counts": berries.counts()}
        return line | {"berries": berries.to_json(), "flags": dict(flags)}

    def _count_video(self, paths: list[Path], not_a_photo: PhotoError) -> Line:
        # Imported here because loading FFmpeg would slow every count of photos.
        from detection.inference.walk import count_recording
        from detection.media.videos import VideoError, open_video

        try:
            chapters = [open_video(path) for path in paths]
        except VideoError as error:
            if error.code == "not_a_video" and not is_video(paths[0]):
                raise not_a_photo from error
            raise
        recording = count_recording(chapters, self.detector, self.min_score, _show_progress)
        for sample in recording.samples if self.pictures else ():
            _save(self.pictures or Path(), f"{paths[0].stem}-{sample.seconds:07.2f}s", sample.jpeg)
        stretches = [
            {
                "start": stretch.start,
                "end": stretch.end,
                "block": stretch.label and stretch.label.block,
                "row": stretch.label and stretch.label.row,
                "counts": stretch.counts,
            }
            for stretch in recording.split(self.marks or recording.label_marks())
        ]
        line = {"file": str(paths[0]), "width": recording.width, "height": recording.height}
        line |= {"counts": recording.counts(), "seconds": recording.seconds, "frames": recording.frames}
        return line | {"chapters": list(map(str, paths)), "breaks": recording.breaks, "stretches": stretches}


def describe(line: Line) -> str:
    counts, total = line["counts"], sum(line["counts"].values())
    lines = [f"{line['file']}: {describe_counts(counts)}" + (f" ({counts['ripe'] / total:.0%} ripe)" if total else "")]
    lines += line.get("flags", {}).values()
    if any(stretch["row"] for stretch in line.get("stretches", ())):
        for stretch in line["stretches"]:
            place = f"{stretch['block']}/{stretch['row']}" if stretch["row"] else "no row"
            lines.append(
                f"{stretch['start']:.1f} to {stretch['end']:.1f} s, {place}: {describe_counts(stretch['counts'])}"
            )
    if breaks := line.get("breaks"):
        times = ", ".join(f"{seconds:.1f}" for seconds in breaks)
        lines.append(f"The picture was lost at {times} s. Berries may be missed or counted twice there.")
    return "\n  ".join(lines)


def _open(path: Path) -> Photo | PhotoError:
    if path.is_dir():
        return PhotoError("empty", "The folder holds no photos or videos.")
    try:
        return open_photo(path)
    except PhotoError as error:
        return error


def _save(folder: Path, stem: str, jpeg: bytes) -> None:
    """Never over another file: two cards both have an IMG_0001."""
    folder.mkdir(parents=True, exist_ok=True)
    path, copy = folder / f"{stem}.jpg", 1
    while path.exists() and path.read_bytes() != jpeg:
        copy += 1
        path = folder / f"{stem}-{copy}.jpg"
    path.write_bytes(jpeg)


def _show_progress(share: float) -> None:
    if sys.stderr.isatty():
        print(f"\r{share:4.0%}" if share < 1 else "\r    \r", end="", file=sys.stderr, flush=True)

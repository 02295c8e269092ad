"""The photos and videos among a memory card's files."""

from collections.abc import Iterator
from pathlib import Path

from detection.media.chapters import VIDEO_SUFFIXES
from detection.media.photos import PHOTO_SUFFIXES


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def media_files(paths: list[Path]) -> Iterator[Path]:
    """A named file is tried whatever it is called. In a folder, hidden files and other kinds are passed over."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        shown = (
            inner for inner in path.rglob("*") if not any(part[0] == "." for part in inner.relative_to(path).parts)
        )
        files = sorted(inner for inner in shown if inner.is_file())
        photos = [file for file in files if file.suffix.lower() in PHOTO_SUFFIXES]
        yield from photos
        # An iPhone's Live Photo is a photo and, under the same name, three seconds of the same bush.
        stems = {photo.with_suffix("") for photo in photos}
        yield from (file for file in files if is_video(file) and file.with_suffix("") not in stems)

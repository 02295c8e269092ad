"""The photos and videos among a memory card's files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from detection.media.chapters import VIDEO_SUFFIXES
from detection.media.photos import PHOTO_SUFFIXES

SYSTEM_FOLDERS = {"$recycle.bin", "#recycle", "@eadir"}  # Windows' and Synology's deleted files and thumbnails
MAX_LIVE_PHOTO_BYTES = 20_000_000  # about ten seconds of a phone's 1080p, where a Live Photo has three


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def files_in(folder: Path) -> Iterator[Path]:
    """At any depth, in name order. Hidden files are passed over: rsync and macOS keep their scraps under such names."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name.lower() not in SYSTEM_FOLDERS)
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, paths)


def media_in(folder: Path) -> list[Path]:
    files = list(files_in(folder))
    photos = {path for path in files if path.suffix.lower() in PHOTO_SUFFIXES}
    stems = {photo.with_suffix("") for photo in photos}
    return [path for path in files if path in photos or (is_video(path) and not _is_live_photo(path, stems))]


def media_files(paths: Iterable[Path]) -> Iterator[Path]:
    """A named file is tried whatever it is called. In a folder, other kinds of file are passed over."""
    for path in paths:
        yield from media_in(path) if path.is_dir() else [path]


def _is_live_photo(video: Path, photo_stems: set[Path]) -> bool:
    """An iPhone's Live Photo is a photo and, under the same name, three seconds of the same bush."""
    with suppress(FileNotFoundError):  # a watched folder changes while it is read
        named_so = video.suffix.lower() == ".mov" and video.with_suffix("") in photo_stems
        return named_so and video.stat().st_size <= MAX_LIVE_PHOTO_BYTES
    return False

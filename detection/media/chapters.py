"""Which video files are one recording. A GoPro starts a new file, a chapter, every 4 or 12 GB."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePath

VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".m4v"})


def chapter_of(name: str) -> tuple[str, int] | None:
    """The recording and the chapter, from 1, that a GoPro file name gives: GX020145.MP4 is ("GX0145", 2)."""
    match = re.fullmatch(r"(?:(G[HXP])(\d\d)|GOPR)(\d{4})\.MP4", PurePath(name).name.upper())
    if match is None:
        return None
    # Before the HERO6, GOPR0145 came first and GP010145 second.
    family = match[1] or "GP"
    return family + match[3], int(match[2] or 0) + (family == "GP")


def group_chapters(paths: Iterable[Path]) -> list[list[Path]]:
    """The files of each recording, in playing order. Any other file stands alone."""
    recordings: dict[object, dict[int, Path]] = {}
    for index, path in enumerate(paths):
        recording, number = chapter_of(path.name) or (index, 1)
        recordings.setdefault((path.parent, recording), {})[number] = path
    return [[chapters[number] for number in sorted(chapters)] for chapters in recordings.values()]


def is_complete(chapters: list[Path]) -> bool:
    """False when a chapter is missing from the start or the middle. Names cannot tell about the end."""
    return all((chapter_of(path.name) or ("", 1))[1] == number for number, path in enumerate(chapters, 1))

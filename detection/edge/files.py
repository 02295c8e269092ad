"""Knowing when the photos and videos in a folder are complete."""

from contextlib import suppress
from pathlib import Path

from detection.media.card import media_in
from detection.media.chapters import chapter_of, group_chapters

QUIET_SECONDS = 2
CHAPTER_QUIET_SECONDS = 120  # a recording's next chapter may still be on its way


def signature(path: Path) -> str:
    """Changes whenever the file is written to. Empty once it is gone."""
    with suppress(OSError):
        status = path.stat()
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return ""


class Arrivals:
    """Files that have stopped changing.

    A writer that pauses for longer leaves a file that fails as cut short, and is read again when it has grown.
    """

    def __init__(self, folder: Path, chapter_quiet_seconds: float) -> None:
        self._folder, self._chapter_quiet_seconds = folder, chapter_quiet_seconds
        self._changed_at: dict[Path, float] = {}
        self.signatures: dict[Path, str] = {}

    def scan(self, now: float) -> list[list[Path]]:
        """Each quiet file, with the chapters of a recording together. `now` is monotonic: file times may be wrong."""
        found = {path: signature(path) for path in media_in(self._folder)}
        self._changed_at = {
            path: self._changed_at[path] if self.signatures.get(path) == found[path] else now for path in found
        }
        self.signatures = found
        return [group for group in group_chapters(found) if all(self._is_quiet(path, now) for path in group)]

    def _is_quiet(self, path: Path, now: float) -> bool:
        is_chapter = chapter_of(path.name) is not None
        return now - self._changed_at[path] >= (self._chapter_quiet_seconds if is_chapter else QUIET_SECONDS)

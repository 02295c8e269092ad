import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage

# A database on the same disk must still be able to save the counts of the photos that are already in.
RESERVE_BYTES = 200_000_000
RESERVE_SHARE = 0.05  # on a disk too small for that


def room_in(folder: Path) -> int:
    """Bytes that uploads may still take."""
    disk = shutil.disk_usage(next(filter(Path.exists, [folder, *folder.parents])))
    return disk.free - min(RESERVE_BYTES, round(disk.total * RESERVE_SHARE))


class DurableStorage(FileSystemStorage):
    """A file is there whole or not at all, and on the disk before `save` returns.

    A phone drops its copy once the site confirms, and farm offices lose power.
    """

    def _save(self, name: str, content: Any) -> str:
        if content.size > room_in(Path(self.location)):
            raise OSError(errno.ENOSPC, "The media disk is full", self.location)
        path, draft = Path(self.path(name)), f"{name}.{uuid.uuid4().hex[:8]}.part"
        try:
            super()._save(draft, content)  # type: ignore[misc]
            flush(Path(self.path(draft)))
            Path(self.path(draft)).replace(path)
        finally:
            self.delete(draft)
        flush(path.parent)
        return name

    def names(self, folder: str) -> Iterator[str]:
        """Every finished file under the folder."""
        for inner, _folders, files in os.walk(self.path(folder), onerror=_unless_gone, followlinks=True):
            within = Path(inner).relative_to(self.location).as_posix()
            yield from (f"{within}/{name}" for name in files if not name.endswith(".part"))


def _unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

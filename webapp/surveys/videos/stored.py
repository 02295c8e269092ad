"""Where a video lies in storage. Its chunks are never joined, which would take as much room again, and minutes."""

import io
import os
from functools import lru_cache
from typing import IO, Any, cast

from django.core.files.storage import default_storage
from django.db import transaction

from webapp.farms.models import Farm
from webapp.surveys.files import discard, discard_on_commit, names_in
from webapp.surveys.models import Analysis, Video, VideoFile, VideoPicture

CHUNKS_KEPT = 2  # picture and sound take turns in the file, so a decoder steps back and forth over a seam


def chunks_folder(file: VideoFile) -> str:
    return f"farms/{file.farm_id}/videos/file-{file.pk}"


def video_folder(video: Video) -> str:
    return f"farms/{video.farm_id}/videos/video-{video.pk}"


def pictures_folder(analysis: Analysis) -> str:
    return f"farms/{analysis.farm_id}/videos/video-{analysis.video_id}/{analysis.pk}"


def discard_folder_on_commit(folder: str) -> None:
    # A disk has folders to remove as well. Deleting a name that is not there does no harm.
    def clear() -> None:
        names = names_in(folder)
        discard([*names, *sorted({name.rpartition("/")[0] for name in names}, reverse=True), folder])

    transaction.on_commit(clear, robust=True)


def discard_farm_videos(instance: Farm, **_signal: Any) -> None:
    discard_folder_on_commit(f"farms/{instance.pk}/videos")


def discard_picture(instance: VideoPicture, **_signal: Any) -> None:
    """Also when its analysis goes with a model that the farm removes."""
    discard_on_commit([str(instance.file)])


class ChunkReader(io.RawIOBase):
    """A file's chunks as one seekable file.

    A decoder would take a storage fault for damage, or swallow it. So the file just ends there, and `check` raises it.
    """

    def __init__(self, file: VideoFile) -> None:
        self._names = list(file.chunks.order_by("index").values_list("file", flat=True))
        self._size, self._chunk_bytes, self._position = file.size_bytes, file.chunk_bytes, 0
        self._chunk = lru_cache(CHUNKS_KEPT)(_fetch)
        self.fault: Exception | None = None

    @property
    def as_file(self) -> IO[bytes]:
        return cast(IO[bytes], self)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        self._position = max(0, origin + offset)
        return self._position

    def read(self, size: int = -1) -> bytes:
        end = self._size if size < 0 else min(self._size, self._position + size)
        pieces = []
        while self._position < end and not self.fault:
            index, offset = divmod(self._position, self._chunk_bytes)
            try:
                piece = self._chunk(self._names[index])[offset : offset + end - self._position]
            except Exception as error:  # each storage has its own errors
                self.fault = error
                break
            if not piece:
                break
            pieces.append(piece)
            self._position += len(piece)
        return b"".join(pieces)

    def rest(self) -> None:
        """Frees the chunks in memory, of which a recording's many chapters would otherwise each hold some."""
        self._chunk.cache_clear()

    def check(self) -> None:
        if self.fault:
            raise self.fault


def _fetch(name: str) -> bytes:
    with default_storage.open(name) as chunk:
        return cast(bytes, chunk.read())

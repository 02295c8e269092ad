"""A process that decodes files for its parent, so that a decoder's crash or appetite ends only this process."""

import io
import os
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from detection.media.errors import MediaError

IDLE_S = 60  # then it ends, and its memory goes back to the system
MAX_READ_BYTES = 2**20


class Read(NamedTuple):
    start: int
    length: int


class ParentsFile(io.RawIOBase):
    """Read over the line, since the parent's file may be in memory, in a bucket or in many pieces."""

    def __init__(self, parent: Connection, size: int) -> None:
        self._parent, self._size, self._position = parent, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        if position < 0:
            raise OSError("The position is before the start of the file.")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        length = min(len(buffer), self._size - self._position, MAX_READ_BYTES)
        if length <= 0:
            return 0
        self._parent.send(Read(self._position, length))
        length = self._parent.recv_bytes_into(buffer)
        self._position += length
        return length

    def readall(self) -> bytes:
        """In large pieces; the inherited one asks for 8 kB at a time."""
        content = io.BytesIO()
        while piece := self.read(MAX_READ_BYTES):
            content.write(piece)
        return content.getvalue()


def serve(parent: Connection) -> None:
    with suppress(EOFError, ConnectionError):
        while parent.poll(IDLE_S):
            function, size, arguments = parent.recv()
            try:
                parent.send(function(io.BufferedReader(ParentsFile(parent, size), 2**16), *arguments))
            except MediaError as error:
                parent.send(error)


def main() -> None:
    serve(Connection(sys.stdin.fileno()))

"""People's files are decoded in a few child processes. The decoders are C code, and the site must outlive them."""

import atexit
import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import Pipe
from queue import LifoQueue
from typing import IO, Any, TypeVar, cast

from detection.media.child import Read
from detection.media.errors import MediaError

logger = logging.getLogger(__name__)
T = TypeVar("T")

AT_ONCE = 2  # a large photo takes several hundred MB; further uploads wait their turn
PATIENCE_S = 60  # the largest photo takes a few seconds


class DecoderDied(MediaError):
    def __init__(self) -> None:
        super().__init__("damaged", "The file could not be decoded. Copy it from the camera again.")


class _Decoder:
    process: subprocess.Popen[bytes] | None = None

    def _start(self) -> None:
        self._line, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", "from detection.media.child import main; main()"],
                stdin=theirs.fileno(),
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl-C lets the site finish the upload; the child ends when the line closes
            )

    def stop(self) -> int | None:
        if (process := self.process) is None:
            return None
        self.process = None
        self._line.close()
        process.kill()
        return process.wait()

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError):
            logger.warning("A decoder ended in mid-file, with status %s.", self.stop())
            raise DecoderDied from None

    def call(self, function: Callable[..., Any], file: IO[bytes], arguments: tuple[Any, ...]) -> Any:
        if self.process is None or self.process.poll() is not None:
            self.stop()
            self._start()
        deadline = time.monotonic() + PATIENCE_S
        file.seek(0, os.SEEK_END)
        request = function, file.tell(), arguments
        with self._talking():
            self._line.send(request)
        while True:
            with self._talking():
                if time.monotonic() > deadline or not self._line.poll(deadline - time.monotonic()):
                    raise TimeoutError
                answer = self._line.recv()
            if not isinstance(answer, Read):
                return answer
            file.seek(answer.start)  # an error here is the storage's, and stays what it is
            piece = file.read(answer.length)
            with self._talking():
                self._line.send_bytes(piece)


_idle: LifoQueue[_Decoder] = LifoQueue()  # last in, first out: a second child starts only for uploads side by side
for _number in range(AT_ONCE):
    _idle.put(_decoder := _Decoder())
    atexit.register(_decoder.stop)


def isolated(function: Callable[..., T], file: IO[bytes], *arguments: Any) -> T:
    """`function(file, *arguments)` in a child, for a function of the `detection` package. Raises MediaError."""
    decoder = _idle.get()
    try:
        try:
            answer = decoder.call(function, file, arguments)
        except DecoderDied:  # it may have been killed, or have left for idleness, through no fault of this file
            answer = decoder.call(function, file, arguments)
    except BaseException:
        decoder.stop()  # or the next caller would get this one's answer
        raise
    finally:
        _idle.put(decoder)
    if isinstance(answer, MediaError):
        raise answer
    return cast(T, answer)

"""Worker processes, restarted when they die or freeze, and never left behind."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings

from detection.inference.cores import usable_cores

logger = logging.getLogger(__name__)

SILENCE_S = 60.0  # a worker's pulse beats every second, even in the middle of a job
RESTART_PAUSE_S = 2.0  # between starts; it doubles for a worker that cannot start, up to 16 times this
GRACE_S = 5.0


def beat(pulse_file: Path | None) -> None:
    """A process without a port shows its health by the age of a file."""
    if pulse_file:
        with suppress(OSError):
            pulse_file.touch()


class Worker:
    """One process on one queue. Its standard input is a socket: its pulse comes up it, and it ends when that closes.

    The system closes the socket even when this process is killed outright, so no worker outlives it.
    """

    def __init__(self, queue: str, threads: int) -> None:
        self.queue, self._threads = queue, threads
        self.false_starts = 0  # in a row: ended by an exception before its first pulse
        self._start()

    def _start(self) -> None:
        self._line, theirs = socket.socketpair()
        self._line.setblocking(False)
        inherited = {"BLUECAST_DATA_DIR": str(settings.DATA_DIR), "BLUECAST_URL": settings.SITE_URL}
        root = settings.PACKAGE_DIR.parent
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "workers", self.queue, str(self._threads)],
                stdin=theirs.fileno(),
                stdout=sys.__stderr__,
                cwd=root if (root / "manage.py").exists() else settings.DATA_DIR,  # it leads the import path
                env=os.environ | inherited | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl-C reaches only the supervisor, which ends the workers in order
            )
        self._started = self._heard = time.monotonic()

    def tend(self) -> None:
        now = time.monotonic()
        with suppress(OSError):
            if self._line.recv(4096):
                self._heard, self.false_starts = now, 0
        if self.process.poll() is None and now - self._heard > SILENCE_S:
            logger.warning("The %s worker has frozen.", self.queue)
            self.process.kill()
            self.process.wait()
        if self.process.poll() is not None and now - self._started > RESTART_PAUSE_S * 2 ** min(self.false_starts, 4):
            self.false_starts += self.process.returncode == 1 and self._heard == self._started
            logger.warning("The %s worker ended with status %s; starting another.", self.queue, self.process.returncode)
            self._line.close()
            self._start()

    @property
    def alive(self) -> bool:
        return self._heard > self._started and self.process.poll() is None

    def hang_up(self) -> None:
        self._line.close()


class Supervisor:
    def __init__(self) -> None:
        self.workers: list[Worker] = []

    def start(self, queue: str, count: int = 1, threads: int | None = None) -> None:
        """Unless `threads` says otherwise, the cores are divided among a queue's workers."""
        self.workers += [Worker(queue, threads or max(1, usable_cores() // count)) for _number in range(count)]

    def tend(self) -> None:
        for worker in self.workers:
            worker.tend()

    def run(self, stop: threading.Event, pulse_file: Path | None = None) -> None:
        while not stop.wait(0.5):
            self.tend()
            if all(worker.alive for worker in self.workers):
                beat(pulse_file)

    def close(self) -> None:
        for worker in self.workers:
            worker.hang_up()
        deadline = time.monotonic() + GRACE_S
        for worker in self.workers:
            with suppress(subprocess.TimeoutExpired):
                worker.process.wait(max(0, deadline - time.monotonic()))
            worker.process.kill()
            worker.process.wait()


@contextmanager
def stop_signal() -> Iterator[threading.Event]:
    """Set by Ctrl-C, SIGTERM or a closed terminal, unless the caller chose to ignore that, as nohup does."""
    stop = threading.Event()
    numbers = [signal.SIGINT, signal.SIGTERM]
    numbers += [] if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN else [signal.SIGHUP]
    # From a thread: the handler may interrupt a `wait` that holds the event's own lock.
    before = {number: signal.signal(number, lambda *_: threading.Thread(target=stop.set).start()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

"""Decoders that misbehave, for a child process to import."""

import os
import signal
import time
from pathlib import Path


def crash(file, *_arguments):
    os.kill(os.getpid(), signal.SIGKILL)


def crash_once(file, marker):
    if not Path(marker).exists():
        Path(marker).touch()
        crash(file)
    return file.read()


def hang(file):
    time.sleep(60)

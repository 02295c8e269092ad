"""One worker's try at one job."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from detection.inference.manifest import ModelError
from webapp.surveys.models import Analysis


class Outage(Exception):
    """Something that the job needs is away. That is no fault of its file."""


class ClaimLost(Exception):
    """The upload was removed or queued afresh, so the rest of the work would be wasted."""


@dataclass
class Attempt:
    job: Analysis
    progress: float = 0
    moved_at: float = field(default_factory=time.monotonic)
    lost: bool = False

    def report(self, progress: float) -> None:
        """A long job calls this as it goes, with the share done; one that falls silent is taken to hang."""
        if self.lost:
            raise ClaimLost
        self.progress, self.moved_at = progress, time.monotonic()


@contextmanager
def from_storage() -> Iterator[None]:
    """Each storage has its own errors for being unreachable, so all but those about the file itself are an outage."""
    try:
        yield
    except (FileNotFoundError, PermissionError, ModelError):
        raise
    except Exception as error:
        raise Outage(f"{type(error).__name__}: {error}") from error

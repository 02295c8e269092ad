"""Working through a lane: claim a job, count outside any transaction, and settle how the attempt ended."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from django.db import InterfaceError, OperationalError, connection

from detection.inference.manifest import ModelError
from detection.media.errors import MediaError
from webapp.surveys import jobs
from webapp.surveys.models import Analysis
from workers.attempt import Attempt, ClaimLost, Outage
from workers.photos import count_photo
from workers.videos import count_video

logger = logging.getLogger(__name__)

COUNTERS: dict[str, Callable[[Attempt], None]] = {Analysis.Lane.PHOTO: count_photo, Analysis.Lane.VIDEO: count_video}
DATABASE_AWAY = (OperationalError, InterfaceError)
OUTAGE_PAUSE_S = 1.0

current: Attempt | None = None  # the watchdog renews its lease
stopping = threading.Event()


def work_through(lane: str) -> None:
    global current
    while not stopping.is_set() and (job := jobs.claim(lane)):
        current = attempt = Attempt(job)
        try:
            if ending := _try(attempt):
                attempt.lost = True
                _insist(ending)
        finally:
            current = None


def _try(attempt: Attempt) -> Callable[[], None] | None:
    """Returns what is left to record, if the result was not saved."""
    job = attempt.job
    try:
        began = time.monotonic()
        COUNTERS[job.lane](attempt)
        logger.debug(
            "Analysis %s, a %s of farm %s, took %.1f s.", job.pk, job.lane, job.farm_id, time.monotonic() - began
        )
    except ClaimLost:
        return None
    except (Outage, *DATABASE_AWAY) as error:
        logger.warning("Analysis %s waits out an outage: %s", job.pk, error)
        return partial(jobs.hand_back, job)
    except MediaError as error:
        return partial(jobs.fail, job, error.code, final=error.code != "unreadable")
    except (FileNotFoundError, PermissionError, ModelError) as error:
        logger.error("Analysis %s cannot start: %s", job.pk, error)
        return partial(jobs.fail, job, "model" if isinstance(error, ModelError) else "missing")
    except Exception:
        logger.exception("Analysis %s failed on attempt %s", job.pk, job.attempts)
        return partial(jobs.fail, job, "crashed")
    return None


def _insist(record: Callable[[], None]) -> None:
    """Waits for the database: left unrecorded, an outage would pass for a crash and use up an attempt."""
    while not stopping.is_set():
        try:
            return record()
        except DATABASE_AWAY:
            connection.close()
            time.sleep(OUTAGE_PAUSE_S)
    return None

"""Threads beside the job. They keep its lease, and end a worker that hangs, goes deaf or loses its supervisor."""

import logging
import os
import socket
import threading
import time
from contextlib import suppress
from datetime import timedelta

from django.db import Error as DatabaseError
from django.db import connection
from django.utils import timezone

from webapp.surveys import jobs
from webapp.tasks import CHORES_QUEUE, chores
from workers import analysis, tasks

logger = logging.getLogger(__name__)

PULSE_S = 1
RENEW_S = 3
STUCK_S = 300  # without progress; the largest photo takes well under a minute on one core
DEAF_S = 60  # without a call while work waits; the sweeper calls every few seconds


def start(queue: str, line: socket.socket) -> None:
    threading.Thread(target=_pulse, args=[line], name="pulse", daemon=True).start()
    threading.Thread(target=_watch, args=[queue], name="watchdog", daemon=True).start()


def leave() -> None:
    """Hands the job back for the next worker, at once: the detector cannot be interrupted."""
    analysis.stopping.set()
    with suppress(DatabaseError):
        if attempt := analysis.current:
            jobs.hand_back(attempt.job, pause=timedelta())
    os._exit(0)


def _pulse(line: socket.socket) -> None:
    line.settimeout(PULSE_S)
    with suppress(ConnectionError):
        while True:
            with suppress(TimeoutError):
                line.send(b".")
                if not line.recv(1):
                    break
    leave()


def _watch(queue: str) -> None:
    while True:
        time.sleep(RENEW_S)
        try:
            if trouble := check(queue):
                logger.error("The %s worker %s, and ends so that another can start.", queue, trouble)
                os._exit(os.EX_TEMPFAIL)
        except DatabaseError:
            connection.close()


def check(queue: str) -> str | None:
    """Renews the running job's lease. Returns what is wrong, if this worker is of no more use."""
    now = time.monotonic()
    if attempt := analysis.current:
        if attempt.lost:
            return None if now - attempt.moved_at < STUCK_S else "cannot finish with its job"
        if now - attempt.moved_at > STUCK_S:
            return f"hangs on analysis {attempt.job.pk}"
        attempt.lost = not jobs.renew(attempt.job, attempt.progress)
    elif tasks.chore_running:
        if now - tasks.last_call > STUCK_S:
            return "hangs on a chore"
    elif now - tasks.last_call > DEAF_S and _work_waits(queue):
        return "hears nothing from the broker"
    return None


def _work_waits(queue: str) -> bool:
    silence = timedelta(seconds=DEAF_S)
    if queue == CHORES_QUEUE:
        return any(interval < silence / 2 for interval in chores.values())
    return jobs.due(queue, timezone.now() - silence).exists()

"""The clock of the site. It runs outside the workers, so that it outlives any of them."""

import logging
import threading
import time
from pathlib import Path

from django.db import Error as DatabaseError
from django.db import connection

from webapp import tasks
from webapp.operations.supervisor import beat
from webapp.surveys import jobs

logger = logging.getLogger(__name__)
SWEEP_S = 3
# No worker could renew its lease while the database was away. It gets the time to, or an outage would cost an attempt.
GRACE_SWEEPS = 3


class Sweeper:
    """Several may run at once: a repeated wake-up call finds nothing to do."""

    def __init__(self, pulse_file: Path | None = None) -> None:
        self._pulse_file = pulse_file
        self._next_turn: dict[str, float] = {}
        self._sweeps_of_grace = 0

    def sweep(self) -> None:
        try:
            jobs.sweep(free_expired=not self._sweeps_of_grace)
        except DatabaseError as error:
            logger.warning("The sweeper cannot reach the database: %s", error)
            connection.close()
            self._sweeps_of_grace = GRACE_SWEEPS
            return
        self._sweeps_of_grace = max(0, self._sweeps_of_grace - 1)
        beat(self._pulse_file)
        now = time.monotonic()
        for function, interval in tasks.chores.items():
            if now >= self._next_turn.get(function, now) and tasks.start_chore(function):
                self._next_turn[function] = now + interval.total_seconds()

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.sweep()
            stop.wait(SWEEP_S)

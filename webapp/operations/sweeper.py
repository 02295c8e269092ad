"""The clock of the site. It runs outside the workers, so that it outlives any of them."""

import logging
import threading
import time

from django.db import Error as DatabaseError
from django.db import connection

from webapp import tasks
from webapp.surveys import jobs

logger = logging.getLogger(__name__)
SWEEP_S = 3


class Sweeper:
    """Several may run at once: a repeated wake-up call finds nothing to do."""

    def __init__(self) -> None:
        self._next_turn: dict[str, float] = {}

    def sweep(self) -> None:
        try:
            jobs.sweep()
        except DatabaseError as error:
            logger.warning("The sweeper cannot reach the database: %s", error)
            connection.close()
            return
        now = time.monotonic()
        for function, interval in tasks.chores.items():
            if now >= self._next_turn.get(function, now):
                self._next_turn[function] = now + interval.total_seconds()
                tasks.start_chore(function)

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.sweep()
            stop.wait(SWEEP_S)

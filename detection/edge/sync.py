"""Sends the queue. An item is forgotten only once the site has said that it holds it; its id makes repeats harmless."""

import logging
import random
import time
from collections import Counter
from dataclasses import replace
from http import HTTPStatus

from detection.edge import models
from detection.edge.clock import Reading
from detection.edge.errors import EdgeError, Outage, Refusal
from detection.edge.items import Item, State
from detection.edge.queue import Queue
from detection.edge.settling import learn_time, settle_all
from detection.edge.site import Site

log = logging.getLogger(__name__)

BATCH_ITEMS = 100  # about 25 kB, which a weak signal can still carry
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 0.25, 300
UNSENT = (State.NEW, State.READY, State.FLAGGED, State.REJECTED)
HELD = ("stored", "duplicate")


class Sync:
    def __init__(self, queue: Queue, site: Site) -> None:
        self.queue, self.site = queue, site
        self.results: Counter[str] = Counter()
        self._batch_items = BATCH_ITEMS
        self._steps_done = 0

    def run(self, patience_seconds: float) -> None:
        """Goes on through outages, and gives up once it has waited that long without getting anything through."""
        steps = [self._settle, self._send_counts, self._send_pictures, self._update_model, self._report]
        longest, waited = FIRST_WAIT_SECONDS, 0.0
        while steps:
            done_before = self._steps_done
            try:
                steps[0]()
            except EdgeError as error:
                self.queue.note("problem", str(error))
                if self._steps_done > done_before:
                    longest, waited = FIRST_WAIT_SECONDS, 0
                if not isinstance(error, Outage) or waited >= patience_seconds:
                    raise
                # At random, so that devices which lost the site together do not all return together.
                wait = max(error.retry_after, random.uniform(longest / 2, longest))
                log.info("%s Trying again in %.1f s.", error, wait)
                time.sleep(wait)
                longest, waited = min(longest * 2, LONGEST_WAIT_SECONDS), waited + wait
            else:
                steps.pop(0)
                longest, waited = FIRST_WAIT_SECONDS, 0
        self.queue.note("problem", None)

    def _settle(self) -> None:
        farm, server_time = self.site.farm()
        learn_time(self.queue, server_time, Reading.take())
        settle_all(self.queue, farm)

    def _send_counts(self) -> None:
        while batch := self.queue.items(State.READY, self._batch_items):
            try:
                results = self._send(batch)
            except Refusal as refusal:
                if refusal.status != HTTPStatus.REQUEST_ENTITY_TOO_LARGE or len(batch) == 1:
                    raise
                self._batch_items = len(batch) // 2
                continue
            with self.queue.transaction():
                for item, (status, reason) in zip(batch, results, strict=True):
                    self._file(item, status, reason)
            for remark in sorted({reason for status, reason in results if reason and status in HELD}):
                log.warning("The site holds the counts, and may need an upgrade. %s", remark)
            self.results.update(status for status, _ in results)
            self._steps_done += 1

    def _send(self, batch: list[Item]) -> list[tuple[str, str]]:
        backlog = self.queue.count(*UNSENT) - len(batch)
        observations = [item.observation() for item in batch]
        return self.site.send(observations, backlog=backlog, model=models.model_name(self.queue))

    def _file(self, item: Item, status: str, reason: str) -> None:
        if status in (State.REJECTED, State.CONFLICT):
            log.warning("%s (%s) was not stored: %s", item.id[:8], item.source, reason)
            self.queue.save(replace(item, state=State(status), reason=reason))
        elif status not in HELD:
            raise EdgeError(f"The site answered {status!r}, which this bluecast-edge does not know. Upgrade it.")
        elif self.queue.picture(item):
            self.queue.save(replace(item, state=State.PICTURE))
        else:
            self.queue.forget(item)

    def _send_pictures(self) -> None:
        for item in self.queue.items(State.PICTURE):
            try:
                self.site.send_picture(item.id, self.queue.picture(item) or b"")
            except Refusal as refusal:
                if refusal.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                    raise
                log.warning("The count from %s is stored without its picture. %s", item.source, refusal)
            self.queue.forget(item)
            self._steps_done += 1

    def _update_model(self) -> None:
        if models.update_model(self.queue, self.site):
            log.info("Now counting with the model %s.", models.model_name(self.queue))

    def _report(self) -> None:
        """Tells the site's Devices page the final backlog and model."""
        self._send([])

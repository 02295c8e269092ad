"""Fixes an item's time and coverage once, before it is first sent. After that a change would read as a conflict."""

import logging
import re
import unicodedata
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from detection.edge.clock import TOLERANCE_SECONDS, Reading
from detection.edge.items import Item, State
from detection.edge.queue import Queue
from detection.whole_row import too_short

log = logging.getLogger(__name__)

NO_ROW = "It has no block and row. Give them with `resend --block --row`, or with `split` for footage of several rows."
NO_TIME = "The file does not say when it was taken. Give the time with `resend --captured-at`."
DOUBTFUL_TIME = (
    "Nothing confirms the device's clock at that time. Use `resend --keep-time` if it is right, "
    "or give the time with `resend --captured-at`."
)
OTHER_FARM = "Its QR label belongs to another farm. If it is this farm's row, name it with `resend --block --row`."
UNKNOWN_ROW = "The farm has no such block and row. Add it on the site, or correct it with `resend --block --row`."


class Row(NamedTuple):
    name: str
    plants: int | None
    length_m: float | None


@dataclass(frozen=True)
class Farm:
    id: str
    zone: ZoneInfo
    rows: dict[tuple[str, str], Row]  # by row_key

    def find(self, block: str, row: str) -> Row | None:
        """Folders are often named "Row 03" for row 3."""
        bare = re.sub(r"^((row|hilera|fila|surco|r)[\s._#-]*)?0*(?=\d)", "", row.strip(), flags=re.IGNORECASE)
        return self.rows.get(row_key(block, row)) or self.rows.get(row_key(block, bare))


def row_key(block: str, row: str) -> tuple[str, str]:
    block, row = (unicodedata.normalize("NFKC", name).strip().casefold() for name in (block, row))
    return block, row


def learn_time(queue: Queue, server_time: datetime, reading: Reading) -> None:
    error = reading.now - server_time.timestamp()
    queue.note(f"boot {reading.boot}", reading.booted_at - error if reading.boot else None)
    queue.note("contact", {"at": server_time.isoformat(timespec="seconds"), "clock_error_seconds": round(error)})


def settle_all(queue: Queue, farm: Farm) -> None:
    with queue.transaction():
        for item in queue.items(State.NEW):
            booted_at = queue.noted(f"boot {item.clock['boot']}") if item.clock else None
            if (settled := settle(item, farm, booted_at)) != item:
                queue.save(settled)


def settle(item: Item, farm: Farm, booted_at: float | None) -> Item:
    """The item made ready, or with the reason why it waits. `booted_at` is when its boot really began, if known."""
    if item.captured_at is None:
        return replace(item, reason=NO_TIME)
    captured_at = datetime.fromisoformat(item.captured_at)
    captured_at = captured_at if captured_at.tzinfo else captured_at.replace(tzinfo=farm.zone)
    if item.clock:
        reading = Reading(**item.clock)
        if booted_at is None and not reading.vouched_for:
            return replace(item, reason=DOUBTFUL_TIME)
        if booted_at is not None and abs(booted_at - reading.booted_at) > TOLERANCE_SECONDS:
            captured_at = captured_at.astimezone(UTC) + timedelta(seconds=booted_at - reading.booted_at)
    item = replace(item, captured_at=captured_at.isoformat(timespec="seconds"), clock=None)
    if not item.block or not item.row:
        return replace(item, reason=NO_ROW)
    if item.label_farm and item.label_farm != farm.id:
        return replace(item, reason=OTHER_FARM)
    if row := farm.find(item.block, item.row):
        item = replace(_covering(item, row) if item.whole_row else item, row=row.name)
    elif item.whole_row:  # any other item goes, and the site is the judge of its row
        return replace(item, reason=UNKNOWN_ROW)
    return replace(item, state=State.READY, reason="", footage=None)


def _covering(item: Item, row: Row) -> Item:
    if too_short(row.plants, row.length_m, item.most_shown):
        advice = "Use --video-bushes for footage of part of a row."
        log.warning("%s is too short to be the whole row, so it gives ripeness only. %s", item.source, advice)
        return item
    return replace(item, bushes=row.plants) if row.plants else replace(item, metres=row.length_m)

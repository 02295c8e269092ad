"""What a person can do about items that wait for one."""

from dataclasses import replace
from datetime import datetime

from detection.edge.errors import EdgeError
from detection.edge.items import Item, State
from detection.edge.queue import Queue


def stuck_items(queue: Queue) -> list[Item]:
    """Those that no amount of syncing will send."""
    states = (State.NEW, State.FLAGGED, State.REJECTED, State.CONFLICT)
    return [item for state in states for item in queue.items(state) if item.reason]


def find_one(queue: Queue, prefix: str) -> Item:
    found = queue.find(prefix)
    if len(found) != 1:
        raise EdgeError(f"{len(found)} items have an id that starts with {prefix!r}. `status` lists the ids.")
    if found[0].state in (State.READY, State.PICTURE):
        raise EdgeError(f"{prefix} may have reached the site already. Sync, and then correct it there.")
    return found[0]


def corrected(item: Item, *, block: str | None, row: str | None, captured_at: datetime | None, keep_time: bool) -> Item:
    if item.state == State.CONFLICT:
        raise EdgeError(f"The site already holds a count for {item.id[:8]}. Correct it there, and `drop` this one.")
    if block or row:
        item = replace(item, block=block or item.block, row=row or item.row, label_farm="")
    if captured_at or keep_time:
        item = replace(item, captured_at=captured_at.isoformat() if captured_at else item.captured_at, clock=None)
    return replace(item, state=State.NEW, reason="")

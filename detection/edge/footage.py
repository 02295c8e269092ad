"""A counted recording as queue items: one for each row, and one for each stretch that has no row yet."""

import re
import uuid
from dataclasses import replace
from datetime import datetime, timedelta

from detection.edge.errors import EdgeError
from detection.edge.items import Item, State
from detection.edge.settling import NO_ROW
from detection.inference.recording import Mark, Recording, Stretch, counts_by_row, most_shown
from detection.media.labels import RowLabel


def parse_mark(text: str) -> Mark:
    """From `1:05=North/3`, or `2:40=` for a headland."""
    match = re.fullmatch(r"\s*((?:\d+:){0,2}\d+(?:\.\d+)?)\s*=\s*(?:(.+)/(.+))?", text)
    if not match:
        raise EdgeError(f"{text!r} is not a mark. Write TIME=BLOCK/ROW, as in 1:05=North/3, or TIME= for a headland.")
    seconds = sum(float(part) * 60**power for power, part in enumerate(reversed(match[1].split(":"))))
    return Mark(seconds, RowLabel(match[2].strip(), match[3].strip()) if match[2] else None)


def items_of(whole: Item, recording: Recording, stretches: list[Stretch]) -> list[Item]:
    """`whole` stands for the recording from its first second, and lends the items everything that they share."""
    items = []
    for label, counts in counts_by_row(stretches).items():
        part = _part(whole, [stretch for stretch in stretches if stretch.label == label])
        items.append(replace(part, counts=counts, block=label.block, row=label.row, label_farm=label.farm))
    for stretch in stretches:
        if stretch.label is None and any(stretch.counts.values()):
            footage = {"recording": recording.to_json(), "start": stretch.start, "end": stretch.end}
            items.append(replace(_part(whole, [stretch]), block=None, row=None, reason=NO_ROW, footage=footage))
    return items


def split_item(item: Item, marks: list[Mark]) -> list[Item]:
    if item.footage is None:
        raise EdgeError(f"{item.id[:8]} is not footage that waits for a row.")
    recording, start, end = Recording.from_json(item.footage["recording"]), item.footage["start"], item.footage["end"]
    if not all(int(start) <= mark.seconds < end for mark in marks):
        raise EdgeError(f"This footage runs from {_clock(start)} to {_clock(end)} of its recording. Mark within that.")
    marks = [Mark(start, None), *(Mark(max(start, mark.seconds), mark.label) for mark in marks), Mark(end, None)]
    stretches = [stretch for stretch in recording.split(marks) if start <= stretch.start < end]
    whole = replace(item, source=item.source.rpartition(" [")[0], captured_at=_later(item.captured_at, -start))
    return items_of(whole, recording, stretches)


def _part(whole: Item, stretches: list[Stretch]) -> Item:
    stretch = stretches[0]
    return replace(
        whole,
        id=str(uuid.uuid5(uuid.UUID(whole.id), f"{stretch.start:.3f}")),
        source=f"{whole.source} [{_clock(stretch.start)} to {_clock(stretch.end)}]",
        captured_at=_later(whole.captured_at, stretch.start),
        counts=stretch.counts,
        most_shown=most_shown(each.views for each in stretches),
        state=State.NEW,
        reason="",
        footage=None,
    )


def _later(time: str | None, seconds: float) -> str | None:
    return time and (datetime.fromisoformat(time) + timedelta(seconds=seconds)).isoformat()


def _clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"

"""What counts and picks have in common: a place, a time and an identity for each line."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from datetime import datetime, time, timedelta
from itertools import islice
from typing import TypeVar

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from webapp.farms.entries import LineIds, Outcome, foresee
from webapp.farms.models import Block, Entry, Farm, ImportBatch, Row
from webapp.farms.places import Places
from webapp.farms.validation import in_words
from webapp.reports.sheet.dates import When
from webapp.reports.sheet.problems import shown
from webapp.reports.sheet.reader import Sheet, Values

LINES_AT_ONCE = 10_000  # bounds the model instances in memory, and how long other writers wait
MADE_ID = "line-"  # how the ids of LineIds begin
ZONE_SLACK = timedelta(days=2)  # a time with an offset may fall on another of the farm's days

E = TypeVar("E", bound=Entry)


def place_of(places: Places, line: Values) -> tuple[Block, Row | None]:
    block = places.block(line["block"])
    return block, places.row(block, line["row"]) if line["row"] else None


def clock_of(line: Values) -> time | None:
    clock: time | None = line["date"].clock if line["time"] is None else line["time"]
    return clock


def moment_of(farm: Farm, line: Values) -> datetime | None:
    """In the farm's zone, or None if the line gives only a day."""
    clock = clock_of(line)
    if clock is None:
        return None
    return datetime.combine(line["date"].day, clock, clock.tzinfo or farm.zone).astimezone(farm.zone)


def load_entries(
    batch: ImportBatch,
    sheet: Sheet,
    stored: QuerySet[E],
    build: Callable[[Values], E],
    digest: Callable[[E], str],
    record: Callable[[Farm, list[E]], list[Outcome]],
) -> None:
    """With a batch that is not saved it only rehearses: the same tally and problems, and no write or lock."""
    built = _built(batch, sheet, stored, build)
    rehearsed: dict[str, str] = {}
    while chunk := list(islice(built, LINES_AT_ONCE)):
        entries = [entry for _number, entry in chunk]
        with transaction.atomic() if batch.pk else nullcontext():
            outcomes = record(batch.farm, entries) if batch.pk else foresee(batch.farm, entries, digest, rehearsed)
            batch.added += outcomes.count(Outcome.STORED)
            batch.skipped += outcomes.count(Outcome.DUPLICATE)
            if batch.pk:
                batch.save()
        for (number, entry), outcome in zip(chunk, outcomes, strict=True):
            if outcome is Outcome.CONFLICT:
                reason = _(
                    "The id “%(id)s” is already used for other values. To correct that line, first undo its import "
                    "or remove it. If this is a new line, give it another id or none."
                )
                sheet.problems.add(number, reason % {"id": shown(entry.external_id)})


def _built(
    batch: ImportBatch, sheet: Sheet, stored: QuerySet[E], build: Callable[[Values], E]
) -> Iterator[tuple[int, E]]:
    ids, unclaimed = LineIds(), _lines_already_here(sheet, stored)
    for number, line in sheet.lines():
        try:
            entry = build(line)
        except ValidationError as error:
            sheet.problems.add(number, in_words(error))
            continue
        entry.external_id = line["id"]
        # An exported line with a made id counts as a repeat, so that a twin typed below it is a second pick.
        if not line["id"] or line["id"].startswith(MADE_ID):
            made = ids.next(entry)
            unclaimed[entry.digest] -= 1
            if not line["id"] and unclaimed[entry.digest] >= 0:
                batch.skipped += 1
                continue
            entry.external_id = line["id"] or made
        entry.batch, entry.created_by = batch, batch.created_by
        yield number, entry


def _lines_already_here(sheet: Sheet, stored: QuerySet[E]) -> Counter[str]:
    """By content and not by id: those that came by way of another farm's export have ids made there."""
    days = [when.day for when in sheet.meanings["date"].values() if isinstance(when, When)]
    if not days:
        return Counter()
    nearby = stored.filter(day__range=(min(days) - ZONE_SLACK, max(days) + ZONE_SLACK))
    return Counter(nearby.filter(external_id__startswith=MADE_ID).values_list("digest", flat=True).iterator())

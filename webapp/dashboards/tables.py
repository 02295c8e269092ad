"""The site's remaining tables as CSV. docs/csv.md lists their columns."""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from django.db.models import Q

from webapp.agronomy.track_record import Tally, summarise
from webapp.dashboards.attention import concerns_of
from webapp.dashboards.selectors import blocks_with_latest
from webapp.farms.access import Ability
from webapp.farms.models import Block, Farm
from webapp.forecasts.models import IssuedForecast
from webapp.forecasts.selectors import current_forecasts
from webapp.forecasts.track_record import tallied
from webapp.forecasts.views.track_record import LEADS
from webapp.reports.exports.forecast import days, figures, ranged
from webapp.reports.exports.scope import Scope
from webapp.reports.writer import Line


class Table(NamedTuple):
    columns: Sequence[str]
    lines: Callable[[Farm, Scope], Iterator[Line]]
    ability: Ability = Ability.VIEW


def blocks(farm: Farm, scope: Scope) -> Iterator[Line]:
    forecasts = {each.block.pk: each.forecast for each in current_forecasts(farm)}
    for block, size, latest in blocks_with_latest(farm):
        if scope.block not in (None, block):
            continue
        share, said = latest.ripe_share if latest else None, forecasts.get(block.pk)
        pick = said.next_pick if said else None
        yield (
            *(block.name, block.cultivar, size.rows, size.plants, size.hectares and round(size.hectares, 4)),
            *((latest.day, latest.source) if latest else (None, None)),
            None if share is None else round(100 * share, 1),
            *((said.as_of, said.status.value, round(said.picked_kg, 1)) if said else (None, None, None)),
            *days(pick.day if pick else None),
            *figures(pick.kg if pick else None, said.season_kg if said else None),
        )


def _name(block: Block | None) -> str | None:
    return block.name if block else None


def attention(farm: Farm, scope: Scope) -> Iterator[Line]:
    """Worded at once: by the time a download streams, the reader's language and the farm's zone may be gone."""
    return iter(
        [
            (each.urgency.name.lower(), each.kind, _name(each.block), each.text, each.steps[0].action)
            for each in concerns_of(farm, current_forecasts(farm))
            if scope.block in (None, each.block)
        ]
    )


def notes(farm: Farm, scope: Scope) -> Iterator[Line]:
    found = farm.notes.filter(scope.days, Q(block=scope.block) if scope.block else Q())
    for note in found.select_related("block", "author").defer("block__geometry").reverse():
        yield note.day, _name(note.block), str(note.author or ""), note.text


def accuracy(farm: Farm, scope: Scope) -> Iterator[Line]:
    def amounts(tally: Tally | None, scale: int) -> Line:
        return (tally.count, round(scale * tally.error, 1), round(100 * tally.held, 1)) if tally else (0, None, None)

    issued = IssuedForecast.objects.filter(Q(block=scope.block) if scope.block else Q(), block__farm=farm)
    scored = tallied(issued.filter(as_of__range=(scope.since or dt.date.min, scope.until or dt.date.max)))
    by_block = defaultdict(list)
    for block_id, outcome in scored:
        by_block[block_id].append(outcome)
    groups = [
        *((_name(scope.block), lead.start, [each for _pk, each in scored if each.lead_days in lead]) for lead in LEADS),
        *((name, None, by_block[pk]) for pk, name in farm.blocks.values_list("pk", "name")),
    ]
    for name, lead_days, outcomes in groups:
        if outcomes:
            record = summarise(outcomes)
            yield name, lead_days, *amounts(record.day, 1), *amounts(record.kg, 100), *amounts(record.season, 100)


def _local(moment: dt.datetime | None, farm: Farm) -> dt.datetime | None:
    return moment and moment.astimezone(farm.zone).replace(microsecond=0)


def devices(farm: Farm, scope: Scope) -> Iterator[Line]:
    for device in farm.devices.all():
        state = "revoked" if device.revoked_at else "read_only" if device.read_only else "active"
        clock = None if device.clock_error_s is None else round(device.clock_error_s)
        contact = _local(device.last_contact_at, farm)
        yield device.name, "silent" if device.silent else state, contact, device.backlog, device.model, clock


def imports(farm: Farm, scope: Scope) -> Iterator[Line]:
    for batch in farm.imports.select_related("created_by").defer("replaced").reverse():
        day = batch.created_at.astimezone(farm.zone).date()
        if scope.overlaps(day, day):
            yield (
                *(_local(batch.created_at, farm), batch.file_name, batch.kind),
                *(str(batch.created_by or ""), batch.added, batch.changed, batch.skipped),
                _local(batch.undone_at, farm),
            )


TABLES = {
    "blocks": Table(
        [
            *("block", "cultivar", "rows", "plants", "area_ha", "last_survey", "source", "ripe_pct"),
            *("as_of", "status", "picked_kg", *ranged("next_pick", "next_pick_kg", "season_kg")),
        ],
        blocks,
    ),
    "attention": Table(["urgency", "kind", "block", "what", "next_step"], attention),
    "notes": Table(["date", "block", "author", "note"], notes),
    "accuracy": Table(
        [
            *("block", "lead_days_from", "date_forecasts", "date_error_days", "date_held_pct"),
            *(f"{name}_{part}" for name in ("kg", "season") for part in ("forecasts", "error_pct", "held_pct")),
        ],
        accuracy,
    ),
    "devices": Table(["name", "state", "last_contact", "backlog", "model", "clock_ahead_s"], devices, Ability.MANAGE),
    "imports": Table(
        ["imported_at", "file", "kind", "by", "added", "changed", "already_there", "undone_at"], imports, Ability.IMPORT
    ),
}

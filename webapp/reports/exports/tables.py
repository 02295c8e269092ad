"""The lines of each table, read from the database a few at a time."""

from collections.abc import Iterator
from datetime import datetime, time
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import QuerySet

from webapp.farms.models import Farm, WeatherDay
from webapp.reports.exports.scope import LINES_PER_FETCH, Scope, in_name_order
from webapp.reports.writer import Line
from webapp.surveys.models import RowDay

ROWS = ("block", "row", "plants", "cultivar", "length_m", "plant_spacing_m", "row_spacing_m", "habit")
COUNTS = (
    *("date", "block", "row", "source", "bushes", "immature", "semi_ripe", "ripe", "time", "model", "id"),
    *("flag", "camera", "metres", "latitude", "longitude"),
)
RIPENESS = (
    *("date", "block", "row", "source", "samples"),
    *("immature_per_bush", "semi_ripe_per_bush", "ripe_per_bush", "ripe_pct"),
)
PICKS = ("date", "block", "row", "kg", "berry_g", "pass", "time", "id")
WEATHER = ("date", "tmin_c", "tmax_c")


def rows(farm: Farm, scope: Scope) -> Iterator[Line]:
    blocks = farm.blocks.filter(pk=scope.block.pk) if scope.block else farm.blocks.all()
    if scope.row:
        blocks = farm.blocks.filter(pk=scope.row.block_id)
    found = blocks.order_by(in_name_order("sort_key"), "pk", in_name_order("rows__sort_key")).values_list(
        *("rows__pk", "name", "rows__name", "rows__plants", "rows__cultivar", "cultivar", "rows__length_m"),
        *("plant_spacing_m", "row_spacing_m", "habit"),
    )
    # A block without rows still gets a line, so that its picks have somewhere to go on import.
    for row_id, block, row, plants, own_cultivar, cultivar, *others in found.iterator(LINES_PER_FETCH):
        if scope.row is None or scope.row.pk == row_id:
            yield block, row, plants, own_cultivar or cultivar, *others


def counts(farm: Farm, scope: Scope) -> Iterator[Line]:
    fields = ["source", "bushes", "immature", "semi_ripe", "ripe", "captured_at", "time_known", "model", "external_id"]
    found = _by_day_and_place(farm.observations.filter(scope.surveys), *fields, *COUNTS[11:])
    zone = farm.zone
    for _place, visit in groupby(found, itemgetter(0, 1, 2)):
        # Times go out to the second, so finer differences must not decide the order.
        for line in sorted(visit, key=lambda line: (int(line[8].timestamp()), line[5:8], line[11])):
            yield *line[:8], _clock(line[8].astimezone(zone)) if line[9] else None, *line[10:]


def _clock(moment: datetime) -> time:
    """The time on the farm's clocks, with its offset only in the hour that happens twice."""
    clock = moment.time().replace(microsecond=0)
    if moment.replace(fold=0).utcoffset() == moment.replace(fold=1).utcoffset():
        return clock
    return time.fromisoformat(moment.isoformat(timespec="seconds").partition("T")[2])


def ripeness(farm: Farm, scope: Scope) -> Iterator[Line]:
    totals = RowDay.objects.filter(scope.surveys, block__farm=farm)
    found = _by_day_and_place(totals, *RIPENESS[3:8], "immature", "semi_ripe", "ripe")
    for _place, visit in groupby(found, itemgetter(0, 1, 2)):
        for line in sorted(visit, key=itemgetter(3)):
            per_bush = [None if value is None else round(value, 2) for value in line[5:8]]
            berries = sum(line[8:])
            yield *line[:5], *per_bush, round(100 * line[10] / berries, 2) if berries else None


def picks(farm: Farm, scope: Scope) -> Iterator[Line]:
    fields = ["kg", "berry_g", "pass_number", "time", "external_id"]
    found = _by_day_and_place(farm.picks.filter(scope.days, scope.places), *fields)
    for _place, visit in groupby(found, itemgetter(0, 1, 2)):
        yield from sorted(visit, key=lambda line: (line[6].isoformat("seconds") if line[6] else "", line[3], line[7]))


def weather(farm: Farm, scope: Scope) -> Iterator[Line]:
    days = farm.weather.filter(scope.days).exclude(source=WeatherDay.Source.OUTLOOK)
    return days.values_list("day", "tmin_c", "tmax_c").iterator(LINES_PER_FETCH)


def _by_day_and_place(things: QuerySet[Any], *fields: str) -> Iterator[Any]:
    order: list[Any] = [
        "day",
        in_name_order("block__sort_key"),
        "block_id",
        in_name_order("row__sort_key").asc(nulls_first=True),
    ]
    return things.order_by(*order).values_list("day", "block__name", "row__name", *fields).iterator(LINES_PER_FETCH)

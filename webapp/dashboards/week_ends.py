"""Each block's last survey of every week, found by one index look-up apiece however often it was surveyed."""

import datetime as dt
from collections.abc import Collection, Iterable

from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from webapp.dashboards.lens import Measure
from webapp.dashboards.week import monday_of
from webapp.farms.models import Block
from webapp.surveys.models import BlockDay

KNOWN: dict[str, str] = {Measure.RIPE: "immature + semi_ripe + ripe > 0", Measure.LOAD: "bushes IS NOT NULL"}


def week_ends(blocks: Collection[Block], source: str, measure: str, days: Iterable[dt.date]) -> QuerySet[BlockDay]:
    """The last that has the measure, in the weeks of `days`. A week is cut at a new month, which may start a season."""
    periods: dict[dt.date, dt.date] = {}
    for day in sorted(days):
        periods[max(monday_of(day), day.replace(day=1))] = day
    if not periods or not blocks:
        return BlockDay.objects.none()
    last = (
        f"SELECT id FROM {BlockDay._meta.db_table} WHERE block_id = block.id AND source = %s AND {KNOWN[measure]}"
        " AND day BETWEEN period.column1 AND period.column2 ORDER BY day DESC LIMIT 1"
    )
    each = (
        f"SELECT ({last}) FROM {Block._meta.db_table} block, (VALUES {', '.join(['(%s, %s)'] * len(periods))}) period"
        f" WHERE block.id IN ({', '.join(['%s'] * len(blocks))})"
    )
    ends = [day for period in periods.items() for day in period]
    return BlockDay.objects.filter(pk__in=RawSQL(each, [source, *ends, *(block.pk for block in blocks)]))

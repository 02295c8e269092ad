"""Row-day and block-day totals, always worked out afresh from the observations."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import Count, Q, Sum

from detection.berries import STAGES
from webapp.farms.layout import stamp
from webapp.surveys.models import BlockDay, Observation, RowDay

DAYS_PER_QUERY = 200
COVERED = Q(bushes__isnull=False)
SUMS = {
    "samples": Count("*"),
    "all_bushes": Sum("bushes", default=0),
    **{f"seen_{stage}": Sum(stage) for stage in STAGES},
    **{f"covered_{stage}": Sum(stage, filter=COVERED, default=0) for stage in STAGES},
}


def recompute(block_days: Iterable[tuple[int, dt.date]]) -> None:
    """Call it in the transaction that changed the observations, with the farm locked. It stamps the blocks."""
    days_of: dict[int, list[dt.date]] = defaultdict(list)
    for block_id, day in set(block_days):
        days_of[block_id].append(day)
    for block_id, days in days_of.items():
        for start in range(0, len(days), DAYS_PER_QUERY):
            _recompute_block(block_id, days[start : start + DAYS_PER_QUERY])
    stamp(days_of)


def _recompute_block(block_id: int, days: list[dt.date]) -> None:
    here = Q(block=block_id, day__in=days)
    lines = Observation.objects.filter(here, flag="").values("day", "source", "row").annotate(**SUMS)
    surveys: dict[tuple[dt.date, str], list[Any]] = defaultdict(list)
    for line in lines:
        surveys[line["day"], line["source"]].append(line)
    row_days, block_days = [], []
    for (day, source), rows in surveys.items():
        survey = {"block_id": block_id, "day": day, "source": source}
        row_days += [RowDay(**survey, row_id=row["row"], **_totals([row])) for row in rows]
        block_days.append(BlockDay(**survey, rows=sum(row["row"] is not None for row in rows), **_totals(rows)))
    RowDay.objects.filter(here).delete()
    BlockDay.objects.filter(here).delete()
    RowDay.objects.bulk_create(row_days)
    BlockDay.objects.bulk_create(block_days)


def _totals(lines: list[dict[str, Any]]) -> dict[str, Any]:
    sums = {name: sum(line[name] for line in lines) for name in SUMS}
    bushes = sums["all_bushes"] or None
    totals = {"samples": sums["samples"], "bushes": bushes}
    for stage in STAGES:
        totals[stage] = sums[f"seen_{stage}"]
        totals[f"{stage}_per_bush"] = sums[f"covered_{stage}"] / bushes if bushes else None
    return totals

"""Row-day and block-day totals, always worked out afresh from the observations.

The sums go from table to table in SQL. Through the ORM they took longer than the rest of a device's batch together.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable

from django.db import connection

from detection.berries import STAGES
from webapp.farms.layout import stamp
from webapp.surveys.models import BlockDay, Observation, RowDay

DAYS_PER_QUERY = 200
AS_JSON_LIST = "json_group_array" if connection.vendor == "sqlite" else "jsonb_agg"
SUMS = {
    "samples": "COUNT(*)",
    "bushes": "SUM(bushes)",
    "counted_by": f"{AS_JSON_LIST}(DISTINCT model)",
    **{stage: f"SUM({stage})" for stage in STAGES},
    **{f"{stage}_per_bush": f"SUM({stage}) FILTER (WHERE bushes IS NOT NULL) / SUM(bushes)" for stage in STAGES},
}
# What each table is grouped by, and what it holds.
TOTALS = {
    RowDay: ("block_id, day, source, row_id", SUMS),
    BlockDay: ("block_id, day, source", SUMS | {'"rows"': "COUNT(DISTINCT row_id)"}),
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
    here = f"block_id = %s AND day IN ({', '.join(['%s'] * len(days))})"
    with connection.cursor() as cursor:
        for model, (groups, sums) in TOTALS.items():
            table = model._meta.db_table
            cursor.execute(f"DELETE FROM {table} WHERE {here}", [block_id, *days])
            cursor.execute(
                f"INSERT INTO {table} ({groups}, {', '.join(sums)}) SELECT {groups}, {', '.join(sums.values())} "
                f"FROM {Observation._meta.db_table} WHERE {here} AND flag = '' GROUP BY {groups}",
                [block_id, *days],
            )

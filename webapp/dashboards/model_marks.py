"""Where a device or a video was counted by another model, a chart's lines must not run on as if the crop had moved."""

import datetime as dt
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from django.utils.translation import gettext as _

from webapp.dashboards.charts import MUTED, Chart
from webapp.surveys.models import Totals


def model_changes(surveys: Sequence[Totals]) -> list[dt.date]:
    """The days that were not counted by the same models as the survey before."""
    models = {survey.day: named for survey in surveys if (named := set(survey.counted_by) - {""})}
    return [day for before, day in pairwise(sorted(models)) if models[day] != models[before]]


def marked(chart: Chart, surveys: Sequence[Totals]) -> Chart:
    """`chart` has days along x, in order, and shows `surveys`, which are from one source."""
    changes = model_changes(surveys)
    if not changes:
        return chart
    style = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": MUTED, "width": 1, "dash": "dot"}}
    marks = [
        style | {"x0": day, "x1": day, "name": _("Another model"), "showlegend": day == changes[0]} for day in changes
    ]
    return replace(
        chart,
        traces=[_broken(trace, changes) for trace in chart.traces],
        layout=chart.layout | {"shapes": [*chart.layout.get("shapes", []), *marks]},
    )


def _broken(trace: dict[str, Any], changes: list[dt.date]) -> dict[str, Any]:
    days, values = list(trace["x"]), list(trace["y"])
    for day in changes:
        at = bisect_left(days, day)
        days.insert(at, day)
        values.insert(at, None)
    return trace | {"x": days, "y": values}

"""Each stage's share of the berries seen, survey by survey."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

from webapp.dashboards.charts import DAY_MS, Chart
from webapp.dashboards.stages import STAGE_STYLES
from webapp.surveys.models import Totals

FEW_DAYS = 7  # on a shorter axis Plotly would put ticks between the days


def stage_traces(surveys: Sequence[Totals]) -> list[dict[str, Any]]:
    """`surveys` are one source's totals in order of day. A survey that saw no berries has no shares."""
    seen = [survey for survey in surveys if survey.berries]
    return [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": str(style.label),
            "x": [survey.day for survey in seen],
            "y": [_share(survey, stage) for survey in seen],
            "line": {"color": style.colour, "dash": style.dash, "width": 2.5},
            "marker": {"symbol": style.symbol, "size": 11, "line": {"color": "#fff", "width": 1}},
            "cliponaxis": False,
        }
        for stage, style in STAGE_STYLES.items()
        if seen
    ]


def stage_chart(name: str, surveys: Sequence[Totals]) -> Chart:
    days: dict[str, Any] = {"type": "date", "tickformat": "%-d %b", "hoverformat": "%A %-d %B %Y"}
    if surveys and (surveys[-1].day - surveys[0].day).days < FEW_DAYS:
        margin = dt.timedelta(days=1)
        days |= {"dtick": DAY_MS, "range": [surveys[0].day - margin, surveys[-1].day + margin]}
    return Chart(
        name=f"{name} stages",
        traces=stage_traces(surveys),
        layout={
            "xaxis": days,
            "yaxis": {"range": [0, 102], "dtick": 25, "ticksuffix": "%", "hoverformat": ".0f"},
            "hovermode": "x unified",
        },
        columns=["date", "source", "samples", "berries", *(f"{stage}_pct" for stage in STAGE_STYLES)],
        lines=(
            [survey.day, survey.source, survey.samples, survey.berries, *(_share(survey, s) for s in STAGE_STYLES)]
            for survey in surveys
        ),
    )


def _share(survey: Totals, stage: str) -> float | None:
    return round(100 * getattr(survey, stage) / survey.berries, 1) if survey.berries else None

"""Rows by date in one block, or blocks by date on the whole farm. A place that was not surveyed stays blank."""

import datetime as dt
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from webapp.dashboards.charts import Chart, plain, short
from webapp.dashboards.lens import DECIMALS, Lens, Measure, figures, readings
from webapp.dashboards.week import WEEK, monday_of
from webapp.farms.models import Block, Farm
from webapp.farms.units import number_text
from webapp.forecasts.wording import day_text
from webapp.reports.writer import Line
from webapp.surveys.models import BlockDay, RowDay

# Each darkens steadily, so it reads in grey, and starts well short of white, so that zero is not taken for missing.
SCALES = {
    Measure.RIPE: ["#cfe3ae", "#e9a9c4", "#b866ad", "#6a47a8", "#252b7d"],
    Measure.LOAD: ["#f7dfa8", "#eeb46e", "#d6822f", "#a34f14", "#5c2a08"],
}
RIPE_STOPS = [0.0, 10.0, 25.0, 40.0, 60.0]  # per cent, fixed so that a colour means the same in every block
FIXED_KEY = {"y": 1, "itemclick": False, "itemdoubleclick": False}
MOST_DAYS = 24  # with more survey days than this, the columns are weeks
LINE_PX, MARGINS_PX, TALLEST_PX = 26, 100, 2400
NO_ROW = 0
COLUMNS = ["date", "block", "row", "source", "samples", "ripe_pct", "berries_per_bush"]


def heat_map(farm: Farm, blocks: Sequence[Block], lens: Lens) -> Chart:
    totals: QuerySet[Any]
    if lens.block:
        totals, kind = RowDay.objects.filter(block=lens.block, **lens.lookup), "row"
        names = dict(lens.block.rows.values_list("pk", "name")) | {NO_ROW: ""}
    else:
        totals, kind = BlockDay.objects.filter(block__in=blocks, **lens.lookup), "block"
        names = {block.pk: block.name for block in blocks}
    name, lines = f"{lens.block or farm} heat map", _lines(totals, kind, names, lens)
    known = figures(totals, kind, lens.measure)
    if not known:
        return Chart(name, [], COLUMNS, lines)

    days = sorted({day for _place, day, _value in known})
    weekly = len(days) > MOST_DAYS
    column_of = {day: monday_of(day) if weekly else day for day in days}
    # Of a week's surveys the last stands: a mean of one before and one after a pick describes no day at all.
    standing = {(place or NO_ROW, column_of[day]): value for place, day, value in known}
    cells = {cell: round(value, DECIMALS) for cell, value in standing.items()}
    columns = _mondays(days[0], days[-1]) if weekly else days
    sampled = {place for place, _column in cells}
    places = [place for place in names if place in sampled or not lens.block]
    labels = [names[place] or _("Not known") for place in places]
    suffix = "%" if lens.measure == Measure.RIPE else ""
    whens = _column_names(columns, weekly)
    step = round_number(max(*cells.values(), 4) / 4)
    stops = RIPE_STOPS if lens.measure == Measure.RIPE else [index * step for index in range(len(RIPE_STOPS))]
    scale = dict(zip(stops, SCALES[lens.measure], strict=True))
    trace = {
        "type": "heatmap",
        "z": [[cells.get((place, column)) for column in columns] for place in places],
        "text": [[f"{label} · {when}" for when in whens] for label in map(plain, labels)],
        "customdata": [[_link(farm, lens, place)] * len(columns) for place in places],
        "hovertemplate": f"%{{text}}<br>{lens.measure.label}: %{{z:,.0f}}{suffix}<extra></extra>",
        "hoverongaps": False,
        "texttemplate": "%{z:.0f}",
        "colorscale": [[stop / stops[-1], colour] for stop, colour in scale.items()],
        "zmin": 0,
        "zmax": stops[-1],
        "xgap": 2,
        "ygap": 2,
        "showscale": False,
    }
    layout = {
        "meta": {"columns": len(columns)},  # js/chart.js keeps as many dates and figures as the width allows
        "legend": FIXED_KEY,
        "height": min(MARGINS_PX + LINE_PX * len(places), TALLEST_PX),
        "xaxis": _axis([day_text(day, short=True) for day in columns])
        | {"range": [-0.5, len(columns) - 0.5], "title": {"text": _("Week beginning") if weekly else ""}},
        "yaxis": _axis([short(label) for label in labels])
        | {"range": [len(places) - 0.5, -0.5], "title": {"text": _("Row") if lens.block else ""}},
    }
    return Chart(name, [trace, *_key(scale, suffix)], COLUMNS, lines, layout)


def _lines(totals: QuerySet[Any], kind: str, names: Mapping[int, str], lens: Lens) -> Iterator[Line]:
    """Read only when the CSV is asked for."""
    order = {place: index for index, place in enumerate(names)}
    for place, day, *rest in sorted(readings(totals, kind), key=lambda each: (each.day, order[each.place or NO_ROW])):
        where = (lens.block.name, names[place or NO_ROW]) if lens.block else (names[place], None)
        yield [day, *where, lens.source.value, *rest]


def _mondays(first: dt.date, last: dt.date) -> list[dt.date]:
    """Of every week, so that one without a survey shows as a gap."""
    return [monday_of(first) + index * WEEK for index in range((last - monday_of(first)).days // 7 + 1)]


def round_number(least: float) -> float:
    power: float = 10 ** math.floor(math.log10(least))
    return next(power * digit for digit in (1, 2, 3, 5, 10) if power * digit >= least)


def _key(scale: dict[float, str], suffix: str) -> list[dict[str, Any]]:
    """In place of Plotly's colour bar, which writes style attributes that the content security policy refuses."""
    swatch = {"type": "scatter", "mode": "markers", "x": [None], "y": [None]}
    return [
        swatch | {"name": number_text(stop) + suffix, "marker": {"color": colour, "symbol": "square", "size": 14}}
        for stop, colour in scale.items()
    ]


def _column_names(columns: Sequence[dt.date], weekly: bool) -> list[str]:
    return [_("week of %(day)s") % {"day": day_text(day)} if weekly else day_text(day) for day in columns]


def _axis(labels: list[str]) -> dict[str, Any]:
    return {"tickvals": list(range(len(labels))), "ticktext": labels, "showgrid": False, "showline": False, "ticks": ""}


def _link(farm: Farm, lens: Lens, place: int) -> dict[str, str]:
    if not lens.block:
        return {"url": f"?{replace(lens, block=Block(pk=place)).query}"}
    if place == NO_ROW:
        return {}
    return {"url": reverse("dashboards:row", args=[farm.pk, place], query={"source": lens.source.value})}

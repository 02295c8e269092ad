"""The one way a chart reaches a page: a view builds a `Chart`, and js/chart.js draws the JSON that this sends.

Figures are plain dictionaries in Plotly's schema. Its Python classes would check them on every request, which takes
longer than the queries do, so the tests check them instead.
"""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.utils import dates, formats
from django.utils.text import Truncator
from django.utils.translation import get_language

from webapp.reports.writer import Line, csv_response

INK, MUTED, GRID, BRAND = "#191b33", "#52556b", "#e9e7df", "#343ca3"  # as in css/base.css
DAY_MS = 86_400_000  # Plotly's unit on a date axis

# Fixed ranges let a thumb scroll past a chart without zooming it.
AXIS = {
    "ticklabelstandoff": 6,
    "automargin": True,
    "fixedrange": True,
    "gridcolor": GRID,
    "linecolor": GRID,
    "zeroline": False,
}
LAYOUT = {
    "font": {"family": "Figtree, system-ui, sans-serif", "size": 13, "color": MUTED},
    "margin": {"l": 8, "r": 12, "t": 8, "b": 8},
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
    "colorway": [BRAND, "#c2681a", "#13807c", "#7a4aa8", "#6b6e80", "#9a8412"],
    "dragmode": False,
    "hoverlabel": {"bgcolor": "#fff", "bordercolor": GRID, "font": {"color": INK}, "namelength": -1},
    "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "font": {"color": INK}},
    "xaxis": AXIS | {"showgrid": False, "showline": True},
    "yaxis": AXIS,
}


@dataclass(frozen=True)
class Chart:
    name: str  # of the CSV file
    traces: list[dict[str, Any]]  # none: the page shows its empty state
    columns: Sequence[str]
    lines: Iterable[Line]
    layout: dict[str, Any] = field(default_factory=dict)


def plain(text: object) -> str:
    """Plotly reads links and other tags in every label, and fills in %{...} in templates. This keeps a name text."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{")


def short(name: str, letters: int = 18) -> str:
    """A name for an axis or a legend, where a long one would leave a phone no room for the chart."""
    return plain(Truncator(name).chars(letters))


def chart_response(request: HttpRequest, chart: Chart) -> HttpResponseBase:
    if request.GET.get("format") == "csv":
        return csv_response(request, chart.name, chart.columns, chart.lines)
    layout = chart.layout | {"template": {"layout": LAYOUT}}
    return JsonResponse({"data": chart.traces, "layout": layout, "config": _config()})


def _config() -> dict[str, Any]:
    sunday_first = [6, *range(6)]
    spelling = {
        "days": [dates.WEEKDAYS[day] for day in sunday_first],
        "shortDays": [dates.WEEKDAYS_ABBR[day] for day in sunday_first],
        "months": list(dates.MONTHS.values()),
        "shortMonths": [month.title() for month in dates.MONTHS_3.values()],
        "dayMonth": "%-d %b",
        "dayMonthYear": "%-d %b %Y",
        "decimal": formats.get_format("DECIMAL_SEPARATOR"),
        "thousands": formats.get_format("THOUSAND_SEPARATOR"),
    }
    return {
        "showSendToCloud": False,
        "displayModeBar": False,
        "showTips": False,
        "responsive": True,
        "locale": get_language(),
        "locales": {get_language(): {"format": spelling}},
    }

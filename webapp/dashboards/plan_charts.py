"""The crew's days, the packer's weeks and the farm's temperatures."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from webapp.agronomy.plan import FarmPlan
from webapp.agronomy.rules import Rates
from webapp.dashboards.charts import BRAND, DAY_MS, INK, MUTED, Chart, plain
from webapp.farms.models import WeatherDay
from webapp.farms.units import Unit
from webapp.forecasts.wording import day_text
from webapp.reports.exports.forecast import PACKER, figures, packer_lines, ranged

WARM, WITHIN_CAPACITY = "#c2681a", "#8c93dc"
CREW_DAYS = dt.timedelta(weeks=6)  # more would be too thin to read on a phone
DAYS = {"type": "date", "tickformat": "%-d %b", "hoverformat": "%A %-d %B"}
# Twelve, and past them a pattern, so that no two cultivars look alike.
CULTIVAR_COLOURS = (
    *(BRAND, WARM, "#13807c", "#d6528d", "#9a8412", "#7a4aa8"),
    *("#8c93dc", "#e8b27d", "#7cae3a", "#6b6e80", "#5bb8d4", "#7a2f2f"),
)
PATTERNS = ("", "/", ".", "x")


def crew_chart(plan: FarmPlan, rates: Rates) -> Chart:
    shown = [day for day in plan.days if day.pickers.p90 > 0]
    shown = [day for day in shown if day.day < shown[0].day + CREW_DAYS]
    crew = rates.crew_size
    groups = [
        (_("Pickers needed"), WITHIN_CAPACITY, "", [day for day in shown if crew is None or day.pickers.p50 <= crew]),
        (_("Over the crew"), WARM, "/", [day for day in shown if crew is not None and day.pickers.p50 > crew]),
    ]
    traces = [
        {
            "type": "bar",
            "name": name,
            "x": [day.day for day in days],
            "y": [round(day.pickers.p50, 1) for day in days],
            "width": 0.8 * DAY_MS,
            "error_y": {
                "array": [round(day.pickers.p90 - day.pickers.p50, 1) for day in days],
                "arrayminus": [round(day.pickers.p50 - day.pickers.p10, 1) for day in days],
                "color": MUTED,
                "thickness": 1,
                "width": 0,
            },
            "hovertext": [plain(", ".join(day.blocks)) for day in days],
            "marker": {"color": colour, "pattern": {"shape": pattern, "fillmode": "overlay", "size": 5}},
        }
        for name, colour, pattern, days in groups
        if days
    ]
    limit = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": crew, "y1": crew, "showlegend": True}
    shapes = [limit | {"name": _("Your crew"), "line": {"color": INK, "dash": "dash", "width": 1.5}}]
    return Chart(
        name="crew by day",
        traces=traces,
        layout={"xaxis": DAYS, "barmode": "overlay", "hovermode": "x unified", "shapes": shapes if crew else []},
        columns=["date", "blocks", *ranged("pickers", "machine_hours"), "over_capacity"],
        lines=(
            [day.day, ", ".join(day.blocks), *figures(day.pickers, day.machine_hours), day.over_capacity]
            for day in plan.days
        ),
    )


def packer_chart(plan: FarmPlan, unit: Unit) -> Chart:
    """Bars are means, since only means stack up to the week's total."""
    cultivars = sorted({name for week in plan.weeks for name in week.cultivars})
    traces: list[dict[str, Any]] = []
    for index, name in enumerate(cultivars):
        weeks = [week for week in plan.weeks if name in week.cultivars]
        round_of_colours, colour = divmod(index, len(CULTIVAR_COLOURS))
        pattern = {"shape": PATTERNS[round_of_colours % len(PATTERNS)], "fillmode": "overlay"}
        traces.append(
            {
                "type": "bar",
                "name": plain(name) or _("Not named"),
                "x": [week.monday for week in weeks],
                "y": [round(unit.from_metric(week.cultivars[name].mean_kg)) for week in weeks],
                "width": 5 * DAY_MS,
                "marker": {
                    "color": CULTIVAR_COLOURS[colour],
                    "pattern": pattern,
                    "line": {"color": "#fff", "width": 1},
                },
            }
        )
    mondays = [week.monday for week in plan.weeks]
    layout = {
        "barmode": "stack",
        "hovermode": "x unified",
        "showlegend": True,
        "legend": {"traceorder": "normal"},
        "height": 380,
        "xaxis": DAYS | {"tickvals": mondays, "ticktext": [day_text(monday, short=True) for monday in mondays]},
        "yaxis": {"tickformat": ",.0f", "ticksuffix": f" {unit.symbol}"},
    }
    return Chart("packer", traces, PACKER, packer_lines(plan), layout)


def weather_chart(days: Sequence[WeatherDay], unit: Unit) -> Chart:
    """Missing days are gaps in the lines."""
    traces: list[dict[str, Any]] = []
    for predicted in (False, True):
        known = {day.day: day for day in days if (day.source == WeatherDay.Source.OUTLOOK) == predicted}
        if not known:
            continue
        span = [min(known) + dt.timedelta(offset) for offset in range((max(known) - min(known)).days + 1)]
        names = (_("Highest, predicted"), _("Lowest, predicted")) if predicted else (_("Highest"), _("Lowest"))
        traces += [
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": name,
                "x": span,
                "y": [round(unit.from_metric(getattr(known[day], field)), 1) if day in known else None for day in span],
                "line": {"color": colour, "width": 2, "dash": "dot" if predicted else "solid"},
                "marker": {"size": 3},
            }
            for name, field, colour in zip(names, ("tmax_c", "tmin_c"), (WARM, BRAND), strict=True)
        ]
    return Chart(
        name="temperatures",
        traces=traces,
        layout={"xaxis": DAYS, "yaxis": {"ticksuffix": f" {unit.symbol}"}, "hovermode": "x unified"},
        columns=["date", "tmin_c", "tmax_c", "source"],
        lines=([day.day, day.tmin_c, day.tmax_c, day.source] for day in days),
    )

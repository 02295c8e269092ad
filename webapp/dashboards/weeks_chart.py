"""The farm's kilograms by week: those picked, and those to come with their range."""

import datetime as dt
from collections import defaultdict
from typing import Any

from django.db.models import Sum
from django.utils.translation import gettext as _

from webapp.dashboards.charts import BRAND, DAY_MS, INK, Chart
from webapp.dashboards.forecast_chart import COMING_FILL
from webapp.dashboards.week import WEEK, ThisWeek, monday_of
from webapp.farms.units import weight_unit
from webapp.forecasts import wording
from webapp.reports.exports.forecast import figures, ranged

WEEKS_BACK, WEEKS_DRAWN = 3, 12
HEIGHT_PX = 220


def weeks_chart(week: ThisWeek) -> Chart:
    farm, unit = week.farm, weight_unit(week.farm)
    picked: dict[dt.date, float] = defaultdict(float)
    recent = farm.picks.filter(day__gte=week.monday - WEEKS_BACK * WEEK).order_by()
    for day, kg in recent.values_list("day").annotate(total=Sum("kg")):
        picked[monday_of(day)] += kg
    planned = {each.monday: each for each in week.weeks}
    coming = {monday: each.total.kg for monday, each in planned.items() if each.total}
    mondays = sorted({*picked, *planned})
    drawn = [monday for monday in mondays if monday < mondays[0] + WEEKS_DRAWN * WEEK or len(picked) == 0]

    def bars(name: str, colour: str, kg: dict[dt.date, float], words: dict[dt.date, str]) -> dict[str, Any]:
        days = [monday for monday in drawn if monday in kg]
        return {
            "type": "bar",
            "name": name,
            "x": days,
            "y": [round(unit.from_metric(kg[monday]), 1) for monday in days],
            "hovertext": [f"{wording.span_text(day, day + dt.timedelta(6))}<br>{words[day]}" for day in days],
            "hoverinfo": "text",
            "width": 5 * DAY_MS,
            "marker": {"color": colour},
        }

    likely = _("About %(weight)s, likely %(range)s")
    done = bars(_("Picked"), BRAND, picked, {monday: unit.text(kg) for monday, kg in picked.items()})
    to_pick = bars(
        _("To pick"),
        COMING_FILL,
        {monday: kg.p50 for monday, kg in coming.items()},
        {
            monday: wording.estimate(kg, unit)
            if wording.has_only_a_ceiling(kg)
            else likely % {"weight": wording.about(kg.p50, farm), "range": wording.kg_span(kg, farm)}
            for monday, kg in coming.items()
        },
    )
    to_pick["error_y"] = {
        "array": [round(unit.from_metric(coming[monday].p90 - coming[monday].p50), 1) for monday in to_pick["x"]],
        "arrayminus": [round(unit.from_metric(coming[monday].p50 - coming[monday].p10), 1) for monday in to_pick["x"]],
        "color": INK,
        "thickness": 1.2,
        "width": 3,
    }
    weeks_apart = 1 + (drawn[-1] - drawn[0]).days // 28 if drawn else 1
    layout = {
        "height": HEIGHT_PX,
        "barmode": "stack",
        "showlegend": True,
        "legend": {"traceorder": "normal"},
        "xaxis": {"type": "date", "tickformat": "%-d %b", "tick0": week.monday, "dtick": weeks_apart * 7 * DAY_MS},
        "yaxis": {"tickformat": ",.0f", "ticksuffix": f" {unit.symbol}", "rangemode": "tozero", "nticks": 6},
    }
    lines = (
        [
            *(f"{monday:%G-W%V}", monday, round(picked[monday], 1) if monday in picked else None),
            *figures(coming.get(monday)),
            len(planned[monday].without_kg) if monday in planned else 0,
        ]
        for monday in mondays
    )
    columns = ["iso_week", "monday", "picked_kg", *ranged("to_pick_kg"), "blocks_without_kg"]
    return Chart(f"{farm} weeks", [trace for trace in (done, to_pick) if trace["x"]], columns, lines, layout)

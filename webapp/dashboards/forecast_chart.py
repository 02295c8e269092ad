"""A block's season in one picture: what surveys saw, the curve fitted to them, and the picks made and to come."""

import datetime as dt
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from webapp.agronomy.results import Forecast
from webapp.dashboards.charts import BRAND, DAY_MS, INK, MUTED, Chart
from webapp.dashboards.stages import STAGE_STYLES
from webapp.farms.units import Unit
from webapp.forecasts import wording
from webapp.reports.exports.forecast import figures, ranged
from webapp.reports.writer import Line

RANGE_FILL, WINDOW_FILL, COMING_FILL = "rgba(52,60,163,.15)", "rgba(194,104,26,.18)", "#c5caf3"
HALF_DAY = dt.timedelta(hours=12)
COLUMNS = ["date", "kind", "immature_pct", "semi_ripe_pct", *ranged("ripe_pct", "turned_pct", "kg")]

Trace = dict[str, Any]


def forecast_chart(name: str, forecast: Forecast | None, unit: Unit) -> Chart:
    if forecast is None:
        return Chart(f"{name} forecast", [], COLUMNS, [])
    weights = list(_weights(forecast, unit))
    layout = {
        "height": 460 if weights else 360,
        "hovermode": "x unified",
        "barmode": "overlay",
        "legend": {"font": {"size": 12}, "traceorder": "normal", "tracegroupgap": 0},
        "xaxis": {
            "type": "date",
            "tickformat": "%-d %b",
            "hoverformat": "%A %-d %B %Y",
            "anchor": "y2" if weights else "y",
        },
        "yaxis": {
            "domain": [0.34 if weights else 0, 1],
            "range": [0, 103],
            "dtick": 25,
            "ticksuffix": "%",
            "hoverformat": ".0f",
        },
        "yaxis2": {
            "domain": [0, 0.26],
            "rangemode": "tozero",
            "nticks": 4,
            "tickformat": ",.0f",
            "tickfont": {"size": 11},
            "ticksuffix": f" {unit.symbol}",
        },
        "shapes": list(_marks(forecast)),
    }
    traces = [*_curves(forecast), *_surveys(forecast), *weights]
    return Chart(f"{name} forecast", traces, COLUMNS, _lines(forecast), layout)


def _percent(share: float) -> float:
    return round(100 * share, 1)


def _curves(forecast: Forecast) -> Iterator[Trace]:
    curve = forecast.curve
    if not curve:
        return
    days = [point.day for point in curve]
    yield {
        "type": "scatter",
        "mode": "none",
        "name": _("Range"),
        "x": days + days[::-1],
        "y": [_percent(point.ripe.p90) for point in curve] + [_percent(point.ripe.p10) for point in curve[::-1]],
        "fill": "toself",
        "fillcolor": RANGE_FILL,
        "hoverinfo": "skip",
        "legendrank": 1001,
    }
    for stage, style in STAGE_STYLES.items():
        # Ahead of today only ripe fruit is drawn: three lines that all jump at every pick cannot be read.
        points = [point for point in curve if stage == "ripe" or point.day <= forecast.as_of]
        yield {
            "type": "scatter",
            "mode": "lines",
            "name": _("%(stage)s, fitted") % {"stage": style.label},
            "legendgroup": stage,
            "showlegend": not forecast.surveys,
            "x": [point.day for point in points],
            "y": [_percent(point.ripe.p50 if stage == "ripe" else getattr(point, stage)) for point in points],
            "line": {"color": style.colour, "dash": style.dash, "width": 2.5 if stage == "ripe" else 1.5},
        }
    yield {
        "type": "scatter",
        "mode": "lines",
        "name": _("Turned"),
        "x": days,
        "y": [_percent(point.turned.p50) for point in curve],
        "line": {"color": MUTED, "dash": "longdash", "width": 1.5},
        "legendrank": 1002,
    }


def _surveys(forecast: Forecast) -> Iterator[Trace]:
    for stage, style in STAGE_STYLES.items():
        if forecast.surveys:
            yield {
                "type": "scatter",
                "mode": "markers",
                "name": str(style.label),
                "legendgroup": stage,
                "x": [survey.day for survey in forecast.surveys],
                "y": [_percent(getattr(survey, stage)) for survey in forecast.surveys],
                "marker": {
                    "color": style.colour,
                    "symbol": style.symbol,
                    "size": 10,
                    "line": {"color": "#fff", "width": 1},
                },
                "cliponaxis": False,
            }


def _weights(forecast: Forecast, unit: Unit) -> Iterator[Trace]:
    bar = {"type": "bar", "yaxis": "y2", "width": 3 * DAY_MS, "showlegend": False}
    if forecast.passes:
        yield bar | {
            "name": _("Picked"),
            "x": [each.first_day for each in forecast.passes],
            "y": [unit.from_metric(each.kg) for each in forecast.passes],
            "marker": {"color": BRAND},
        }
    coming = [(pick.day.p50, pick.kg) for pick in forecast.picks if pick.kg]
    bases = [0.0] * len(coming)
    if rest := forecast.left_in_pass:
        coming.append((forecast.passes[-1].first_day, rest))
        bases.append(unit.from_metric(forecast.passes[-1].kg))
    if coming:
        yield bar | {
            "name": _("To pick"),
            "base": bases,
            "customdata": [wording.estimate(kg, unit) for _day, kg in coming],
            "hovertemplate": "%{customdata}",
            "x": [day for day, _kg in coming],
            "y": [unit.from_metric(kg.p50) for _day, kg in coming],
            "error_y": {
                "array": [round(unit.from_metric(kg.p90 - kg.p50)) for _day, kg in coming],
                "arrayminus": [round(unit.from_metric(kg.p50 - kg.p10)) for _day, kg in coming],
                "color": BRAND,
                "thickness": 1.5,
                "width": 3,
            },
            "marker": {"color": COMING_FILL},
        }


def _marks(forecast: Forecast) -> Iterator[dict[str, Any]]:
    upright = {"yref": "paper", "y0": 0, "y1": 1}
    if window := forecast.window:
        yield upright | {
            "type": "rect",
            "name": _("Window"),
            "x0": dt.datetime.combine(window.opens.p50, dt.time.min) - HALF_DAY,
            "x1": dt.datetime.combine(window.closes.p50, dt.time.min) + HALF_DAY,
            "fillcolor": WINDOW_FILL,
            "line": {"width": 0},
            "layer": "below",
            "showlegend": True,
            "legendrank": 1003,
        }
        today = {"x0": forecast.as_of, "x1": forecast.as_of}
        yield upright | today | {"type": "line", "line": {"color": INK, "width": 1}, "layer": "below"}


def _lines(forecast: Forecast) -> Iterator[Line]:
    for survey in forecast.surveys:
        shares = [_percent(share) for share in (survey.immature, survey.semi_ripe, survey.ripe)]
        yield survey.day, "survey", *shares[:2], None, shares[2], *[None] * 7
    for point in forecast.curve:
        ripe, turned = point.ripe, point.turned
        fitted = (point.immature, point.semi_ripe, ripe.p10, ripe.p50, ripe.p90, turned.p10, turned.p50, turned.p90)
        yield point.day, "fitted", *map(_percent, fitted), None, None, None
    for each in forecast.passes:
        yield each.first_day, "picked", *[None] * 9, round(each.kg, 1), None
    if rest := forecast.left_in_pass:
        yield forecast.passes[-1].first_day, "to_pick", *[None] * 8, *figures(rest)
    for pick in forecast.picks:
        yield pick.day.p50, "to_pick", *[None] * 8, *figures(pick.kg)

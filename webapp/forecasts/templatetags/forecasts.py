"""Forecasts in templates: `{% load forecasts %}`."""

import datetime as dt
import math
from collections.abc import Sequence
from typing import Any

from django import template
from django.urls import reverse
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from webapp.agronomy.results import DayRange, Forecast, Range, RowOutlook, Step, Window
from webapp.agronomy.rules import Method
from webapp.farms.models import Block, Farm
from webapp.farms.units import MISSING, number_text, weight_unit
from webapp.forecasts import steps, wording
from webapp.forecasts.evidence import rules_of
from webapp.forecasts.selectors import BlockForecast, block_forecast, standing_edits
from webapp.forecasts.surprises import surprise

register = template.Library()
register.filter("headline", wording.headline)
register.filter("estimate", wording.estimate)
register.filter("rounded", wording.rounded)


@register.filter
def about(kg: float | str | None, farm: Farm) -> str:
    """A template hands a filter "" for a variable that does not exist."""
    return wording.about(None if isinstance(kg, str) else kg, farm)


@register.filter
def kg_estimate(kg: Range | str | None, farm: Farm) -> str:
    return wording.estimate(kg, weight_unit(farm)) if isinstance(kg, Range) else MISSING


@register.filter
def kg_span(kg: Range | str | None, farm: Farm) -> str:
    """What goes beside `kg_estimate`. Nothing, where that says all there is to say."""
    return wording.kg_span(kg, farm) if isinstance(kg, Range) and not wording.has_only_a_ceiling(kg) else ""


@register.filter
def day(value: dt.date | None) -> str:
    return wording.day_text(value, short=True) if value else MISSING


@register.filter
def full_day(value: dt.date) -> str:
    return date_format(value, pgettext("date format", "j F Y"))


@register.filter
def people(pickers: float) -> str:
    return number_text(math.ceil(pickers))


@register.filter
def until(first: dt.date, last: dt.date) -> str:
    return wording.span_text(first, last, short=True)


@register.filter
def window_text(window: Window | None) -> str:
    return wording.window_text(window, short=True) if window else MISSING


@register.filter
def week_text(monday: dt.date) -> str:
    return until(monday, monday + dt.timedelta(6))


@register.filter
def method_text(method: str) -> str:
    return str(wording.METHODS[Method(method)])


@register.filter
def weight_symbol(farm: Farm) -> str:
    return weight_unit(farm).symbol


@register.filter
def signed(value: float, decimals: int = 0) -> str:
    text = number_text(abs(value), decimals)
    return text if text == "0" else f"{'+' if value > 0 else '−'}{text}"


@register.simple_tag
def status_badge(forecast: Forecast | None) -> str:
    if not forecast:
        return ""
    label, tone = wording.STATUSES[forecast.status]
    return format_html('<span class="badge {}">{}</span>', tone, label)


def _ranged(middle: str, likely: str) -> str:
    low, _dash, high = likely.partition("–")
    if likely in ("", middle) or (low == high and middle.startswith(low)):
        return format_html('<span class="ranged">{}</span>', middle)
    return format_html('<span class="ranged">{} <small>{}</small></span>', middle, likely)


@register.simple_tag
def kg_range(kg: Range | None, farm: Farm, unit: bool = True) -> str:
    if not kg:
        return MISSING
    return _ranged(wording.estimate(kg, weight_unit(farm), symbol=unit), kg_span(kg, farm))


@register.simple_tag
def count_range(count: Range | None) -> str:
    if not count:
        return MISSING
    likely = "" if wording.has_only_a_ceiling(count) else f"{wording.rounded(count.p10)}–{wording.rounded(count.p90)}"
    return _ranged(wording.estimate(count), likely)


@register.simple_tag
def day_range(days: DayRange | None) -> str:
    return _ranged(day(days.p50), until(days.p10, days.p90)) if days else MISSING


@register.simple_tag
def lead_range(days: Range | None) -> str:
    if not days:
        return MISSING
    return _ranged(
        signed(days.p50, 1), _("%(low)s to %(high)s") % {"low": signed(days.p10, 1), "high": signed(days.p90, 1)}
    )


@register.simple_tag
def share_range(share: Range | None) -> str:
    if not share:
        return MISSING
    low, middle, high = (number_text(100 * value) for value in (share.p10, share.p50, share.p90))
    return _ranged(f"{middle}%", f"{low}–{high}%")


@register.inclusion_tag("forecasts/refreshing.html", takes_context=True)
def refreshing(context: template.Context, forecasts: Sequence[BlockForecast]) -> dict[str, Any]:
    blocks = [each.block for each in forecasts if each.refreshing]
    failed = [each.block for each in forecasts if each.failed and not each.refreshing]
    farm_id = context["farm"].pk
    if len(forecasts) == 1:
        url = reverse("forecasts:block_progress", args=[farm_id, forecasts[0].block.pk])
    else:
        url = reverse("forecasts:progress", args=[farm_id])
    return {"waiting": len(blocks), "failed": failed, "url": url}


@register.simple_tag(takes_context=True)
def outlook(context: template.Context, block: Block) -> dict[str, Any]:
    """Everything that the block's page says about its forecast. It is read once, however many parts ask."""
    request = context["request"]
    if getattr(request, "outlook", {}).get("block") != block:
        current = block_forecast(block)
        forecast = current.forecast
        rule = wording.rule_text(rules_of(block), evergreen=block.habit == Block.Habit.EVERGREEN)
        request.outlook = {"block": block, "currents": [current], "forecast": forecast, "rule": rule}
        if forecast:
            request.outlook |= {
                "basis": wording.basis(forecast),
                "caution": wording.KG_CAUTIONS.get(forecast.kg_basis),
                "under_way": wording.pass_under_way(forecast, block.farm),
                "surprise": surprise(block, forecast.passes[-1]) if forecast.passes else "",
                "crop": wording.crop_in_sight(forecast, block.farm),
                "step": steps.next_step(block, forecast),
                "missing_day": steps.missing_day(forecast) if forecast.step is Step.EXPLAIN_MISSING else "",
                "edits": standing_edits(block, forecast),
                "rows": _in_row_order(forecast, block),
            }
    found: dict[str, Any] = request.outlook
    return found


def _in_row_order(forecast: Forecast, block: Block) -> list[tuple[int, RowOutlook]]:
    outlooks = {row.row: row for row in forecast.rows}
    return [(pk, outlooks[name]) for pk, name in block.rows.values_list("pk", "name") if name in outlooks]

"""Tags and filters that every template has without loading them."""

import datetime as dt
from typing import Any

from django import template
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from webapp.dashboards import navigation as menu
from webapp.dashboards.stages import STAGE_STYLES, StageStyle
from webapp.farms import units
from webapp.farms.models import Farm
from webapp.surveys.reasons import explain

register = template.Library()
register.filter("explain", explain)

# A template hands a filter "" for a variable that does not exist.
Amount = float | str | None


def _known(amount: Amount) -> float | None:
    return None if amount is None or amount == "" else float(amount)


@register.filter
def number(amount: Amount, decimals: int = 0) -> str:
    return units.number_text(_known(amount), decimals)


@register.filter
def percent(share: Amount) -> str:
    known = _known(share)
    if known is None:
        return units.MISSING
    return "<1%" if 0 < known <= 0.005 else f"{units.number_text(100 * known)}%"


@register.filter
def weight(kg: Amount, farm: Farm) -> str:
    return units.weight_unit(farm).text(_known(kg))


@register.filter
def area(hectares: Amount, farm: Farm) -> str:
    return units.area_unit(farm).text(_known(hectares))


@register.filter
def distance(metres: Amount, farm: Farm) -> str:
    return units.length_unit(farm).text(_known(metres))


@register.filter
def temperature(celsius: Amount, farm: Farm) -> str:
    return units.temperature_unit(farm).text(_known(celsius), 1)


@register.filter
def days_ago(day: dt.date, farm: Farm) -> str:
    days = (farm.today() - day).days
    if days <= 0:
        return _("today")
    return ngettext("%(days)d day ago", "%(days)d days ago", days) % {"days": days}


@register.simple_tag
def icon(name: str) -> str:
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("img/icons.svg"), name)


@register.simple_tag
def stages() -> dict[str, StageStyle]:
    return STAGE_STYLES


@register.simple_tag
def stage(name: str) -> str:
    return format_html('<span class="stage {}">{}</span>', name, STAGE_STYLES[name].label)


@register.simple_tag
def stage_bar(immature: Amount, semi_ripe: Amount, ripe: Amount) -> str:
    """The stages' shares as one bar, always in the order of ripening."""
    counts = dict(zip(STAGE_STYLES, (_known(count) or 0 for count in (immature, semi_ripe, ripe)), strict=True))
    total = sum(counts.values())
    if not total:
        return ""
    pieces, left = [], 0.0
    for name, count in counts.items():
        pieces.append((name, f"{100 * left / total:.1f}", f"{100 * count / total:.1f}"))
        left += count
    shares = {name: percent(count / total) for name, count in counts.items()}
    return format_html(
        '<svg class="stage-bar" role="img" aria-label="{}">{}</svg>',
        _("%(immature)s immature, %(semi_ripe)s semi-ripe, %(ripe)s ripe") % shares,
        format_html_join("", '<rect class="{}" x="{}%" y="-50%" width="{}%" height="200%"/>', pieces),
    )


@register.inclusion_tag("partials/chart.html")
def chart(url: str, *, title: str, note: str = "", empty: str = "") -> dict[str, str]:
    return {
        "url": url,
        "csv_url": f"{url}{'&' if '?' in url else '?'}format=csv",
        "plotly_url": reverse("dashboards:plotly"),
        "title": title,
        "note": note,
        "empty": empty,
    }


@register.simple_tag(takes_context=True)
def navigation(context: template.Context) -> dict[str, Any]:
    return menu.navigation(context["request"])

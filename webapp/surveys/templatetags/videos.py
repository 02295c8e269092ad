from typing import Any

from django import template

from webapp.farms.models import Farm
from webapp.surveys.videos import listing, timeline

register = template.Library()
register.filter("clock", timeline.clock)


@register.inclusion_tag("videos/unsettled.html")
def unsettled_videos(farm: Farm) -> dict[str, Any]:
    return {"farm": farm, "count": listing.unsettled(listing.videos_of(farm)).count()}


@register.filter
def per(amount: float, whole: float | None) -> float | None:
    return amount / whole if whole else None

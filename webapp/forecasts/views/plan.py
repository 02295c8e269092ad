"""The farm's weeks, for the manager and for the packer."""

import datetime as dt

from django.core.paginator import Paginator
from django.db.models import Sum
from django.http import HttpResponse
from django.shortcuts import render

from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.models import Farm
from webapp.forecasts.plans import plan_of, rates_of
from webapp.forecasts.selectors import BlockForecast, coming_picks, current_forecasts
from webapp.forecasts.staleness import stale_blocks
from webapp.forecasts.wording import KG_CAUTIONS

WEEKS_PER_PAGE = 8  # as many as a sheet of paper holds side by side
NEXT_PICKS = 12
# The most blocks that fit one printed page at each size of type. The smallest, "dense", holds 50.
PRINT_SIZES = {"roomy": 12, "tight": 24}


def _as_of(farm: Farm, forecasts: list[BlockForecast]) -> dt.date:
    """The oldest forecast's day, so that a sheet printed while the worker is down does not pass for today's."""
    return min((each.forecast.as_of for each in forecasts if each.forecast), default=farm.today())


@farm_view(Ability.VIEW)
def plan(request: FarmRequest, farm: Farm) -> HttpResponse:
    forecasts = current_forecasts(farm)
    plan = plan_of(farm, forecasts)
    page = Paginator(plan.weeks, WEEKS_PER_PAGE).get_page(request.GET.get("page"))
    weeks = list(page)
    lines = []
    for each in forecasts:
        cells = [(week.blocks.get(each.block.name), each.block.name in week.without_kg) for week in weeks]
        if each.forecast and any(volume or due for volume, due in cells):
            lines.append((each.block, KG_CAUTIONS.get(each.forecast.kg_basis), cells))
    today = farm.today()
    picked = farm.picks.filter(day__gte=today - dt.timedelta(today.weekday())).aggregate(kg=Sum("kg"))
    context = {
        "farm": farm,
        "forecasts": forecasts,
        "plan": plan,
        "rates": rates_of(farm),
        "page": page,
        "weeks": weeks,
        "lines": lines,
        "print_size": next((size for size, most in PRINT_SIZES.items() if len(lines) <= most), "dense"),
        "as_of": _as_of(farm, forecasts),
        "picked_this_week": picked["kg"],
        "busiest": max(plan.days, key=lambda day: day.pickers.p50, default=None),
        "next_picks": coming_picks(forecasts)[:NEXT_PICKS],
        "undated": [each for each in forecasts if each.undated],
        "spans": farm.blocked_days.filter(last__gte=today).select_related("block"),
    }
    return render(request, "forecasts/plan.html", context)


@farm_view(Ability.VIEW)
def packer(request: FarmRequest, farm: Farm) -> HttpResponse:
    forecasts = current_forecasts(farm)
    context = {
        "farm": farm,
        "forecasts": forecasts,
        "as_of": _as_of(farm, forecasts),
        "plan": plan_of(farm, forecasts),
        "rates": rates_of(farm),
        "rough": [
            (each.block, KG_CAUTIONS[each.forecast.kg_basis])
            for each in forecasts
            if each.forecast and each.forecast.picks and each.forecast.kg_basis in KG_CAUTIONS
        ],
        "undated": [each for each in forecasts if each.undated],
    }
    return render(request, "forecasts/packer.html", context)


@farm_view(Ability.VIEW)
def progress(request: FarmRequest, farm: Farm, block_id: int | None = None) -> HttpResponse:
    """The fragment that a page polls while it says that forecasts are being updated."""
    stale = stale_blocks().filter(farm=farm)
    waiting = (stale.filter(pk=block_id) if block_id else stale).count()
    return render(request, "forecasts/progress.html", {"waiting": waiting})

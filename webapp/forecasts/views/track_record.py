"""How far to trust the forecasts, judged by this farm's own picks."""

import datetime as dt
from collections import defaultdict

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _

from webapp.agronomy.track_record import summarise
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.models import Farm
from webapp.forecasts.models import IssuedForecast
from webapp.forecasts.track_record import opened, tallied

ISSUED_PER_PAGE = 40
PERIOD = dt.timedelta(days=365)
LEADS = {
    range(7): _("Under a week"),
    range(7, 14): _("One to two weeks"),
    range(14, 1000): _("Two weeks or more"),
}


@farm_view(Ability.VIEW)
def farm_record(request: FarmRequest, farm: Farm) -> HttpResponse:
    issued = IssuedForecast.objects.filter(block__farm=farm)
    all_time = request.GET.get("period") == "all"
    scored = tallied(issued if all_time else issued.filter(as_of__gte=farm.today() - PERIOD))
    outcomes = [outcome for _block, outcome in scored]
    by_block = defaultdict(list)
    for block_id, outcome in scored:
        by_block[block_id].append(outcome)
    by_lead = {label: [each for each in outcomes if each.lead_days in days] for days, label in LEADS.items()}
    context = {
        "farm": farm,
        "all_time": all_time,
        "since": None if all_time else farm.today() - PERIOD,
        "record": summarise(outcomes) if outcomes else None,
        "leads": [(label, summarise(some)) for label, some in by_lead.items() if some],
        "blocks": [(block, summarise(by_block[block.pk])) for block in farm.blocks.defer("geometry")],
    }
    return render(request, "forecasts/track_record.html", context)


@farm_view(Ability.VIEW)
def block_record(request: FarmRequest, farm: Farm, block_id: int) -> HttpResponse:
    block = get_object_or_404(farm.blocks, pk=block_id)
    outcomes = [outcome for _block, outcome in tallied(block.issued_forecasts.all())]
    page = Paginator(block.issued_forecasts.reverse(), ISSUED_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "farm": farm,
        "farm_block": block,
        "record": summarise(outcomes) if outcomes else None,
        "page": page,
        "issued": list(opened(page)),
    }
    return render(request, "forecasts/block_record.html", context)

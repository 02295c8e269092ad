"""A person's farms, and each farm's front page."""

from typing import cast

from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from webapp.accounts.models import User
from webapp.dashboards.attention import concerns_of
from webapp.dashboards.charts import chart_response
from webapp.dashboards.overview import standings
from webapp.dashboards.selectors import blocks_with_latest
from webapp.dashboards.tables import TABLES
from webapp.dashboards.timeline import Timeline
from webapp.dashboards.week import ThisWeek
from webapp.dashboards.weeks_chart import weeks_chart
from webapp.farms.access import Ability, FarmRequest, farm_view, farms_of
from webapp.farms.models import Farm
from webapp.farms.views.farms import may_add_farms
from webapp.reports.forms import ScopeForm
from webapp.reports.writer import csv_response
from webapp.surveys import galleries, jobs
from webapp.surveys.models import BlockDay

FARMS_PER_PAGE = 25


def home(request: HttpRequest) -> HttpResponse:
    farm_ids = list(farms_of(request.user).values_list("pk", flat=True)[:2])
    return redirect("dashboards:farm", farm_ids[0]) if len(farm_ids) == 1 else redirect("dashboards:farms")


def farms(request: HttpRequest) -> HttpResponseBase:
    user = cast(User, request.user)
    found = standings(user)
    if request.GET.get("format") == "csv":
        lines = [
            (each.membership.farm.name, each.membership.farm.simulated, *line)
            for each in found
            for line in [(one.urgency.name.lower(), one.kind, one.text) for one in each.concerns] or [("", "", "")]
        ]
        return csv_response(request, "farms", ["farm", "simulated", "urgency", "kind", "what"], lines)
    page = Paginator(found, FARMS_PER_PAGE).get_page(request.GET.get("page"))
    real = [each.membership.farm for each in found if not each.membership.farm.simulated]
    context = {
        "page": page,
        "may_add": may_add_farms(user),
        "at_work": BlockDay.objects.filter(block__farm__in=real).exists(),
    }
    return render(request, "dashboards/farms.html", context)


@farm_view(Ability.VIEW)
def farm(request: FarmRequest, farm: Farm) -> HttpResponse:
    week = ThisWeek(farm)
    timeline = Timeline(week)
    context = {
        "farm": farm,
        "week": week,
        "timeline": timeline,
        "concerns": concerns_of(farm, week.forecasts),
        # Until a pick has a date, ripeness is all there is to show.
        "blocks": [] if timeline.lanes else blocks_with_latest(farm),
        "progress": jobs.progress(farm),
        "photos": galleries.newest(farm.photos.all()),
    }
    return render(request, "dashboards/farm.html", context)


@farm_view(Ability.VIEW)
def weeks(request: FarmRequest, farm: Farm) -> HttpResponseBase:
    return chart_response(request, weeks_chart(ThisWeek(farm)))


@farm_view(Ability.VIEW)
def table(request: FarmRequest, farm: Farm, kind: str) -> HttpResponseBase:
    if kind not in TABLES:
        raise Http404
    columns, lines, ability = TABLES[kind]
    if ability not in request.abilities:
        raise PermissionDenied
    form = ScopeForm(farm, request.GET)
    if not form.is_valid():
        return redirect(reverse("reports:exports", args=[farm.pk], query=request.GET))  # which shows the fault
    scope = form.scope()
    name = " ".join(str(part) for part in (farm, scope.block, kind, farm.today()) if part)
    return csv_response(request, name, columns, lines(farm, scope))

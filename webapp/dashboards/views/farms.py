"""A person's farms, and each farm's front page."""

from typing import cast

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from webapp.accounts.models import User
from webapp.dashboards.selectors import blocks_with_latest
from webapp.farms.access import Ability, FarmRequest, farm_view, farms_of
from webapp.farms.models import Farm
from webapp.farms.views.farms import may_add_farms
from webapp.surveys import galleries, jobs


def home(request: HttpRequest) -> HttpResponse:
    farm_ids = list(farms_of(request.user).values_list("pk", flat=True)[:2])
    return redirect("dashboards:farm", farm_ids[0]) if len(farm_ids) == 1 else redirect("dashboards:farms")


def farms(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    memberships = user.memberships.select_related("farm").annotate(blocks=Count("farm__blocks"))
    context = {"memberships": memberships.order_by("farm__sort_key"), "may_add": may_add_farms(user)}
    return render(request, "dashboards/farms.html", context)


@farm_view(Ability.VIEW)
def farm(request: FarmRequest, farm: Farm) -> HttpResponse:
    context = {
        "farm": farm,
        "blocks": blocks_with_latest(farm),
        "progress": jobs.progress(farm),
        "troubles": galleries.troubles(farm.photos.all()),
        "photos": galleries.newest(farm.photos.all()),
    }
    return render(request, "dashboards/farm.html", context)

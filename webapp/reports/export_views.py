from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import render

from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.models import Farm
from webapp.reports.exports import EXPORTS
from webapp.reports.forms import ScopeForm
from webapp.reports.writer import csv_response


@farm_view(Ability.VIEW)
def exports(request: FarmRequest, farm: Farm) -> HttpResponse:
    return _page(request, farm, ScopeForm(farm, request.GET))


@farm_view(Ability.VIEW)
def download(request: FarmRequest, farm: Farm, kind: str) -> HttpResponseBase:
    if kind not in EXPORTS:
        raise Http404
    form = ScopeForm(farm, request.GET)
    if not form.is_valid():
        return _page(request, farm, form)
    export, scope = EXPORTS[kind], form.scope()
    name = " ".join(str(part) for part in (farm, scope.block, kind, scope.until or farm.today()) if part)
    return csv_response(request, name, export.columns, export.lines(farm, scope))


def _page(request: FarmRequest, farm: Farm, form: ScopeForm) -> HttpResponse:
    context = {"farm": farm, "form": form, "exports": EXPORTS}
    return render(request, "reports/exports.html", context, status=400 if form.errors else 200)

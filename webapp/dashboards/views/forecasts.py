"""Charts and downloads for the pages of the forecasts app."""

from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404

from webapp.dashboards import plan_charts
from webapp.dashboards.charts import chart_response
from webapp.dashboards.forecast_chart import forecast_chart
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.models import Farm
from webapp.farms.units import temperature_unit, weight_unit
from webapp.forecasts.plans import plan_of, rates_of
from webapp.forecasts.selectors import block_forecast, current_forecasts
from webapp.reports.exports.plan_tables import PLAN_TABLES
from webapp.reports.forms import ScopeForm
from webapp.reports.writer import csv_response

WEATHER_DAYS = 180


@farm_view(Ability.VIEW)
def block_chart(request: FarmRequest, farm: Farm, block_id: int) -> HttpResponseBase:
    block = get_object_or_404(farm.blocks, pk=block_id)
    return chart_response(request, forecast_chart(block.name, block_forecast(block).forecast, weight_unit(farm)))


@farm_view(Ability.VIEW)
def crew(request: FarmRequest, farm: Farm) -> HttpResponseBase:
    return chart_response(request, plan_charts.crew_chart(plan_of(farm, current_forecasts(farm)), rates_of(farm)))


@farm_view(Ability.VIEW)
def packer(request: FarmRequest, farm: Farm) -> HttpResponseBase:
    return chart_response(request, plan_charts.packer_chart(plan_of(farm, current_forecasts(farm)), weight_unit(farm)))


@farm_view(Ability.VIEW)
def weather(request: FarmRequest, farm: Farm) -> HttpResponseBase:
    days = list(farm.weather.reverse()[:WEATHER_DAYS])[::-1]
    return chart_response(request, plan_charts.weather_chart(days, temperature_unit(farm)))


@farm_view(Ability.VIEW)
def table(request: FarmRequest, farm: Farm, kind: str) -> HttpResponseBase:
    form = ScopeForm(farm, request.GET)
    if kind not in PLAN_TABLES or not form.is_valid():
        raise Http404
    (columns, lines), scope = PLAN_TABLES[kind], form.scope()
    name = " ".join(str(part) for part in (farm, scope.block, kind, farm.today()) if part)
    return csv_response(request, name, columns, lines(farm, scope))

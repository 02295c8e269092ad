"""The farm's plan. Summing fifty blocks draw by draw is too slow for every page, so the worker keeps the sum."""

import datetime as dt
from collections.abc import Iterable, Sequence

from pydantic import TypeAdapter

from webapp.agronomy.plan import FarmPlan, PlannedBlock, farm_plan
from webapp.agronomy.results import Forecast
from webapp.agronomy.rules import Rates
from webapp.farms.entries import digest_of
from webapp.farms.models import Block, Farm
from webapp.farms.names import name_key
from webapp.forecasts import stored
from webapp.forecasts.evidence import days_blocked
from webapp.forecasts.models import FarmOutlook, WorkRates
from webapp.forecasts.selectors import BlockForecast, current_forecasts

PLAN, RATES = TypeAdapter(FarmPlan), TypeAdapter(Rates)


def rates_of(farm: Farm) -> Rates:
    own = WorkRates.objects.filter(farm=farm).first()
    return RATES.validate_python(own.changes if own else {})


def plan_of(farm: Farm, forecasts: Sequence[BlockForecast]) -> FarmPlan:
    """`forecasts` are the farm's current ones. While they are newer than the kept sum, it is summed afresh."""
    rates = rates_of(farm)
    if kept := FarmOutlook.objects.filter(farm=farm, plan_key=_key(forecasts, rates)).first():
        return PLAN.validate_python(kept.plan)
    return _sum(farm, current_forecasts(farm, "draws"), rates)


def keep_plan(farm: Farm) -> None:
    forecasts, rates = current_forecasts(farm, "draws"), rates_of(farm)
    plan = PLAN.dump_python(_sum(farm, forecasts, rates), mode="json")
    FarmOutlook.objects.update_or_create(farm=farm, defaults={"plan": plan, "plan_key": _key(forecasts, rates)})


def sum_plan(farm: Farm, forecasts: Iterable[tuple[Block, Forecast | None]], rates: Rates, as_of: dt.date) -> FarmPlan:
    blocked = list(farm.blocked_days.filter(made_on__lte=as_of, last__gte=as_of))
    spellings: dict[str, str] = {}  # "Duke" and "duke" are one cultivar to the packer
    planned = [
        PlannedBlock(
            block.name,
            spellings.setdefault(name_key(block.cultivar), block.cultivar),
            forecast,
            days_blocked(blocked, block),
        )
        for block, forecast in forecasts
        if forecast
    ]
    return farm_plan(planned, rates)


def _sum(farm: Farm, forecasts: Sequence[BlockForecast], rates: Rates) -> FarmPlan:
    return sum_plan(farm, ((each.block, each.forecast) for each in forecasts), rates, farm.today())


def _key(forecasts: Sequence[BlockForecast], rates: Rates) -> str:
    blocks = [each.block for each in forecasts if each.forecast]
    versions = (f"{block.name}|{block.cultivar}|{block.current_forecast.made_at}" for block in blocks)
    return digest_of(stored.FORMAT, repr(rates), *versions)

"""The two tables that other programs read: a line per block, and the packer's weeks. Neither needs a worker."""

from collections.abc import Iterator
from datetime import date

from webapp.agronomy.plan import FarmPlan
from webapp.agronomy.results import DayRange, Range
from webapp.farms.models import Farm
from webapp.forecasts.cultivars import forecasts_on
from webapp.forecasts.plans import rates_of, sum_plan
from webapp.reports.exports.scope import Scope
from webapp.reports.writer import Line


def ranged(*names: str) -> list[str]:
    return [f"{name}_{level}" for name in names for level in ("p10", "p50", "p90")]


def figures(*ranges: Range | None, decimals: int = 1) -> list[float | None]:
    return [
        figure
        for each in ranges
        for figure in ([round(value, decimals) for value in (each.p10, each.p50, each.p90)] if each else [None] * 3)
    ]


def days(*ranges: DayRange | None) -> list[date | None]:
    return [day for each in ranges for day in ((each.p10, each.p50, each.p90) if each else (None, None, None))]


FORECAST = (
    *("block", "as_of", "status", *ranged("next_pick", "next_pick_kg", "season_kg")),
    *("window_opens", "window_closes", "method", "picked_kg", "date_basis", "kg_basis", "last_survey", "next_step"),
)
PACKER = ("iso_week", "monday", "cultivar", *ranged("kg", "fresh_kg", "process_kg"), "kg_mean")


def forecast(farm: Farm, scope: Scope) -> Iterator[Line]:
    as_of = scope.until or farm.today()
    for block, said in forecasts_on(farm, as_of, scope.block):
        if said is None:
            yield block.name, as_of, "failed", *[None] * (len(FORECAST) - 3)
            continue
        pick = said.next_pick
        yield (
            *(block.name, as_of, said.status.value),
            *days(pick.day if pick else None),
            *figures(pick.kg if pick else None, said.season_kg),
            *((pick.window.opens.p50, pick.window.closes.p50, pick.method.value) if pick else (None, None, None)),
            *(round(said.picked_kg, 1), said.date_basis.value, said.kg_basis.value, said.last_survey, said.step.value),
        )


def packer(farm: Farm, scope: Scope) -> Iterator[Line]:
    as_of = scope.until or farm.today()
    yield from packer_lines(sum_plan(farm, forecasts_on(farm, as_of, scope.block), rates_of(farm), as_of))


def packer_lines(plan: FarmPlan) -> Iterator[Line]:
    for week in plan.weeks:
        for cultivar, volume in week.cultivars.items():
            weights = figures(volume.kg, volume.fresh_kg, volume.process_kg)
            yield week.iso, week.monday, cultivar, *weights, round(volume.mean_kg, 1)

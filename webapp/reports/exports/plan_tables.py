"""The tables of the plan, block and track record pages, as they stand there."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta

from django.db.models import Q

from webapp.agronomy.plan import Volume
from webapp.agronomy.track_record import KgCheck
from webapp.farms.models import Farm
from webapp.forecasts.models import IssuedForecast, Loss, SamplePick
from webapp.forecasts.plans import plan_of
from webapp.forecasts.selectors import block_forecast, coming_picks, current_forecasts
from webapp.forecasts.track_record import opened
from webapp.reports.exports.forecast import days, figures, ranged
from webapp.reports.exports.scope import LINES_PER_FETCH, Scope
from webapp.reports.writer import Line


def weeks(farm: Farm, scope: Scope) -> Iterator[Line]:
    """Each week's blocks, then its total on a line without a block."""

    def amounts(volume: Volume | None) -> list[float | None]:
        if volume is None:
            return figures(None, None, None, None)
        return figures(volume.kg, volume.picker_days, volume.machine_hours, volume.crates)

    for week in plan_of(farm, current_forecasts(farm)).weeks:
        if not scope.overlaps(week.monday, week.monday + timedelta(6)):
            continue
        for name in sorted({*week.blocks, *week.without_kg}):
            if not scope.block or scope.block.name == name:
                yield week.iso, week.monday, name, *amounts(week.blocks.get(name))
        if not scope.block:
            yield week.iso, week.monday, None, *amounts(week.total)


def coming(farm: Farm, scope: Scope) -> Iterator[Line]:
    forecasts = [block_forecast(scope.block)] if scope.block else current_forecasts(farm)
    for each in forecasts:
        said = each.forecast
        if said and (rest := said.left_in_pass) and scope.overlaps(said.as_of, said.as_of):
            yield each.block.name, said.passes[-1].number, None, *days(None, None, None), *figures(rest), False
    for block, pick in coming_picks(forecasts):
        window = days(pick.window.opens, pick.window.best, pick.window.closes)
        if scope.overlaps(pick.window.opens.p50, pick.window.closes.p50):
            yield block.name, pick.number, pick.method.value, *window, *figures(pick.kg), pick.moved


def row_outlook(farm: Farm, scope: Scope) -> Iterator[Line]:
    for each in [block_forecast(scope.block)] if scope.block else current_forecasts(farm, "detail"):
        for row in each.forecast.rows if each.forecast else ():
            yield each.block.name, row.row, row.samples, *figures(row.days_ahead, row.load, decimals=2)


def track_record(farm: Farm, scope: Scope) -> Iterator[Line]:
    def picked(check: KgCheck | None) -> tuple[float | None, bool | None]:
        return (round(check.actual, 1), check.held) if check else (None, None)

    found = IssuedForecast.objects.filter(_in_block(scope), block__farm=farm).select_related("block")
    found = found.filter(as_of__range=(scope.since or date.min, scope.until or date.max))
    for issued, said, outcome in opened(found.defer("block__geometry").iterator(LINES_PER_FETCH // 10)):
        pick = said.next_pick
        yield (
            *(issued.block.name, issued.as_of, issued.issued_at.replace(microsecond=0), said.status.value),
            *days(pick.day if pick else None),
            *figures(pick.kg if pick else None, said.season_kg),
            *((outcome.day.actual, outcome.day.held) if outcome and outcome.day else (None, None)),
            *picked(outcome.kg if outcome else None),
            *picked(outcome.season if outcome else None),
            issued.tallied,
        )


def losses(farm: Farm, scope: Scope) -> Iterator[Line]:
    found = Loss.objects.filter(_in_block(scope), scope.days, block__farm=farm).order_by("day", "pk")
    for day, block, cause, share, ripe_only in found.values_list("day", "block__name", "cause", "share", "ripe_only"):
        yield day, block, cause, round(100 * share, 2), ripe_only


def samples(farm: Farm, scope: Scope) -> Iterator[Line]:
    found = SamplePick.objects.filter(scope.places, scope.days, block__farm=farm).order_by("day", "pk")
    return iter(found.values_list("day", "block__name", "row__name", "bushes", "kg", "berry_g"))


def _in_block(scope: Scope) -> Q:
    return Q(block=scope.block) if scope.block else Q()


PLAN_TABLES: dict[str, tuple[Sequence[str], Callable[[Farm, Scope], Iterator[Line]]]] = {
    "weeks": (["iso_week", "monday", "block", *ranged("kg", "picker_days", "machine_hours", "crates")], weeks),
    "coming-picks": (["block", "pick", "method", *ranged("opens", "best", "closes", "kg"), "moved"], coming),
    "row-outlook": (["block", "row", "samples", *ranged("days_ahead", "load")], row_outlook),
    "track-record": (
        [
            *("block", "as_of", "issued_at", "status", *ranged("next_pick", "next_pick_kg", "season_kg")),
            *("picked_on", "date_held", "picked_kg", "kg_held", "season_picked_kg", "season_held", "in_totals"),
        ],
        track_record,
    ),
    "losses": (["date", "block", "cause", "lost_pct", "ripe_only"], losses),
    "sample-picks": (["date", "block", "row", "bushes", "kg", "berry_g"], samples),
}

"""The stored forecasts, for pages. Nothing here computes one."""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db.models import Case, Max, QuerySet, When

from webapp.agronomy.results import ComingPick, Forecast, Status
from webapp.agronomy.seasons import AFTERMATH_DAYS, QUIET_DAYS
from webapp.farms.models import Block, Farm
from webapp.forecasts import stored
from webapp.forecasts.models import CurrentForecast, PlanEdit
from webapp.forecasts.staleness import is_stale

PARTS = {"detail", "draws"}


@dataclass(frozen=True)
class BlockForecast:
    block: Block
    forecast: Forecast | None
    refreshing: bool  # evidence or the day has moved on, and a worker will follow
    failed: bool  # the last try failed; `forecast` is the one before

    @property
    def undated(self) -> bool:
        """The block has a harvest to come, or may have, and is missing from the plan."""
        return self.forecast is None or self.forecast.status in (Status.NO_DATA, Status.GREEN)


def current_forecasts(farm: Farm, *parts: str) -> list[BlockForecast]:
    """Every block of the farm. `parts` may ask for "detail" (rows, surveys, curve) and "draws"."""
    return _read(farm.blocks.all(), parts)


def block_forecast(block: Block) -> BlockForecast:
    return _read(Block.objects.filter(pk=block.pk), ["detail"])[0]


def forecasts_by_farm(farms: Iterable[Farm]) -> dict[int, list[BlockForecast]]:
    found = defaultdict(list)
    for each in _read(Block.objects.filter(farm__in=farms), []):
        found[each.block.farm_id].append(each)
    return found


def coming_picks(forecasts: Iterable[BlockForecast]) -> list[tuple[Block, ComingPick]]:
    picks = [(each.block, pick) for each in forecasts if each.forecast for pick in each.forecast.picks]
    return sorted(picks, key=lambda coming: coming[1].day.p50)


def _read(blocks: QuerySet[Block], parts: Collection[str]) -> list[BlockForecast]:
    unread = [f"current_forecast__{part}" for part in PARTS.difference(parts)]
    stale = Case(When(is_stale(), then=True), default=False)
    found = []
    for block in blocks.select_related("current_forecast").defer("geometry", *unread).annotate(stale=stale):
        current = getattr(block, "current_forecast", None) or CurrentForecast()
        readable = current.format == stored.FORMAT
        forecast = stored.join(current.summary, *(getattr(current, part) for part in parts)) if readable else None
        found.append(BlockForecast(block, forecast, block.stale, current.failed))
    return found


def standing_edits(block: Block, forecast: Forecast) -> list[PlanEdit]:
    """The manager's changes to this season's picks that are still to come."""
    begun = forecast.passes[0].first_day if forecast.passes else forecast.as_of
    last_season = block.picks.filter(day__lt=begun - dt.timedelta(QUIET_DAYS)).aggregate(ended=Max("day"))["ended"]
    edits = block.plan_edits.filter(
        made_on__gt=last_season + dt.timedelta(AFTERMATH_DAYS) if last_season else dt.date.min,
        number__gt=forecast.passes[-1].number if forecast.passes else 0,
    )
    newest = {edit.number: edit for edit in edits}
    return [edit for _, edit in sorted(newest.items()) if edit.move_to or edit.skip or edit.end or edit.method]

"""What to pick this week, as the front page, the report and the weekly mail all say it."""

import datetime as dt
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from django.db.models import Sum
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from webapp.agronomy.plan import FarmPlan, Week, WorkDay
from webapp.agronomy.results import ComingPick, Range
from webapp.farms.models import Block, Farm
from webapp.farms.units import weight_unit
from webapp.forecasts import wording
from webapp.forecasts.plans import plan_of
from webapp.forecasts.selectors import coming_picks, current_forecasts

WEEK = dt.timedelta(weeks=1)


@lru_cache(maxsize=4096)  # a chart asks for the same few days once for each block
def monday_of(day: dt.date) -> dt.date:
    return day - dt.timedelta(day.weekday())


@dataclass(frozen=True)
class Due:
    block: Block
    pick: ComingPick | None  # None for the rest of a pass that is under way
    kg: Range | None
    caution: str

    @property
    def when(self) -> str:
        return wording.window_text(self.pick.window, short=True) if self.pick else _("Under way")


class ThisWeek:
    """Monday to Sunday, as in the plan. A pick belongs to the week of its best day."""

    def __init__(self, farm: Farm) -> None:
        self.farm, self.today = farm, farm.today()
        self.monday = monday_of(self.today)
        self.sunday = self.monday + dt.timedelta(6)
        self.forecasts = current_forecasts(farm)
        self.plan: FarmPlan = plan_of(farm, self.forecasts)

    @property
    def as_of(self) -> dt.date:
        """The oldest forecast's day, so that old figures never pass for today's."""
        return min((each.forecast.as_of for each in self.forecasts if each.forecast), default=self.today)

    @property
    def awaited(self) -> bool:
        """A block has yet to get its first forecast, so an empty week says nothing."""
        return any(each.refreshing and each.forecast is None for each in self.forecasts)

    @cached_property
    def due(self) -> list[Due]:
        return sorted(self._due(), key=lambda due: due.pick.window.opens.p50 if due.pick else dt.date.min)

    def _due(self) -> Iterator[Due]:
        for each in self.forecasts:
            if forecast := each.forecast:
                caution = str(wording.KG_CAUTIONS.get(forecast.kg_basis, ""))
                if forecast.passes and not forecast.passes[-1].finished:
                    yield Due(each.block, None, forecast.left_in_pass, caution)
                for pick in forecast.picks:
                    if pick.day.p50 <= self.sunday and pick.window.closes.p50 >= self.monday:
                        yield Due(each.block, pick, pick.kg, caution)

    @cached_property
    def later(self) -> list[tuple[Block, ComingPick]]:
        return [(block, pick) for block, pick in coming_picks(self.forecasts) if pick.day.p50 > self.sunday]

    @property
    def opening(self) -> list[Block]:
        """Best next week, and worth picking from this one."""
        return [block for block, pick in self.later if pick.window.opens.p50 <= self.sunday]

    @property
    def weeks(self) -> list[Week]:
        return [week for week in self.plan.weeks if week.monday >= self.monday]

    @property
    def planned(self) -> Week | None:
        return next((week for week in self.plan.weeks if week.monday == self.monday), None)

    @property
    def over_capacity(self) -> list[WorkDay]:
        return [day for day in self.plan.days_over_capacity if self.today <= day.day <= self.sunday + WEEK]

    @property
    def _most_pickers(self) -> int:
        days = (day for day in self.plan.days if self.today <= day.day <= self.sunday)
        return math.ceil(max((day.pickers.p50 for day in days), default=0))

    @cached_property
    def picked_kg(self) -> float | None:
        kg: float | None = self.farm.picks.filter(day__gte=self.monday).aggregate(kg=Sum("kg"))["kg"]
        return kg

    @property
    def _kg(self) -> Range | None:
        total = self.planned.total if self.planned else None
        return total.kg if total and total.kg.p50 and not wording.has_only_a_ceiling(total.kg) and self.due else None

    @property
    def headline(self) -> str:
        if self._kg:
            text = (
                _("About %(weight)s still to pick this week")
                if self.picked_kg
                else _("Pick about %(weight)s this week")
            )
            return text % {"weight": wording.about(self._kg.p50, self.farm)}
        if count := len({due.block for due in self.due}):
            return ngettext("Pick %(count)d block this week", "Pick %(count)d blocks this week", count) % {
                "count": count
            }
        if self.awaited:
            return _("Forecasts are on their way")
        return _("No pick is due this week") if self.later or self.picked_kg else _("No pick has a date yet")

    @property
    def details(self) -> list[str]:
        said, unit = [], weight_unit(self.farm)
        if self._kg:
            said.append(
                _("Likely %(range)s.")
                % {"range": f"{wording.kg_span(self._kg, self.farm)}\N{NO-BREAK SPACE}{unit.symbol}"}
            )
            if count := len({due.block for due in self.due if due.pick and not due.kg}):
                text = ngettext(
                    "Plus %(count)d block of unknown weight.", "Plus %(count)d blocks of unknown weight.", count
                )
                said.append(text % {"count": count})
        if self._kg and (count := self._most_pickers):
            text = ngettext(
                "The busiest day needs about %(count)d picker.", "The busiest day needs about %(count)d pickers.", count
            )
            said.append(text % {"count": count})
        if self.picked_kg:
            said.append(_("Picked since Monday: %(weight)s.") % {"weight": unit.text(self.picked_kg)})
        if self.later and not self.due:
            block, pick = self.later[0]
            words = {"block": block.name, "days": wording.window_text(pick.window)}
            said.append(_("Next comes %(block)s, %(days)s.") % words)
        if self.as_of < self.today:
            said.append(_("These figures are from %(day)s.") % {"day": wording.day_text(self.as_of)})
        return said

"""Every block's harvest windows on one axis, as shares of its width. The page draws them, so each name is a link."""

import datetime as dt
import math
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.html import format_html_join
from django.utils.translation import gettext as _

from webapp.agronomy.results import Forecast, Status
from webapp.dashboards.week import WEEK, ThisWeek, monday_of
from webapp.farms.models import Block
from webapp.farms.units import weight_unit
from webapp.forecasts import wording
from webapp.forecasts.selectors import BlockForecast

FEWEST_WEEKS, MOST_WEEKS = 4, 9  # past nine, a window of three days is a sliver on a phone
LABELS = 4


class Mark(NamedTuple):
    kind: str  # its CSS class: likely, window, expected, best or picked
    x: str
    width: str
    title: str = ""


@dataclass(frozen=True)
class Lane:
    block: Block
    marks: list[Mark]
    words: str  # for those who cannot see the marks

    @property
    def drawn(self) -> str:
        """A large farm has a thousand marks, and a template's loop would take most of the page's time."""
        shape = '<rect class="{}" x="{}" width="{}" y="25%" height="50%" rx="2"><title>{}</title></rect>'
        return format_html_join("", shape, self.marks)


class Timeline:
    def __init__(self, week: ThisWeek) -> None:
        self.week = week
        windows = [pick.window for each in week.forecasts if each.forecast for pick in each.forecast.picks]
        first_opening = min((window.opens.p50 for window in windows), default=week.today)
        last_close = max((window.closes.p50 for window in windows), default=week.today)
        # Months before the harvest, the weeks in between would be all that fits.
        far_off = first_opening > week.today + FEWEST_WEEKS * WEEK
        self.start = monday_of(first_opening if far_off else week.today) - WEEK
        self.weeks = min(max((last_close - self.start).days // 7 + 1, FEWEST_WEEKS), MOST_WEEKS)
        self.end = self.start + self.weeks * WEEK
        self.lanes: list[Lane] = []
        self.others: list[tuple[Block, str]] = []
        for each in sorted(week.forecasts, key=_next_day):
            words = wording.headline(each.forecast, week.farm)
            if each.forecast and (marks := self._marks(each.forecast)):
                self.lanes.append(Lane(each.block, marks, words))
            else:
                self.others.append((each.block, _why_not(each.forecast)))

    @property
    def labels(self) -> list[tuple[str, str]]:
        mondays = (self.start + index * WEEK for index in range(0, self.weeks, math.ceil(self.weeks / (LABELS + 1))))
        fitting = (monday for monday in mondays if (self.end - monday).days / 7 >= self.weeks / (LABELS + 2))
        return [(self._share((day - self.start).days), wording.day_text(day, short=True)) for day in fitting]

    @property
    def mondays(self) -> list[str]:
        return [self._share(7 * index) for index in range(self.weeks)]

    @property
    def today(self) -> str:
        return self._share((self.week.today - self.start).days + 0.5) if self.week.today >= self.start else ""

    @property
    def expected(self) -> bool:
        return any(mark.kind == "expected" for lane in self.lanes for mark in lane.marks)

    def _share(self, days: float) -> str:
        return f"{100 * days / (7 * self.weeks):.2f}%"

    def _marks(self, forecast: Forecast) -> list[Mark]:
        farm = self.week.farm
        spans = [("likely", pick.window.opens.p10, pick.window.closes.p90, "") for pick in forecast.picks]
        for done in forecast.passes:
            words = {
                "days": wording.span_text(done.first_day, done.last_day),
                "weight": weight_unit(farm).text(done.kg),
            }
            spans.append(("picked", done.first_day, done.last_day, _("Picked %(days)s: %(weight)s") % words))
        kind = "expected" if forecast.status is Status.EXPECTED else "window"
        for pick in (pick for pick in forecast.picks if pick.window.opens.p50 < self.end):
            title = wording.window_text(pick.window) + (f" · {wording.about(pick.kg.p50, farm)}" if pick.kg else "")
            spans.append((kind, pick.window.opens.p50, pick.window.closes.p50, title))
            spans.append(("best", pick.day.p50, pick.day.p50, title))
        marks = []
        for kind, first, last, title in spans:
            left, right = max((first - self.start).days, 0), min((last - self.start).days + 1, 7 * self.weeks)
            if left < right:
                marks.append(Mark(kind, self._share(left), self._share(right - left), title))
        return marks if any(mark.kind != "likely" for mark in marks) else []


def _next_day(each: BlockForecast) -> dt.date:
    if each.forecast and each.forecast.passes and not each.forecast.passes[-1].finished:
        return dt.date.min
    return each.forecast.picks[0].day.p50 if each.forecast and each.forecast.picks else dt.date.max


def _why_not(forecast: Forecast | None) -> str:
    if forecast is None:
        return _("No forecast yet")
    if forecast.window:
        return _("From %(day)s") % {"day": wording.day_text(forecast.window.opens.p50, short=True)}
    return str(wording.STATUSES[forecast.status][0])

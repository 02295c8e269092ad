"""Issued forecasts, set against the picks that followed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from webapp.agronomy.results import DayRange, Forecast, Range, Status
from webapp.agronomy.seasons import QUIET_DAYS


@dataclass(frozen=True)
class DayCheck:
    forecast: DayRange
    actual: date

    @property
    def error(self) -> int:
        """Days by which the forecast was late."""
        return (self.forecast.p50 - self.actual).days

    @property
    def held(self) -> bool:
        return self.forecast.p10 <= self.actual <= self.forecast.p90


@dataclass(frozen=True)
class KgCheck:
    forecast: Range
    actual: float

    @property
    def error(self) -> float:
        """Share of the actual weight by which the forecast was high."""
        return self.forecast.p50 / self.actual - 1

    @property
    def held(self) -> bool:
        return self.forecast.p10 <= self.actual <= self.forecast.p90


@dataclass(frozen=True)
class Outcome:
    """A check is None until what it needs has happened."""

    as_of: date
    lead_days: int | None = None
    day: DayCheck | None = None
    kg: KgCheck | None = None
    season: KgCheck | None = None


@dataclass(frozen=True)
class Tally:
    count: int
    error: float  # dates: mean days off; kilograms: total kilograms off over total kilograms picked
    held: float  # share of ranges that held; honest ones hold about 0.8


@dataclass(frozen=True)
class TrackRecord:
    day: Tally | None
    kg: Tally | None
    season: Tally | None


def score(issued: Forecast, later: Forecast) -> Outcome:
    """Check `issued` against the passes that a later forecast of the same block and season knows of."""
    known = issued.passes[-1].last_day if issued.passes else date.min
    followed = next((each for each in later.passes if each.first_day > known and each.first_day >= issued.as_of), None)
    pick = issued.next_pick
    expected = pick.day.p50 if pick else issued.as_of
    if followed is None or (followed.first_day - expected).days > QUIET_DAYS:
        return Outcome(issued.as_of)
    total = issued.season_kg if later.status == Status.FINISHED and issued.status != Status.FINISHED else None
    return Outcome(
        as_of=issued.as_of,
        lead_days=(followed.first_day - issued.as_of).days,
        day=DayCheck(pick.day, followed.first_day) if pick else None,
        kg=KgCheck(pick.kg, followed.kg) if pick and pick.kg and followed.finished else None,
        season=KgCheck(total, later.picked_kg) if total else None,
    )


def summarise(outcomes: Sequence[Outcome]) -> TrackRecord:
    return TrackRecord(
        day=tally_days([each.day for each in outcomes if each.day]),
        kg=tally_kg([each.kg for each in outcomes if each.kg]),
        season=tally_kg([each.season for each in outcomes if each.season]),
    )


def tally_days(checks: Sequence[DayCheck]) -> Tally | None:
    if not checks:
        return None
    count = len(checks)
    return Tally(count, sum(abs(each.error) for each in checks) / count, sum(each.held for each in checks) / count)


def tally_kg(checks: Sequence[KgCheck]) -> Tally | None:
    if not checks:
        return None
    off = sum(abs(each.forecast.p50 - each.actual) for each in checks) / sum(each.actual for each in checks)
    return Tally(len(checks), off, sum(each.held for each in checks) / len(checks))

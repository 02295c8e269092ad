"""One block's season so far: its evidence digested, and what it may lean on from elsewhere."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from webapp.agronomy.clock import Clock, clock_of
from webapp.agronomy.edits import Edits
from webapp.agronomy.evidence import HAND, Evidence
from webapp.agronomy.passes import Pass, passes_of
from webapp.agronomy.results import Calibration, SetupCalibration
from webapp.agronomy.signs import ripe_missing, with_colour
from webapp.agronomy.surveys import Survey, surveys_of

STALE_DAYS = 14


@dataclass(frozen=True)
class LastSeason:
    start: date  # its first pick, moved into this season
    kg: float
    calibration: Calibration | None


@dataclass(frozen=True)
class Season:
    evidence: Evidence
    as_of: date
    last: LastSeason | None = None

    @cached_property
    def passes(self) -> list[Pass]:
        return passes_of(self.evidence, self.as_of)

    @cached_property
    def surveys(self) -> list[Survey]:
        return surveys_of(self.evidence, self.passes)

    @cached_property
    def coloured(self) -> list[Survey]:
        return with_colour(self.surveys)

    @cached_property
    def missing(self) -> list[tuple[date, date]]:
        return ripe_missing(self.surveys, self.passes, self.evidence.losses)

    @cached_property
    def clock(self) -> Clock:
        begun = [each.day for each in self.coloured[:1]] + [each.first_day for each in self.passes[:1]]
        return clock_of(self.evidence, self.as_of, min(begun, default=None))

    @cached_property
    def edits(self) -> Edits:
        return Edits(self.evidence)

    @cached_property
    def setups(self) -> list[str]:
        """In order of first use."""
        return list(dict.fromkeys(each.setup for each in self.surveys))

    @property
    def picked_kg(self) -> float:
        return float(sum(line.kg for line in self.evidence.picks))

    @property
    def stale(self) -> bool:
        return bool(self.surveys) and (self.as_of - self.surveys[-1].day).days > STALE_DAYS

    @property
    def has_finished_pass(self) -> bool:
        return any(each.finished for each in self.passes)

    @property
    def expected_start(self) -> date | None:
        return self.evidence.expectation.start if self.evidence.expectation else None

    @property
    def expected_kg(self) -> float | None:
        return self.evidence.expectation.kg if self.evidence.expectation else None

    @cached_property
    def carried(self) -> Calibration:
        return self.last.calibration if self.last and self.last.calibration else Calibration()

    @cached_property
    def borrowed(self) -> Calibration:
        """A block leans on its cultivar only until it has measurements of its own."""
        own = self.has_finished_pass or self.evidence.samples or any(each.setup == HAND for each in self.surveys)
        return Calibration() if own else self.evidence.cultivar or Calibration()

    @cached_property
    def known_setups(self) -> dict[str, SetupCalibration]:
        return {each.setup: each for each in (*self.borrowed.setups, *self.carried.setups) if each.setup in self.setups}

"""What a forecast says. Plain values only, so that an issued forecast can be stored as JSON."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from webapp.agronomy.rules import Method

LEAST_KG = 0.1  # to speak of: pages round to a tenth


class Status(StrEnum):
    NO_DATA = "no_data"  # no survey, pick or expectation
    GREEN = "green"  # surveyed, no colour and nothing to plan from: no date yet
    EXPECTED = "expected"  # no colour yet: planned from last season or the manager's word
    PROVISIONAL = "provisional"  # one survey with colour, or picks alone
    TRACKING = "tracking"
    STALE = "stale"  # the last survey is over 14 days old
    RIPE_MISSING = "ripe_missing"  # ripe fruit vanished with no pick or loss logged
    ROLLING = "rolling"  # evergreen: two weeks ahead, no season total
    FINISHED = "finished"


class DateBasis(StrEnum):
    NONE = "none"
    MANAGER = "manager"
    LAST_SEASON = "last_season"
    ONE_SURVEY = "one_survey"
    SURVEYS = "surveys"
    PICKS = "picks"  # the interval since the last pass


class KgBasis(StrEnum):
    NONE = "none"
    MANAGER = "manager"
    LAST_SEASON = "last_season"
    ROUGH = "rough"  # counts and default visibility
    CULTIVAR = "cultivar"  # counts, calibrated in other blocks
    CARRIED = "carried"  # counts, calibrated here last season
    HAND_COUNTS = "hand_counts"
    SAMPLE_PICKS = "sample_picks"
    PICKS = "picks"


class Step(StrEnum):
    """The one thing that would narrow the forecast most."""

    NONE = "none"
    SURVEY = "survey"  # there is none, or it is stale
    SET_EXPECTATION = "set_expectation"
    SURVEY_AT_COLOUR = "survey_at_colour"
    SURVEY_AGAIN = "survey_again"
    ENTER_PLANTS = "enter_plants"
    ENTER_BUSHES = "enter_bushes"
    WEIGH_SAMPLE = "weigh_sample"
    EXPLAIN_MISSING = "explain_missing"  # was it picked or lost?
    FINISH_PASS = "finish_pass"
    LOG_PICKS = "log_picks"


@dataclass(frozen=True)
class Range:
    p10: float
    p50: float
    p90: float


@dataclass(frozen=True)
class DayRange:
    p10: date
    p50: date
    p90: date


@dataclass(frozen=True)
class Window:
    opens: DayRange
    best: DayRange
    closes: DayRange


@dataclass(frozen=True)
class ComingPick:
    number: int  # in the season, from 1
    window: Window
    kg: Range | None  # if it happens
    method: Method
    chance: float  # that enough fruit is left for it to happen
    moved: bool = False

    @property
    def day(self) -> DayRange:
        return self.window.best


@dataclass(frozen=True)
class LoggedPass:
    number: int
    first_day: date
    last_day: date
    kg: float
    finished: bool


@dataclass(frozen=True)
class RowOutlook:
    row: str
    days_ahead: Range | None  # of its block; negative is behind
    load: Range | None  # berries per bush, where the block's average is 1
    samples: int


@dataclass(frozen=True)
class SurveyPoint:
    """Shares of the hanging fruit, as one set-up saw them on one day."""

    day: date
    setup: str
    immature: float
    semi_ripe: float
    ripe: float
    samples: int
    per_bush: float | None


@dataclass(frozen=True)
class CurvePoint:
    """Fitted shares, after logged and planned picks."""

    day: date
    turned: Range  # of the whole crop, ever blue
    ripe: Range  # of the hanging fruit, as the latest set-up would see it: compare with `SurveyPoint`
    semi_ripe: float
    immature: float


@dataclass(frozen=True)
class Estimate:
    """A normal belief about a logarithm."""

    mean: float
    sd: float


@dataclass(frozen=True)
class SetupCalibration:
    setup: str
    grams_per_seen: Estimate  # first-pick berry weight over visibility
    ripe_bias: Estimate


@dataclass(frozen=True)
class Calibration:
    setups: tuple[SetupCalibration, ...] = ()
    spread_days: Estimate | None = None


@dataclass(frozen=True)
class PickDraws:
    """One coming pick in each simulated future. Draw i of every block belongs to the same future."""

    number: int
    method: Method
    days_ahead: tuple[int, ...]  # of the as-of date
    kg: tuple[float, ...] | None  # 0 where the pick does not happen


@dataclass(frozen=True)
class Forecast:
    as_of: date
    status: Status
    date_basis: DateBasis = DateBasis.NONE
    kg_basis: KgBasis = KgBasis.NONE
    step: Step = Step.NONE
    picks: tuple[ComingPick, ...] = ()  # those more likely than not
    season_kg: Range | None = None  # includes what is picked
    picked_kg: float = 0.0
    passes: tuple[LoggedPass, ...] = ()
    rest_of_pass_kg: Range | None = None  # still to come from a pass under way
    skipped: tuple[int, ...] = ()  # numbers of coming picks that the manager skipped
    rows: tuple[RowOutlook, ...] = ()
    surveys: tuple[SurveyPoint, ...] = ()
    curve: tuple[CurvePoint, ...] = ()
    last_survey: date | None = None
    ripe_missing: tuple[date, date] | None = None  # the surveys between which it vanished
    used_weather: bool = False
    calibration: Calibration | None = None  # only when measured in this block this season
    draws: tuple[PickDraws, ...] = ()

    @property
    def next_pick(self) -> ComingPick | None:
        return self.picks[0] if self.picks else None

    @property
    def left_in_pass(self) -> Range | None:
        """The rest of the pass under way, if it may have fruit left."""
        rest = self.rest_of_pass_kg
        return rest if rest and rest.p90 >= LEAST_KG else None

    @property
    def window(self) -> Window | None:
        return self.picks[0].window if self.picks else None

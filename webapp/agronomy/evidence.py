"""Everything a forecast may read about one block. Days and times are the farm's own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time

from webapp.agronomy.results import Calibration
from webapp.agronomy.rules import Method, Rules

HAND = "hand"


@dataclass(frozen=True)
class Observation:
    """One photo, clip or hand count."""

    day: date
    row: str
    immature: float
    semi_ripe: float
    ripe: float
    bushes: float | None = None  # unknown coverage counts toward shares only
    source: str = "photo"  # "hand" with bushes means every berry on them
    setup: str = ""  # camera and model: any text that changes when either does
    at: time | None = None

    @property
    def seen_by(self) -> str:
        return setup_key(self.source, self.setup)


@dataclass(frozen=True)
class Pick:
    """One logged line of a pass."""

    day: date
    kg: float
    row: str | None = None
    berry_g: float | None = None
    pass_name: str | None = None
    at: time | None = None
    finishes_pass: bool = False  # the grower said that the pass is over


@dataclass(frozen=True)
class SamplePick:
    """A marked length of row, photographed and then picked clean of ripe fruit."""

    day: date
    ripe_seen: float  # ripe berries counted in the photos of that length
    kg: float
    berry_g: float | None = None
    source: str = "photo"
    setup: str = ""

    @property
    def seen_by(self) -> str:
        return setup_key(self.source, self.setup)


@dataclass(frozen=True)
class Loss:
    day: date
    share: float  # 0 to 1, of what hung that day
    ripe_only: bool = True  # birds and rain take ripe fruit; hail and heat take every stage


@dataclass(frozen=True)
class WeatherDay:
    day: date
    tmin_c: float | None
    tmax_c: float | None


@dataclass(frozen=True)
class Expectation:
    """The manager's word on a season, before surveys can speak."""

    start: date | None = None
    kg: float | None = None


@dataclass(frozen=True)
class PlanEdit:
    """The manager's change to one coming pick, known by `ComingPick.number`."""

    number: int
    made_on: date  # ties the edit to its season, and hides it from an earlier as-of
    move_to: date | None = None
    skip: bool = False
    end: bool = False  # neither this pick nor any later one happens
    method: Method | None = None


@dataclass(frozen=True)
class Evidence:
    """A block's records, in any order. Earlier seasons and days after the as-of date may be included."""

    block: str  # seeds the draws
    plants: Mapping[str, float | None]  # by row name, for every row of the block
    observations: Sequence[Observation] = ()
    picks: Sequence[Pick] = ()
    samples: Sequence[SamplePick] = ()
    losses: Sequence[Loss] = ()
    weather: Sequence[WeatherDay] = ()
    outlook: Sequence[WeatherDay] = ()  # predicted weather, as it was known on the as-of date
    evergreen: bool = False
    rules: Rules = field(default_factory=Rules)
    expectation: Expectation | None = None
    cultivar: Calibration | None = None  # pooled from the cultivar's other blocks
    edits: Sequence[PlanEdit] = ()
    blocked_days: frozenset[date] = frozenset()

    @property
    def total_plants(self) -> float | None:
        """Rows without a count are taken to be like the others."""
        known = sorted(plants for plants in self.plants.values() if plants)
        if not known:
            return None
        return sum(known) * (1 + sum(plants is None for plants in self.plants.values()) / len(known))


def setup_key(source: str, setup: str) -> str:
    """Visibility and ripe bias belong to a method, camera and model together."""
    return HAND if source == HAND else f"{source}:{setup}"

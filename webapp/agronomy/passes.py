"""Logged lines to passes. A pass takes days and many lines, and removes fruit once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import count, islice
from statistics import median

from webapp.agronomy.edits import Edits
from webapp.agronomy.evidence import HAND, Evidence, Pick
from webapp.agronomy.results import LoggedPass

WHOLE_BLOCK_SHARE = 0.95  # of the plants; named rows that reach it make a whole pass
PAUSE_DAYS = 3  # a pass with rows left may rest over a weekend
NAME_LASTS_DAYS = 21  # after this long, the same name means another pass
SPOT_PICK_SHARE = 0.03  # of the ripe fruit; less is a taste or an early sale, not a pass
LOGGING_LAG_DAYS = 0.35  # some of a day's fruit is weighed and logged the next morning
SHORTEST_ROUND_DAYS = 7  # picking that never pauses is cut into rounds no shorter than this


@dataclass(frozen=True)
class Pass:
    lines: tuple[Pick, ...]
    cover: float  # share of the block's plants, where the lines name their rows
    number: int = 0
    chance_finished: float = 1.0

    @property
    def first_day(self) -> date:
        return self.lines[0].day

    @property
    def last_day(self) -> date:
        return self.lines[-1].day

    @property
    def days(self) -> int:
        return (self.last_day - self.first_day).days + 1

    @property
    def kg(self) -> float:
        return sum(line.kg for line in self.lines)

    @property
    def middle(self) -> float:
        """The ordinal day on which the average kilogram came off."""
        first = self.first_day
        logged = sum(line.kg * (line.day - first).days for line in self.lines) / self.kg
        return first.toordinal() + max(logged - LOGGING_LAG_DAYS, 0)

    @property
    def finished(self) -> bool:
        return self.chance_finished > 0.5

    @property
    def berry_g(self) -> float | None:
        weights = [line.berry_g for line in self.lines if line.berry_g]
        return median(weights) if weights else None

    def logged(self) -> LoggedPass:
        return LoggedPass(self.number, self.first_day, self.last_day, self.kg, self.finished)


def passes_of(evidence: Evidence, as_of: date) -> list[Pass]:
    """The season's passes in order, leaving out spot picks."""
    interval = evidence.rules.interval_days(evidence.rules.method)
    groups = _group([line for line in evidence.picks if line.kg > 0], interval)
    passes = [Pass(tuple(lines), _cover(lines, evidence.plants)) for lines in groups]
    passes = _without_spot_picks(passes, evidence)
    edits = Edits(evidence)
    numbers = islice((number for number in count(1) if evidence.evergreen or not edits.skips(number)), len(passes))
    passes = [replace(each, number=number) for each, number in zip(passes, numbers, strict=True)]
    if passes:
        passes[-1] = replace(passes[-1], chance_finished=_chance_finished(passes, as_of))
    return passes


def _group(lines: Sequence[Pick], interval: int) -> list[list[Pick]]:
    groups: list[list[Pick]] = []
    named: dict[str, list[Pick]] = {}
    rows: set[str | None] = set()  # of the latest group
    for line in lines:
        if line.pass_name:
            group = named.get(line.pass_name)
            if group and (line.day - group[-1].day).days > NAME_LASTS_DAYS:
                group = None
        else:
            group = groups[-1] if groups and _continues(groups[-1], rows, line, interval) else None
        if group is None:
            group, rows = [], set()
            groups.append(group)
        if line.pass_name:
            named[line.pass_name] = group
        group.append(line)
        if group is groups[-1]:
            rows.add(line.row)
    return groups


def _continues(group: list[Pick], rows: set[str | None], line: Pick, interval: int) -> bool:
    gap, span = (line.day - group[-1].day).days, (line.day - group[0].day).days
    if gap == 0:
        return True
    if line.row is not None and not rows & {None, line.row}:
        return gap <= 1 or span < interval
    return gap == 1 and span < max(interval, SHORTEST_ROUND_DAYS)


def _cover(lines: Sequence[Pick], plants: Mapping[str, float | None]) -> float:
    rows = {line.row for line in lines}
    if not rows <= plants.keys():
        return 1.0
    typical = median([size for size in plants.values() if size] or [1.0])
    sizes = {row: plants[row] or typical for row in sorted(plants)}
    share = sum(size for row, size in sizes.items() if row in rows) / sum(sizes.values())
    return 1.0 if share >= WHOLE_BLOCK_SHARE else share


def _without_spot_picks(passes: list[Pass], evidence: Evidence) -> list[Pass]:
    def is_spot(index: int) -> bool:
        whole_kg = passes[index].kg / passes[index].cover
        if index + 1 < len(passes):
            return whole_kg < SPOT_PICK_SHARE * max(later.kg for later in passes[index + 1 : index + 3])
        # A run of small passes says that the plant count is wrong, not that each was a taste.
        alone = index == 0 or whole_kg < 5 * SPOT_PICK_SHARE * passes[index - 1].kg
        since = passes[index - 1].last_day if index else date.min
        return alone and whole_kg < SPOT_PICK_SHARE * _rough_ripe_kg(evidence, since, passes[index].first_day)

    return [each for index, each in enumerate(passes) if not is_spot(index)]


def _rough_ripe_kg(evidence: Evidence, after: date, before: date) -> float:
    seen = [
        (each.day, each.ripe / each.bushes * (1 if each.source == HAND else evidence.rules.berries_per_seen))
        for each in evidence.observations
        if each.bushes and after < each.day < before
    ]
    if not seen or not evidence.total_plants:
        return 0.0
    ripe = median(per_bush for day, per_bush in seen if day == seen[-1][0])
    return ripe * evidence.total_plants * evidence.rules.berry_g / 1000


def _chance_finished(passes: list[Pass], as_of: date) -> float:
    """Nothing says that a pass is over while today's lines may yet come, so judge by its rows and by habit."""
    last = passes[-1]
    rest = (as_of - last.last_day).days
    if any(line.finishes_pass for line in last.lines):
        return 1.0
    if last.cover < 1:
        return 1.0 if rest > PAUSE_DAYS else 0.0
    if rest > 1 or all(line.row is not None for line in last.lines):
        return 1.0
    if len(passes) == 1:
        return 0.85 if rest else 0.4
    if last.days >= median(each.days for each in passes[:-1]):
        return 0.98 if rest else 0.95
    return 0.6 if rest else 0.1

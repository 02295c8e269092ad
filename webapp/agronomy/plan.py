"""The farm's weeks: kilograms, crews and crates, summed draw by draw so that shared errors stay shared."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from webapp.agronomy.ranges import Floats, range_of
from webapp.agronomy.results import Forecast, Range
from webapp.agronomy.rules import Method, Rates


@dataclass(frozen=True)
class PlannedBlock:
    name: str
    cultivar: str
    forecast: Forecast
    blocked_days: frozenset[date] = frozenset()


@dataclass(frozen=True)
class Volume:
    kg: Range
    mean_kg: float  # unlike medians, means add up across weeks and cultivars
    fresh_kg: Range
    process_kg: Range
    picker_days: Range
    machine_hours: Range
    crates: Range


@dataclass(frozen=True)
class Week:
    monday: date
    total: Volume | None  # None when none of the week's blocks has kilograms
    blocks: dict[str, Volume]
    cultivars: dict[str, Volume]
    without_kg: tuple[str, ...]  # blocks due this week whose kilograms are unknown

    @property
    def iso(self) -> str:
        return self.monday.strftime("%G-W%V")


@dataclass(frozen=True)
class WorkDay:
    """The work of one day when every pick is spread evenly over its window."""

    day: date
    blocks: tuple[str, ...]
    pickers: Range
    machine_hours: Range
    over_capacity: bool  # at P50
    chance_over: float


@dataclass(frozen=True)
class FarmPlan:
    weeks: tuple[Week, ...]
    days: tuple[WorkDay, ...]
    total: Volume | None  # still to pick

    @property
    def days_over_capacity(self) -> tuple[WorkDay, ...]:
        return tuple(day for day in self.days if day.over_capacity)


def farm_plan(blocks: Sequence[PlannedBlock], rates: Rates) -> FarmPlan:
    """A pick counts in the ISO week of its day, which differs from draw to draw."""
    loads: dict[date, list[tuple[PlannedBlock, Floats]]] = defaultdict(list)
    without_kg: dict[date, set[str]] = defaultdict(set)
    for block in blocks:
        for monday, load in _weekly_loads(block.forecast).items():
            loads[monday].append((block, load))
        for pick in block.forecast.picks:
            if pick.kg is None:
                without_kg[pick.day.p50 - timedelta(pick.day.p50.weekday())].add(block.name)
    weeks = [_week(monday, loads[monday], without_kg[monday], rates) for monday in sorted({*loads, *without_kg})]
    everything = [load for week in loads.values() for _, load in week]
    return FarmPlan(
        weeks=tuple(week for week in weeks if week.without_kg or (week.total and week.total.kg.p90 > 0)),
        days=tuple(_work_days(blocks, rates)),
        total=_volume(everything, rates) if everything else None,
    )


def _by_method(kg: Floats, method: Method) -> Floats:
    """Shape (2, draws): by hand, by machine."""
    return np.outer([method == Method.HAND, method == Method.MACHINE], kg)


def _weekly_loads(forecast: Forecast) -> dict[date, Floats]:
    loads: dict[date, Floats] = {}
    for pick in forecast.draws:
        if pick.kg is None:
            continue
        kg = np.array(pick.kg)
        weeks = (np.array(pick.days_ahead) + forecast.as_of.weekday()) // 7
        for week in np.unique(weeks[kg > 0]):
            monday = forecast.as_of + timedelta(7 * int(week) - forecast.as_of.weekday())
            loads[monday] = loads.get(monday, 0) + _by_method(kg * (weeks == week), pick.method)
    return loads


def _week(monday: date, loads: list[tuple[PlannedBlock, Floats]], without_kg: set[str], rates: Rates) -> Week:
    cultivars: dict[str, list[Floats]] = defaultdict(list)
    for block, load in loads:
        cultivars[block.cultivar].append(load)

    def likely(parts: dict[str, list[Floats]]) -> dict[str, Volume]:
        volumes = {name: _volume(part, rates) for name, part in sorted(parts.items())}
        return {name: volume for name, volume in volumes.items() if volume.kg.p90 > 0}

    return Week(
        monday=monday,
        total=_volume([load for _, load in loads], rates) if loads else None,
        blocks=likely({block.name: [load] for block, load in loads}),
        cultivars=likely(cultivars),
        without_kg=tuple(sorted(without_kg)),
    )


def _volume(loads: list[Floats], rates: Rates) -> Volume:
    hand, machine = np.sum(loads, axis=0)
    kg = hand + machine
    fresh = hand * rates.hand_fresh_share + machine * rates.machine_fresh_share
    return Volume(
        kg=range_of(kg),
        mean_kg=float(kg.mean()),
        fresh_kg=range_of(fresh),
        process_kg=range_of(kg - fresh),
        picker_days=range_of(hand / rates.picker_kg_per_day),
        machine_hours=range_of(machine / rates.machine_kg_per_hour),
        crates=range_of(kg / rates.crate_kg),
    )


def _spans(block: PlannedBlock) -> Iterator[tuple[list[date], Floats]]:
    """Each pick's working days, with its load."""
    forecast = block.forecast
    windows = {pick.number: pick.window for pick in forecast.picks}
    under_way = {logged.number for logged in forecast.passes if not logged.finished}
    for pick in forecast.draws:
        if pick.number in windows:
            first, last = windows[pick.number].opens.p50, windows[pick.number].closes.p50
        elif pick.number in under_way:
            first = last = forecast.as_of + timedelta(pick.days_ahead[0])
        else:
            continue
        days = [first + timedelta(i) for i in range((last - first).days + 1)]
        if pick.kg is not None:
            free = [day for day in days if day not in block.blocked_days]
            yield free or days, _by_method(np.array(pick.kg), pick.method)


def _work_days(blocks: Sequence[PlannedBlock], rates: Rates) -> Iterator[WorkDay]:
    loads: dict[date, Floats] = {}
    names: dict[date, set[str]] = defaultdict(set)
    for block in blocks:
        for days, load in _spans(block):
            for day in days:
                loads[day] = loads.get(day, 0) + load / len(days)
                names[day].add(block.name)
    for day, (hand, machine) in sorted(loads.items()):
        pickers, hours = hand / rates.picker_kg_per_day, machine / rates.machine_kg_per_hour
        over = np.zeros(len(pickers), dtype=bool)
        if rates.crew_size is not None:
            over |= pickers > rates.crew_size
        if rates.machine_hours_per_day is not None:
            over |= hours > rates.machine_hours_per_day
        chance = float(over.mean())
        yield WorkDay(day, tuple(sorted(names[day])), range_of(pickers), range_of(hours), chance > 0.5, chance)

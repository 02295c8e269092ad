"""Made-up seasons, for the backtest and the demo farm.

Nothing here comes from the fitted model: berries turn by another family of laws, row by row, and picks are
simulated a day at a time. A forecast that does well here has coped with being wrong about the shape.
"""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum

import numpy as np

from webapp.agronomy.evidence import Evidence, Observation, Pick, WeatherDay
from webapp.agronomy.ranges import Floats

DAYS = 240  # simulated, with the main flush in the middle
START_SHARE, INTERVAL_DAYS, WORTH_PICKING_SHARE = 0.25, 7, 0.02
DAILY_LOSS_SHARE = 0.003
SEMI_AS_IMMATURE, IMMATURE_AS_SEMI = 0.25, 0.03
FLUSH_CHANCE = 0.2
BERRIES_PER_BUSH, VISIBILITY, BERRY_G = 1500, 0.2, 2.0


class Law(StrEnum):
    GAMMA = "gamma"
    SKEW_NORMAL = "skew_normal"
    EITHER_SKEW = "either_skew"  # some blocks have their long tail early


@dataclass(frozen=True)
class Orchard:
    rows: int = 6
    plants_per_row: int = 200
    photos_per_row: int = 4
    pass_days: int = 1
    law: Law = Law.GAMMA
    survey_after_pick: bool = False  # when both fall on one day
    weighs_berries: bool = False
    with_weather: bool = False  # warm and cool spells change the pace, and are on record


@dataclass(frozen=True)
class SimulatedSeason:
    evidence: Evidence
    passes: list[tuple[date, float]]  # first day and kilograms

    @property
    def season_kg(self) -> float:
        return sum(kg for _, kg in self.passes)


def simulate(seed: int, first_pick: date, orchard: Orchard) -> SimulatedSeason:
    """One block's season, surveyed weekly from about five weeks before `first_pick`."""
    rng = np.random.default_rng(seed)
    block = _Block(rng, orchard)
    mean_c = 19 + (_spells(rng) if orchard.with_weather else np.zeros(DAYS))
    clock = np.cumsum(np.clip(mean_c, 7, 25) - 7) / 12
    ages = clock[:, None] - clock[DAYS // 2] + rng.normal(0, 1.2, orchard.rows)
    grid, law = _turning_law(rng, orchard.law)
    turned = np.interp(ages, grid, law)
    colouring = np.interp(ages + 3 * rng.lognormal(0, 0.2), grid, law)
    start = int(np.argmax(np.average(turned, axis=1, weights=block.loads) >= START_SHARE))
    surveys = range(start - 35 + int(rng.integers(7)), DAYS, 7)
    zero = first_pick - timedelta(start)

    ripe = np.zeros(orchard.rows)
    passes: list[tuple[date, float]] = []
    shrink, due, picked_share = rng.uniform(0.04, 0.10), start, 0.0
    for today in range(1, DAYS):
        day = zero + timedelta(today)
        ripe = ripe * (1 - DAILY_LOSS_SHARE) + turned[today] - turned[today - 1]
        if today == due:
            if np.average(ripe, weights=block.loads) <= WORTH_PICKING_SHARE:
                break
            passes.append((day, 0.0))
            due, picked_share = due + INTERVAL_DAYS, rng.uniform(0.82, 0.96)
        seen_ripe = ripe
        if passes and (into := (day - passes[-1][0]).days) < orchard.pass_days:
            taken = ripe * picked_share * (np.arange(orchard.rows) * orchard.pass_days // orchard.rows == into)
            kg = block.pick(day, taken, (1 - shrink) ** (len(passes) - 1))
            passes[-1] = (passes[-1][0], passes[-1][1] + kg)
            ripe = ripe - taken
        if today in surveys:
            stages = [1 - colouring[today], colouring[today] - turned[today]]
            block.survey(day, np.array([*stages, ripe if orchard.survey_after_pick else seen_ripe]))
    weather = [
        WeatherDay(zero + timedelta(i), round(float(mean_c[i]) - 6, 1), round(float(mean_c[i]) + 6, 1))
        for i in range(DAYS if orchard.with_weather else 0)
    ]
    evidence = Evidence(f"Simulated {seed}", block.plants, block.observations, block.picks, weather=weather)
    return SimulatedSeason(evidence, passes)


def simulate_evergreen(seed: int, until: date, weeks: int = 16) -> SimulatedSeason:
    """A block picked and surveyed weekly, whose ripening swells and ebbs over months."""
    rng = np.random.default_rng(seed)
    orchard = Orchard()
    block = _Block(rng, orchard)
    days = 7 * weeks
    swell = 0.6 * np.sin(2 * math.pi * (np.arange(days + 40) / 150 + rng.random()))
    turning = 0.012 * np.exp(swell + np.cumsum(rng.normal(0, 0.04, days + 40)))
    ripe = np.zeros(orchard.rows)
    passes = []
    for today in range(days):
        day = until - timedelta(days - 1 - today)
        ripe = ripe * (1 - DAILY_LOSS_SHARE) + turning[today]
        if today % 7 == 2:
            unripe = np.outer(
                [turning[today + 4 : today + 40].sum(), turning[today + 1 : today + 4].sum()], ripe * 0 + 1
            )
            block.survey(day, np.vstack([unripe, ripe]))
        if today % 7 == 4:
            taken = ripe * rng.uniform(0.82, 0.96)
            passes.append((day, block.pick(day, taken, 1.0)))
            ripe = ripe - taken
    evidence = Evidence(f"Simulated {seed}", block.plants, block.observations, block.picks, evergreen=True)
    return SimulatedSeason(evidence, passes)


class _Block:
    """A block's hidden traits, and the records that its camera and scales make."""

    def __init__(self, rng: np.random.Generator, orchard: Orchard) -> None:
        self._rng, self._orchard = rng, orchard
        self.plants = {str(row + 1): orchard.plants_per_row for row in range(orchard.rows)}
        self.loads = BERRIES_PER_BUSH * rng.lognormal(0, 0.4) * rng.lognormal(0, 0.12, orchard.rows)
        self._visibility = min(VISIBILITY * rng.lognormal(0, 0.4), 0.8)
        self._ripe_bias = rng.lognormal(0, 0.25)
        self._berry_g = BERRY_G * rng.lognormal(0, 0.15)
        self.observations: list[Observation] = []
        self.picks: list[Pick] = []

    def survey(self, day: date, stages: Floats) -> None:
        """`stages` holds shares of the crop, by stage and row."""
        rng = self._rng
        light = rng.lognormal(0, 0.1)
        for row, name in enumerate(self.plants):
            for _ in range(self._orchard.photos_per_row):
                in_view = self.loads[row] * rng.lognormal(0, 0.35) * self._visibility * light
                shares = stages[:, row] * rng.lognormal(0, (0.1, 0.3, 0.2)) * (1, 1, self._ripe_bias)
                immature, semi_ripe, ripe = rng.poisson(in_view * np.maximum(shares, 0)).tolist()
                swapped = int(rng.binomial(immature, IMMATURE_AS_SEMI) - rng.binomial(semi_ripe, SEMI_AS_IMMATURE))
                self.observations.append(Observation(day, name, immature - swapped, semi_ripe + swapped, ripe, 1))

    def pick(self, day: date, taken: Floats, size: float) -> float:
        berry_g = self._berry_g * size * self._rng.lognormal(0, 0.03)
        kg = round(float(taken @ self.loads * self._orchard.plants_per_row * berry_g / 1000), 1)
        weighed = round(berry_g * self._rng.lognormal(0, 0.03), 2)
        self.picks.append(Pick(day, kg, berry_g=weighed if self._orchard.weighs_berries else None))
        return kg


def _turning_law(rng: np.random.Generator, law: Law) -> tuple[Floats, Floats]:
    """Days from the main flush's mean, and the share of berries turned by then."""
    berries = 20_000
    if law == Law.GAMMA:
        days = rng.gamma(rng.uniform(4, 16), size=berries)
    else:
        slant = rng.uniform(1, 5) if law == Law.SKEW_NORMAL else rng.uniform(-3, 5)
        days = slant * np.abs(rng.standard_normal(berries)) + rng.standard_normal(berries)
    days = (days - days.mean()) / days.std() * 9 * rng.lognormal(0, 0.15)
    if rng.random() < FLUSH_CHANCE:
        late = int(berries * rng.uniform(0.1, 0.3))
        days[:late] = rng.normal(rng.uniform(18, 28), 6, late)
    return np.sort(days), np.linspace(0, 1, berries)


def _spells(rng: np.random.Generator) -> Floats:
    """Degrees above the usual, in spells of a few days."""
    return np.convolve(rng.normal(0, 2, DAYS + 19), 0.7 ** np.arange(20), mode="valid")

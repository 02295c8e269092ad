"""The forecast for a block that ripens for most of the year: two weeks ahead, and no season total.

There is no one curve to fit. Recent passes give a rate in kilograms a day, and surveys say whether it is rising.
"""

import math
from datetime import timedelta
from itertools import pairwise

import numpy as np

from webapp.agronomy.evidence import HAND
from webapp.agronomy.futures import FUTURES, as_futures, generator
from webapp.agronomy.priors import IMMATURE_AS_SEMI, RIPE_BIAS_SD, SEMI_AS_IMMATURE, SEMI_RIPE_DAYS_SD
from webapp.agronomy.ranges import Floats, range_of
from webapp.agronomy.results import DateBasis, Forecast, KgBasis, Status
from webapp.agronomy.rows import row_outlooks
from webapp.agronomy.scale import BERRIES, PLANTS, WEIGHT, Fruit, Scale
from webapp.agronomy.schedule import Slot, coming_picks, pick_draws, rest_of_pass, skipped_numbers, slot_days
from webapp.agronomy.season import STALE_DAYS, Season
from webapp.agronomy.surveys import Survey

HORIZON_DAYS = 14
RECENT_DAYS = 45  # older passes and surveys say nothing about the rate now
RECENT_PASSES = 4
PASS_MEMORY = 0.15  # weight of a pass against the next one
SURVEY_WEIGHT = 0.5  # on real strawberry plots "same as last week" beat counts alone, so counts only lean on it
WEEKLY_SD = 0.22  # log SD of the rate from one pass to the next, until the block shows its own


def evergreen_forecast(season: Season) -> Forecast:
    rng = generator(season.evidence.block)
    since = season.as_of - timedelta(RECENT_DAYS)
    surveys = [each for each in season.surveys if each.day > since]
    picking = bool(season.passes) and season.passes[-1].last_day > since
    rows = row_outlooks(surveys, [0.0] * len(surveys))
    coloured = [each for each in season.coloured if each.day > since and _turning_share(each) + each.ripe > 0.01]
    if not picking and not coloured:
        return Forecast(season.as_of, Status.GREEN, rows=rows)

    rules, today = season.evidence.rules, season.as_of.toordinal()
    due = np.full(FUTURES, today)
    if picking and (rates := _pass_rates(season)):
        basis, ripe_kg = KgBasis.PICKS, np.zeros(FUTURES)
        daily_kg = _blended_rate(season, rates, surveys) * np.exp(_weekly_sd(rates) * rng.standard_normal(FUTURES))
    elif coloured:
        basis, ripe_kg, daily_kg = _from_counts(season, coloured, rng)
    else:
        basis, ripe_kg, daily_kg = KgBasis.NONE, np.zeros(FUTURES), np.ones(FUTURES)
    if picking:
        ripe_kg, counted_on = np.zeros(FUTURES), season.passes[-1].first_day.toordinal()
    else:
        counted_on = coloured[-1].day.toordinal()
        wait = (rules.worth_picking_share - coloured[-1].ripe) * rules.semi_ripe_days
        due = due + max(counted_on - today + math.ceil(wait / max(_turning_share(coloured[-1]), 1e-3)), 0)
    futures = as_futures(daily_kg, basis, rng)
    ripe_kg, daily_kg = ripe_kg[futures], daily_kg[futures]

    slots: list[Slot] = []
    previous = np.full(FUTURES, counted_on)
    for number, days in slot_days(season, due, rng):
        if np.median(days) > today + HORIZON_DAYS:
            break
        if not season.edits.skips(number):
            drift = np.exp(WEEKLY_SD * math.sqrt(len(slots)) * rng.standard_normal(FUTURES))
            kg = (ripe_kg + daily_kg * (days - previous) * drift) * _spared(season, counted_on, first=not slots)
            slots.append(Slot(number, season.edits.method(number), days, days - 1, np.full(FUTURES, True), kg))
            previous, ripe_kg = days, np.zeros(FUTURES)
    with_kg = basis != KgBasis.NONE
    rest = []
    if picking and not season.passes[-1].finished:
        whole_kg = daily_kg * rules.interval_days(rules.method)
        rest = [rest_of_pass(season, np.minimum(season.passes[-1].kg / whole_kg, 1))]
    surveyed = DateBasis.SURVEYS if len({each.day for each in coloured}) > 1 else DateBasis.ONE_SURVEY
    return Forecast(
        as_of=season.as_of,
        status=Status.ROLLING,
        date_basis=DateBasis.PICKS if picking else surveyed,
        kg_basis=basis,
        picks=coming_picks(season, slots, with_kg),
        rest_of_pass_kg=range_of(rest[0].kg) if rest and with_kg else None,
        skipped=skipped_numbers(season),
        rows=rows,
        draws=pick_draws(season, rest + slots, with_kg),
    )


def _turning_share(survey: Survey) -> float:
    """The semi-ripe share, with the detector's usual confusion taken out."""
    immature, semi_ripe, _ = map(float, survey.shares)
    if survey.setup == HAND:
        return semi_ripe
    false, missed = IMMATURE_AS_SEMI[0], SEMI_AS_IMMATURE[0]
    return max(semi_ripe - false * (immature + semi_ripe), 0.1 * semi_ripe) / (1 - false - missed)


def _pass_rates(season: Season) -> list[float]:
    """Kilograms a day that the latest finished passes found, oldest first."""
    rules = season.evidence.rules
    rates: list[float] = []
    previous = None
    for each in season.passes:
        gap = (each.first_day - previous).days if previous else 0
        if not 0 < gap <= RECENT_DAYS:
            rates, gap = [], rules.interval_days(rules.method)
        if each.finished:
            rates.append(each.kg / each.cover / gap)
        previous = each.first_day
    return rates[-2 * RECENT_PASSES :]


def _weekly_sd(rates: list[float]) -> float:
    steps = [math.log(after / before) for before, after in pairwise(rates)]
    return math.sqrt((sum(step**2 for step in steps) + 3 * WEEKLY_SD**2) / (len(steps) + 3))


def _blended_rate(season: Season, rates: list[float], surveys: list[Survey]) -> float:
    recent = np.log(rates[-RECENT_PASSES:])
    rate = math.exp(np.average(recent, weights=PASS_MEMORY ** np.arange(len(recent))[::-1]))
    if not surveys or season.stale:
        return rate
    # The trend comes from one set-up alone, so another camera never reads as another crop.
    latest = surveys[-1]
    earlier = [
        each for each in surveys if each.setup == latest.setup and 3 < (latest.day - each.day).days <= STALE_DAYS
    ]
    counted = all(each.per_bush for each in (latest, *earlier))
    turning = [_turning_share(each) * (each.per_bush or 1 if counted else 1) for each in (latest, *earlier)]
    if not earlier or not any(turning[1:]):
        return rate
    return float(rate * np.clip(turning[0] / np.mean(turning[1:]), 0.25, 4) ** SURVEY_WEIGHT)


def _from_counts(season: Season, surveys: list[Survey], rng: np.random.Generator) -> tuple[KgBasis, Floats, Floats]:
    """Kilograms that hang ripe, and that turn each day, before any pass has finished."""
    rules, latest = season.evidence.rules, surveys[-1]
    scale = Scale(season, surveys, [])
    bias = {setup: RIPE_BIAS_SD * (setup != HAND) * rng.standard_normal(FUTURES) for setup in season.setups}
    logs = scale.draw(Fruit(np.zeros((len(surveys), FUTURES)), [], np.zeros(FUTURES), bias), rng)
    hanging_kg = rules.picked_share * np.exp(logs[BERRIES] + logs[WEIGHT] + logs[PLANTS]) / 1000
    days = rules.semi_ripe_days * np.exp(SEMI_RIPE_DAYS_SD * rng.standard_normal(FUTURES))
    ripe_kg = hanging_kg * latest.ripe * np.exp(-bias[latest.setup])
    return scale.basis, ripe_kg, hanging_kg * max(_turning_share(latest), 1e-4) / days


def _spared(season: Season, counted_on: int, first: bool) -> float:
    """What losses since the last pass or survey leave of a coming pick."""
    rules = season.evidence.rules
    spared = 1.0
    for loss in season.evidence.losses:
        days = loss.day.toordinal() - counted_on
        if days >= 0 and not loss.ripe_only:
            spared *= 1 - loss.share
        elif days >= 0 and first:
            spared *= 1 - loss.share * min(days / rules.interval_days(rules.method), 1)
    return spared

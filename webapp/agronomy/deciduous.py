"""The forecast for a block with one crop a year."""

from dataclasses import replace

import numpy as np

from webapp.agronomy.chart import curve_points, ripe_slopes
from webapp.agronomy.clock import weather_drift
from webapp.agronomy.evidence import HAND
from webapp.agronomy.fit import Fit, Posterior
from webapp.agronomy.futures import FUTURES, MEASURED, SHARED_WEATHER, as_futures, generator
from webapp.agronomy.priors import Guess
from webapp.agronomy.ranges import Floats, range_of
from webapp.agronomy.results import Calibration, DateBasis, Estimate, Forecast, KgBasis, SetupCalibration, Status
from webapp.agronomy.rows import row_outlooks
from webapp.agronomy.scale import BERRIES, PLANTS, WEIGHT
from webapp.agronomy.schedule import Bushes, Slot, coming_picks, pick_draws, rest_of_pass, schedule, skipped_numbers
from webapp.agronomy.season import Season
from webapp.agronomy.verdict import date_basis

ROW_START_SD_DAYS = 1.5  # between rows, which matters where few of them are sampled
PACE_COVERED_DAYS = 7  # this far ahead, doubt about the curve's spread already covers a change of pace
GIVEN_UP_INTERVALS = 3  # with no pass or survey for this long, the harvest is over
OVERRIPE_DAYS = 30  # after nearly all of the crop has turned, nothing is left to plan


def deciduous_forecast(season: Season) -> Forecast:
    rng = generator(season.evidence.block)
    fit = Fit(season)
    kg_basis, dates = fit.scale.basis, date_basis(season)
    with_kg, with_dates = kg_basis != KgBasis.NONE, dates != DateBasis.NONE
    if not (with_kg or with_dates or season.surveys):
        return Forecast(season.as_of, Status.NO_DATA)

    posterior = fit.posterior(rng)
    log_kg = posterior.logs[BERRIES] + posterior.logs[WEIGHT] + posterior.logs[PLANTS] - np.log(1000)
    futures = as_futures(log_kg, kg_basis, rng)
    crop_kg = np.exp(log_kg[futures])
    guess = _with_drift(season, fit.priors.guess(posterior.z[:, futures]), rng)

    over = _is_over(season, guess)
    today = season.as_of.toordinal() + 0.5
    now = fit.hanging(guess, np.array([today]))
    slots = [] if over else schedule(season, Bushes(guess.ripening, today, now.ripe[0], now.standing[0], crop_kg), rng)
    slots = _as_expected(fit, slots)
    rest = [rest_of_pass(season, guess.pass_done)] if (guess.pass_done < 1).any() else []
    picks = coming_picks(season, slots, with_kg) if with_dates else ()
    under_way = bool(season.passes) and not season.passes[-1].finished
    finished = not picks and not under_way and (bool(season.passes) or season.edits.ended_by(1))

    season_kg = np.full(FUTURES, season.picked_kg)
    if not finished:
        season_kg += sum(slot.kg for slot in rest + slots)
        # Until someone says, missing fruit was picked in half of the futures and lost in the rest.
        missing = now.taken[len(season.passes) :][: len(season.missing)]
        season_kg += (rng.random(FUTURES) < 0.5) * crop_kg * sum(missing)
    return Forecast(
        as_of=season.as_of,
        status=Status.FINISHED if finished else Status.TRACKING,
        date_basis=dates,
        kg_basis=kg_basis,
        picks=picks,
        season_kg=range_of(season_kg) if finished or (with_kg and not over) else None,
        rest_of_pass_kg=range_of(rest[0].kg) if rest and under_way and with_kg else None,
        skipped=skipped_numbers(season),
        rows=row_outlooks(season.surveys, ripe_slopes(fit, guess)),
        curve=curve_points(fit, guess, picks),
        used_weather=season.clock.uses_weather,
        calibration=_calibration(fit, posterior) if kg_basis in MEASURED else None,
        draws=pick_draws(season, rest + slots, with_kg) if with_dates and not finished else (),
    )


def _with_drift(season: Season, guess: Guess, rng: np.random.Generator) -> Guess:
    """Before a harvest starts, coming weather and the unsampled rows can still move it."""
    if season.passes or season.missing:
        return guess
    start = guess.ripening.start
    known_to = season.coloured[-1].day if season.coloured and not season.clock.uses_weather else season.as_of
    ahead = float(np.median(start)) + (season.as_of - known_to).days
    drift = weather_drift(ahead - PACE_COVERED_DAYS) * SHARED_WEATHER
    if sampled := len({row for survey in season.coloured for row in survey.rows}):
        unsampled = 1 / sampled - 1 / max(len(season.evidence.plants), sampled)
        drift = drift + ROW_START_SD_DAYS * np.sqrt(unsampled) * rng.standard_normal(FUTURES)
    return replace(guess, ripening=replace(guess.ripening, start=start + drift))


def _is_over(season: Season, guess: Guess) -> bool:
    rules, edits = season.evidence.rules, season.edits
    if season.surveys and not season.stale:
        return False
    if season.passes:
        coming = season.passes[-1].number + 1
        quiet = (season.as_of - season.passes[-1].last_day).days
        if edits.moved_to(coming) or edits.skips(coming):
            return quiet > 2 * OVERRIPE_DAYS
        return quiet > GIVEN_UP_INTERVALS * max(rules.interval_days(edits.method(coming)), 7)
    return bool(np.median(guess.ripening.turned(np.array(-float(OVERRIPE_DAYS)))) > 0.9)


def _as_expected(fit: Fit, slots: list[Slot]) -> list[Slot]:
    """With nothing but an expected yield, the plan adds up to exactly that."""
    season = fit.season
    expected = season.expected_kg or (season.last.kg if season.last else None)
    evidence = season.evidence
    if not expected or not slots or fit.scale.counted or evidence.picks or evidence.losses or evidence.edits:
        return slots
    factor = expected / np.median(np.sum([slot.kg for slot in slots], axis=0))
    return [replace(slot, kg=slot.kg * factor) for slot in slots]


def _calibration(fit: Fit, posterior: Posterior) -> Calibration | None:
    def estimate(logs: Floats) -> Estimate:
        return Estimate(float(logs.mean()), float(logs.std()))

    if not fit.season.evidence.total_plants:
        return None
    guess = fit.priors.guess(posterior.z)
    setups = tuple(
        SetupCalibration(
            setup, estimate(posterior.logs[WEIGHT] - posterior.logs[setup]), estimate(guess.optics[setup].ripe_bias)
        )
        for setup in fit.scale.counted
        if setup != HAND
    )
    return Calibration(setups, estimate(np.log(guess.ripening.spread)) if fit.season.passes else None)

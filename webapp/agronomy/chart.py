"""The fitted curve day by day, as the block page draws it and as rows are measured against it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from webapp.agronomy.curve import Removal
from webapp.agronomy.evidence import HAND
from webapp.agronomy.fit import Fit
from webapp.agronomy.priors import Guess
from webapp.agronomy.ranges import LEVELS
from webapp.agronomy.results import ComingPick, CurvePoint, Range

DAYS_BEFORE, DAYS_AFTER = 21, 7  # the first pick, and the last
MOST_DAYS = 240


def curve_points(fit: Fit, guess: Guess, picks: Sequence[ComingPick]) -> tuple[CurvePoint, ...]:
    season = fit.season
    planned = [pick.day.p50.toordinal() for pick in picks]
    picking = [each.first_day.toordinal() for each in season.passes] + planned
    if not picking:
        return ()
    surveyed = [each.day.toordinal() for each in season.surveys]
    last = max(picking + surveyed) + DAYS_AFTER
    days = np.arange(max(min(picking[0] - DAYS_BEFORE, *surveyed, last), last - MOST_DAYS), last + 1, dtype=float)
    state = fit.hanging(guess, days, [Removal(day + 0.25, day, guess.ripening.picked_share) for day in planned])
    optics = guess.optics[season.surveys[-1].setup if season.surveys else HAND]
    seen = np.array(optics.see(state.immature, state.semi_ripe, state.ripe))
    shares = seen / (seen.sum(axis=0) + 1e-12)
    turned, ripe = np.quantile(state.turned, LEVELS, axis=1).T, np.quantile(shares[2], LEVELS, axis=1).T
    immature, semi_ripe = np.median(shares[:2], axis=2).round(4).tolist()
    return tuple(
        CurvePoint(
            date.fromordinal(int(day)),
            Range(*turned[i].round(4).tolist()),
            Range(*ripe[i].round(4).tolist()),
            semi_ripe[i],
            immature[i],
        )
        for i, day in enumerate(days)
    )


def ripe_slopes(fit: Fit, guess: Guess) -> list[float]:
    """For each survey, how much a day's lead raises the log odds of ripe fruit."""
    season = fit.season
    if not season.coloured:
        return [0.0] * len(season.surveys)
    days = np.array([each.day.toordinal() for each in season.surveys], dtype=float)
    odds = []
    for lead in (1, -1):
        state = fit.hanging(replace(guess, ripening=replace(guess.ripening, start=guess.ripening.start - lead)), days)
        odds.append(np.log((state.ripe + 1e-3) / (state.immature + state.semi_ripe + 1e-3)))
    slopes = np.median(odds[0] - odds[1], axis=1) / 2
    return list(np.where(days >= season.coloured[0].day.toordinal(), slopes, 0).tolist())

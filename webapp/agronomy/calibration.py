"""Turning what a camera sees into what hangs: stripped bushes, and calibrations carried between blocks and seasons."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from webapp.agronomy.ranges import Floats
from webapp.agronomy.results import Calibration, Estimate, SetupCalibration

PLANT_VISIBILITY_SD = 0.45  # log SD between plants: 10% to 40% is visible on most of 60 real ones (Adunola and others)
PRIOR_PLANTS = 3  # weight of that figure against the scatter of the bushes at hand

# Log SDs of (grams per berry seen, ripe bias, spread), from judgement.
BETWEEN_BLOCKS = (0.4, 0.25, 0.2)
BETWEEN_SEASONS = (0.2, 0.15, 0.2)


def visibility(seen: Floats, counted: Floats) -> Estimate:
    """Log of the share of a bush's berries that a photo shows, from bushes both photographed and counted by hand.

    A ratio of sums, since a total is wanted and heavy bushes weigh more in it.
    """
    scatter = float(((seen / seen.sum() - counted / counted.sum()) ** 2).sum())
    bushes = len(seen)
    variance = (bushes * scatter + PRIOR_PLANTS * PLANT_VISIBILITY_SD**2 / bushes) / (bushes - 1 + PRIOR_PLANTS)
    return Estimate(math.log(seen.sum() / counted.sum()), math.sqrt(variance))


def pool(calibrations: Sequence[Calibration]) -> Calibration | None:
    """What a cultivar's calibrated blocks say about another of its blocks."""
    by_setup: dict[str, list[SetupCalibration]] = defaultdict(list)
    for calibration in calibrations:
        for each in calibration.setups:
            by_setup[each.setup].append(each)
    if not by_setup:
        return None
    grams_sd, bias_sd, spread_sd = BETWEEN_BLOCKS
    spreads = [each.spread_days for each in calibrations if each.spread_days]
    setups = tuple(
        SetupCalibration(
            setup,
            _another([each.grams_per_seen for each in blocks], grams_sd),
            _another([each.ripe_bias for each in blocks], bias_sd),
        )
        for setup, blocks in sorted(by_setup.items())
    )
    return Calibration(setups, _another(spreads, spread_sd) if spreads else None)


def _another(estimates: list[Estimate], usual_sd: float) -> Estimate:
    """A further block differs as these do, however well each of them is known."""
    means, sds = np.array(sorted((each.mean, each.sd) for each in estimates)).T
    blocks = len(means)
    between = (blocks * means.var() + PRIOR_PLANTS * usual_sd**2) / (blocks - 1 + PRIOR_PLANTS)
    weights = 1 / (between + sds**2)
    return Estimate(float(np.average(means, weights=weights)), math.sqrt(between + 1 / weights.sum()))


def a_year_on(calibration: Calibration) -> Calibration:
    """Last season's calibration, widened for pruning and growth."""

    def widened(estimate: Estimate, sd: float) -> Estimate:
        return replace(estimate, sd=math.hypot(estimate.sd, sd))

    grams_sd, bias_sd, spread_sd = BETWEEN_SEASONS
    setups = tuple(
        SetupCalibration(each.setup, widened(each.grams_per_seen, grams_sd), widened(each.ripe_bias, bias_sd))
        for each in calibration.setups
    )
    return Calibration(setups, widened(calibration.spread_days, spread_sd) if calibration.spread_days else None)

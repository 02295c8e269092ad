"""What is believed before this season's evidence, as maps from standard normal draws. SDs are from judgement."""

import math
from dataclasses import dataclass

import numpy as np

from webapp.agronomy.curve import Ripening
from webapp.agronomy.evidence import HAND
from webapp.agronomy.ranges import Floats
from webapp.agronomy.season import Season

SPREAD_SD, SEMI_RIPE_DAYS_SD, SKEW_SD = 0.3, 0.35, 0.9  # of the logarithm
PICKED_SD = 0.4  # of the log odds
SHRINK_SD = 0.03
FLUSH_FROM = 0.6  # standard normal draws above this have a second flush: about one in four
FLUSH_MOST_SHARE, FLUSH_LAG_DAYS = 0.33, 21.0
RIPE_BIAS_SD = 0.25
# Confusion rates, and the SDs of their log odds.
SEMI_AS_IMMATURE = (0.2, 0.7)
IMMATURE_AS_SEMI = (0.025, 0.8)
UNRIPE_AS_RIPE = (0.0001, 2.0)
OWN_OPTICS = 4  # the latest set-ups are fitted one by one, and any before them together

START_SD_DAYS = 10.0  # about a first guess from this season's own evidence
MANAGER_SD_DAYS, LAST_SEASON_SD_DAYS = 5.0, 4.0  # coming weather adds to both
GREEN_LEAD_DAYS = 35.0
DAYS_PER_LOG_ODDS = 2.2  # of ripe fruit, early on the default curve


@dataclass(frozen=True)
class Optics:
    """How one set-up misreads fruit."""

    ripe_bias: Floats  # log
    semi_as_immature: Floats
    immature_as_semi: Floats
    unripe_as_ripe: Floats

    def see(self, immature: Floats, semi_ripe: Floats, ripe: Floats) -> tuple[Floats, Floats, Floats]:
        swapped = immature * self.immature_as_semi - semi_ripe * self.semi_as_immature
        false_ripe = (immature + semi_ripe) * self.unripe_as_ripe
        return immature - swapped, semi_ripe + swapped, ripe * np.exp(self.ripe_bias) + false_ripe


@dataclass(frozen=True)
class Guess:
    ripening: Ripening
    optics: dict[str, Optics]
    pass_done: Floats  # share of the latest pass that is logged
    loss_error: Floats  # log odds added to every logged loss
    missing_shares: list[Floats]  # of the ripe fruit, in each unexplained collapse


def expit(x: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(x / 2))


def logit(share: float) -> float:
    return math.log(share / (1 - share))


def _uniform(z: Floats) -> Floats:
    return expit(1.702 * z)


class Priors:
    def __init__(self, season: Season) -> None:
        self._season = season
        cameras = list(dict.fromkeys(each.setup for each in reversed(season.surveys) if each.setup != HAND))
        self._slots = {setup: min(index, OWN_OPTICS) for index, setup in enumerate(cameras)}
        self._cameras = cameras[: OWN_OPTICS + 1]
        self._start_share = season.evidence.rules.start_share(season.edits.method(1))
        self._start = self._first_guess()
        self.size = 10 + 4 * len(self._cameras) + len(season.missing)

    def shares_optics(self, setup: str) -> bool:
        return self._slots.get(setup) == OWN_OPTICS

    def guess(self, z: Floats) -> Guess:
        season, rules = self._season, self._season.evidence.rules
        draws = iter(z)
        known = season.carried.spread_days or season.borrowed.spread_days
        spread, spread_sd = (known.mean, known.sd) if known else (math.log(rules.spread_days), SPREAD_SD)
        ripening = Ripening(
            start=self._start[0] + self._start[1] * next(draws),
            start_share=np.full(z.shape[1], self._start_share),
            spread=np.exp(spread + spread_sd * next(draws)),
            skew=np.clip(rules.skew * np.exp(SKEW_SD * next(draws)), 0.01, 8),
            semi_ripe_days=rules.semi_ripe_days * np.exp(SEMI_RIPE_DAYS_SD * next(draws)),
            flush_share=FLUSH_MOST_SHARE * np.tanh(1.6 * np.maximum(next(draws) - FLUSH_FROM, 0)),
            flush_lag=FLUSH_LAG_DAYS * np.exp(0.25 * next(draws)),
            picked_share=expit(logit(rules.picked_share) + PICKED_SD * next(draws)),
            shrink=math.log(1 - rules.berry_shrink_share) + SHRINK_SD * next(draws),
        )
        fitted = [self._optics(setup, *(next(draws) for _ in range(4))) for setup in self._cameras]
        optics = {setup: fitted[slot] for setup, slot in self._slots.items()}
        zero = np.zeros(z.shape[1])
        optics[HAND] = Optics(zero, zero, zero + 0.002, zero + 1e-5)
        return Guess(
            ripening=ripening,
            optics=optics,
            pass_done=self._pass_done(_uniform(next(draws))),
            loss_error=0.4 * next(draws),
            missing_shares=[0.3 + 0.68 * _uniform(each) for each in draws],
        )

    def _optics(self, setup: str, bias: Floats, *confusions: Floats) -> Optics:
        known = self._season.known_setups.get(setup)
        mean, sd = (known.ripe_bias.mean, known.ripe_bias.sd) if known else (0.0, RIPE_BIAS_SD)
        usual = (SEMI_AS_IMMATURE, IMMATURE_AS_SEMI, UNRIPE_AS_RIPE)
        rates = (expit(logit(rate) + width * z) for (rate, width), z in zip(usual, confusions, strict=True))
        return Optics(mean + sd * bias, *rates)

    def _pass_done(self, chance: Floats) -> Floats:
        passes = self._season.passes
        if not passes or passes[-1].chance_finished == 1:
            return np.ones_like(chance)
        last = passes[-1]
        if last.cover < 1:
            return np.asarray(last.cover ** (0.6 + 0.8 * chance))
        short = np.maximum(chance - last.chance_finished, 0) / (1 - last.chance_finished)
        return np.asarray(0.1**short)

    def _first_guess(self) -> tuple[float, float]:
        """Mean and SD of the clock reading at which the harvest is due to start."""
        season = self._season
        day: float
        if season.passes:
            day, sd = season.passes[0].first_day.toordinal(), START_SD_DAYS
        elif season.coloured:
            survey = max(season.coloured, key=lambda each: min(each.ripe, self._start_share))
            lead = DAYS_PER_LOG_ODDS * (logit(self._start_share) - logit(min(max(survey.ripe, 0.001), 0.95)))
            day, sd = survey.day.toordinal() + lead, START_SD_DAYS
        elif season.expected_start:
            day, sd = season.expected_start.toordinal() - 0.5, MANAGER_SD_DAYS
        elif season.last:
            day, sd = season.last.start.toordinal() - 0.5, LAST_SEASON_SD_DAYS
        else:
            day, sd = season.as_of.toordinal() + GREEN_LEAD_DAYS, START_SD_DAYS
        return float(season.clock.at(np.array(day, dtype=float))), sd

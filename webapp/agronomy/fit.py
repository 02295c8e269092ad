"""How well a guess explains a season's surveys and passes, and the draws that explain them best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from webapp.agronomy.curve import Hanging, Removal, hanging
from webapp.agronomy.evidence import HAND
from webapp.agronomy.priors import Guess, Priors, expit, logit
from webapp.agronomy.ranges import Floats
from webapp.agronomy.sampler import sample
from webapp.agronomy.scale import Fruit, Scale
from webapp.agronomy.season import Season
from webapp.agronomy.surveys import Survey

PARTICLES = 1200
MOST_SURVEYS = 20  # daily surveys share their errors, and thinning them bounds the time a fit takes

# SDs of a survey's log odds that no number of photos removes: light, and a law that is never quite the true one.
SURVEY_SD = 0.08
TAIL_SD = 0.16  # more for each unit of log odds beyond TAIL_FROM
TAIL_FROM = 3.0
UNSURE_SD = 0.5  # halfway through a pass, or by a set-up without optics of its own
TAIL_WEIGHT = 5.0  # Student's degrees of freedom, so that one odd survey does not bend the season

# Most crews start within a day of the rule, and the rest whenever they can.
ON_RULE_CHANCE, ON_RULE_SD_DAYS, OFF_RULE_SD_DAYS = 0.7, 0.7, 6.0
DONE_OPTIONS = np.array([0.0, 0.5, 1.0])  # how much of a same-day pass came before a survey


@dataclass(frozen=True)
class Posterior:
    z: Floats  # standard normal draws behind the guesses
    logs: dict[str, Floats]  # of the scale's unknowns


class Fit:
    def __init__(self, season: Season) -> None:
        self.season = season
        self.priors = Priors(season)
        self.surveys = _thinned(season)
        self.scale = Scale(season, self.surveys, season.passes)
        self._days = np.array([each.day.toordinal() for each in self.surveys], dtype=float)
        self._middles = [each.middle for each in season.passes]
        self._started_by_rule = (
            bool(season.passes)
            and season.passes[0].number == 1
            and not season.edits.moved_to(1)
            and not any(before < season.passes[0].first_day for before, _ in season.missing)
        )
        self._sightings = [_Sighting(each, self.priors.shares_optics(each.setup), season) for each in self.surveys]

    def posterior(self, rng: np.random.Generator) -> Posterior:
        z = sample(self._log_likelihood, self.priors.size, PARTICLES, rng)
        if self.scale.discount_outliers(self._explain(self.priors.guess(z))[1]):
            z = sample(self._log_likelihood, self.priors.size, PARTICLES, rng)
        return Posterior(z, self.scale.draw(self._explain(self.priors.guess(z))[1], rng))

    def removals(self, guess: Guess) -> list[Removal]:
        """Passes first, then unexplained collapses, then logged losses."""
        season, picked = self.season, guess.ripening.picked_share
        passes = [
            Removal(each.last_day.toordinal() + 0.25, middle, picked * (each.cover if each.finished else 1))
            for each, middle in zip(season.passes, self._middles, strict=True)
        ]
        # Fruit keeps turning, so a collapse that still shows is recent.
        days = [max(after.toordinal() - 1.5, before.toordinal() + 0.5) for before, after in season.missing]
        missing = [Removal(day, day, share) for day, share in zip(days, guess.missing_shares, strict=True)]
        losses = [
            Removal(
                each.day.toordinal() - 0.25,
                each.day.toordinal(),
                expit(logit(min(each.share, 0.9999)) + guess.loss_error),
                each.ripe_only,
            )
            for each in season.evidence.losses
            if each.share > 0
        ]
        return passes + missing + losses

    def hanging(self, guess: Guess, days: Floats, planned: Sequence[Removal] = ()) -> Hanging:
        season = self.season
        removals = [*self.removals(guess), *planned]
        return hanging(guess.ripening, season.clock, days, removals, season.evidence.rules.daily_loss_share)

    def _log_likelihood(self, z: Floats) -> Floats:
        guess = self.priors.guess(z)
        score, fruit = self._explain(guess)
        score += self.scale.log_likelihood(fruit)
        season = self.season
        if self._started_by_rule:
            late = season.clock.at(np.array(season.passes[0].first_day.toordinal() - 0.5)) - guess.ripening.start
            on_rule = np.log(ON_RULE_CHANCE / ON_RULE_SD_DAYS) - 0.5 * (late / ON_RULE_SD_DAYS) ** 2
            off_rule = np.log((1 - ON_RULE_CHANCE) / OFF_RULE_SD_DAYS) + _student((late / OFF_RULE_SD_DAYS) ** 2)
            score += np.logaddexp(on_rule, off_rule)
        return score

    def _explain(self, guess: Guess) -> tuple[Floats, Fruit]:
        """The surveys' stage shares scored, and what the scale needs to score the rest."""
        state = self.hanging(guess, np.append(self._days, self.season.as_of.toordinal()))
        score = np.zeros_like(guess.pass_done)
        seen = np.empty((len(self.surveys), len(score)))
        for index, sighting in enumerate(self._sightings):
            part, seen[index] = sighting.explain(
                guess, state.immature[index], state.semi_ripe[index], state.ripe[index]
            )
            score += part
        taken = [np.log(share + 1e-6) for share in state.taken[: len(self._middles)]]
        if taken:
            taken[-1] += np.log(guess.pass_done)
        bias = {setup: optics.ripe_bias for setup, optics in guess.optics.items()}
        return score, Fruit(seen, taken, guess.ripening.shrink, bias)


class _Sighting:
    """One survey as two log odds: ripe to unripe, and semi-ripe to immature."""

    def __init__(self, survey: Survey, shares_optics: bool, season: Season) -> None:
        self._survey = survey
        immature, semi_ripe, ripe = survey.shares * survey.berries
        self._unripe = immature + semi_ripe
        shared = UNSURE_SD**2 * shares_optics
        self._ripe_odds, self._ripe_variance = _odds(ripe, self._unripe, survey.ripe_variance + shared)
        self._semi_odds, self._semi_variance = _odds(semi_ripe, immature, survey.semi_variance + shared)
        if survey.pass_done:
            current = next(each for each in season.passes if each.first_day <= survey.day <= each.last_day)
            self._days_into_pass = (survey.day - current.first_day).days
            least, most = np.array(survey.pass_done) * current.cover
            done = (least + most) / 2
            partly = 0.02 if {least, most} <= {0, 1} else 0.4
            weights = np.array([(1 - partly) * (1 - done), partly, (1 - partly) * done]) + 0.01
            self._variances = (self._ripe_variance + UNSURE_SD**2 * (DONE_OPTIONS == 0.5))[:, None]
            self._log_weights = np.log(weights)[:, None] - 0.5 * np.log(self._variances)

    def explain(self, guess: Guess, immature: Floats, semi_ripe: Floats, ripe: Floats) -> tuple[Floats, Floats]:
        """The log likelihood, and the log of the share of the crop in view."""
        survey = self._survey
        if survey.pass_done:
            regrown = np.minimum(0.75 * semi_ripe * self._days_into_pass / guess.ripening.semi_ripe_days, ripe)
            ripe = ripe - DONE_OPTIONS[:, None] * guess.ripening.picked_share * (ripe - regrown)
        immature, semi_ripe, ripe = guess.optics[survey.setup].see(immature, semi_ripe, ripe)
        unripe = immature + semi_ripe + 1e-9
        in_view = unripe + ripe
        semi_misfit = _expected_odds(semi_ripe / unripe, self._unripe) - self._semi_odds
        ripe_misfit = _expected_odds(ripe / in_view, survey.berries) - self._ripe_odds
        score = _student(semi_misfit**2 / self._semi_variance)
        if not survey.pass_done:
            return score + _student(ripe_misfit**2 / self._ripe_variance), np.log(in_view)
        options = np.exp(self._log_weights + _student(ripe_misfit**2 / self._variances))
        either = options.sum(axis=0)
        return score + np.log(either), (options * np.log(in_view)).sum(axis=0) / either


def _odds(part: float, rest: float, between_bushes: float) -> tuple[float, float]:
    odds = float(np.log((part + 0.5) / (rest + 0.5)))
    tail = TAIL_SD * max(abs(odds) - TAIL_FROM, 0)
    # The scatter between bushes already holds the counting noise, unless there were too few berries to scatter.
    return odds, max(between_bushes, 1 / (part + 0.5) + 1 / (rest + 0.5)) + (SURVEY_SD + tail) ** 2


def _expected_odds(share: Floats, berries: float) -> Floats:
    part = share * berries
    return np.asarray(np.log((part + 0.5) / (berries - part + 0.5)))


def _student(squared: Floats) -> Floats:
    return np.asarray(-(TAIL_WEIGHT + 1) / 2 * np.log1p(squared / TAIL_WEIGHT))


def _thinned(season: Season) -> list[Survey]:
    """Drop the surveys that add least: small, green and close to another by the same set-up.

    The first and the last stay, and so do the latest days with hand counts, which calibrate.
    """
    surveys = season.surveys
    coloured = season.coloured[0].day if season.coloured else season.as_of
    by_hand = sorted({each.day for each in surveys if each.setup == HAND})[-3:]
    days = np.array([each.day.toordinal() for each in surveys])
    setups = np.array([season.setups.index(each.setup) for each in surveys])
    worth = np.array([(0.2 + (each.day >= coloured)) / (each.ripe_variance + SURVEY_SD**2) for each in surveys])
    worth[[i for i, each in enumerate(surveys) if each.day in by_hand or i in (0, len(surveys) - 1)]] *= 1e6
    kept = np.argsort(setups, kind="stable")
    while len(kept) > MOST_SURVEYS:
        gaps = np.where(np.diff(setups[kept], prepend=-1), 7, np.minimum(np.diff(days[kept], prepend=0) + 0.5, 14))
        kept = np.delete(kept, np.argmin(gaps * worth[kept]))
    return [surveys[i] for i in sorted(kept)]

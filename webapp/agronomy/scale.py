"""From shares of the crop to kilograms.

In logarithms, berries per bush, berry weight, plants and each set-up's visibility only ever add up. So every count,
pass and weighing is one linear equation in them, solved exactly for each draw of the ripening curve.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from webapp.agronomy.calibration import visibility
from webapp.agronomy.evidence import HAND, SamplePick
from webapp.agronomy.passes import Pass
from webapp.agronomy.ranges import Floats
from webapp.agronomy.results import KgBasis
from webapp.agronomy.season import Season
from webapp.agronomy.surveys import LIGHT_SD, Survey

BERRIES, WEIGHT, PLANTS = "berries", "weight", "plants"  # the other unknowns are named after their set-up

# Log SDs, from judgement.
UNKNOWN_SD = 6.0
VISIBILITY_SD = 0.55
HAND_COUNT_SD = 0.06  # missed berries, and sampled rows that are not the whole block
BERRY_WEIGHT_SD = 0.2
WEIGHING_SD = 0.05
PASS_SD = 0.075
SAMPLE_SD = 0.2
MANAGER_KG_SD = 0.18  # growers are usually 5% to 15% off (Hortifrut), and more so months ahead
LAST_SEASON_KG_SD = 0.3
TYPICAL_BERRIES = 1500
HARVESTED_SHARE = 0.84  # of the crop at first-pick weight, after shrinking berries and fruit left or lost
OUTLIER_SDS = 4.0
BLUNDER_ODDS = math.exp(-(OUTLIER_SDS**2) / 2)


@dataclass(frozen=True)
class Fruit:
    """What the ripening curve says in each draw, as the equations need it."""

    seen: Floats  # per survey: log of the share of the crop in view, were visibility 1
    taken: Sequence[Floats]  # per pass: log of the share of the crop logged
    shrink: Floats
    ripe_bias: dict[str, Floats]


@dataclass(frozen=True)
class _Equation:
    terms: dict[str, int]
    value: float
    sd: float
    less: Callable[[Fruit], Floats] | None  # the part of the value that the curve explains


class Scale:
    def __init__(self, season: Season, surveys: Sequence[Survey], passes: Sequence[Pass]) -> None:
        self._season = season
        self._equations: list[_Equation] = []
        stripped = self._add_stripped_bushes(surveys)
        counted = [(i, each) for i, each in enumerate(surveys) if each.per_bush and i not in stripped]
        self.counted = list(dict.fromkeys(each.setup for _, each in counted))
        self._add_priors()
        for index, survey in counted:
            self._add_count(index, survey)
        for index, each in enumerate(passes):
            self._add_pass(index, each)
        sampled = self._add_samples()
        self.basis = self._basis(any(each.finished for each in passes), bool(stripped), sampled)
        self._add_expectation()
        self._unknowns = list(dict.fromkeys(name for each in self._equations for name in each.terms))
        self._design = np.array([[each.terms.get(name, 0) for name in self._unknowns] for each in self._equations])
        self._sds = np.array([each.sd for each in self._equations])
        self._solve()

    def log_likelihood(self, fruit: Fruit) -> Floats:
        """Any one measurement may be a blunder, so that the curve is not bent to meet it."""
        squares = (self._misfit @ self._values(fruit)) ** 2
        without = 0.5 * self._surprise[:, None] ** 2 * squares + math.log(BLUNDER_ODDS)
        best = np.maximum(without.max(axis=0), 0)
        return np.asarray(best + np.log(np.exp(-best) + np.exp(without - best).sum(axis=0)) - 0.5 * squares.sum(axis=0))

    def draw(self, fruit: Fruit, rng: np.random.Generator) -> dict[str, Floats]:
        """Logs of the unknowns."""
        half = rng.standard_normal((len(self._unknowns), len(fruit.shrink) // 2))
        noise = np.linalg.cholesky(self._covariance) @ np.hstack([half, -half])
        return dict(zip(self._unknowns, self._estimator @ self._values(fruit) + noise, strict=True))

    def discount_outliers(self, fruit: Fruit) -> bool:
        """Stop trusting a measurement that all the others contradict, such as a slipped decimal point."""
        values = self._values(fruit).mean(axis=1)
        for found in range(len(values)):
            surprise = self._surprise * np.abs(self._misfit @ values)
            worst = int(surprise.argmax())
            if surprise[worst] < OUTLIER_SDS:
                return found > 0
            self._sds[worst] *= surprise[worst]
            self._solve()
        return True

    def _solve(self) -> None:
        whitened = self._design / self._sds[:, None]
        inverse = np.linalg.pinv(whitened)
        self._covariance = inverse @ inverse.T
        self._estimator = inverse / self._sds
        self._misfit = (np.eye(len(whitened)) - whitened @ inverse) / self._sds
        # From a measurement's misfit to the SDs by which it differs from what all the others say.
        measured = np.array([each.less is not None for each in self._equations])
        self._surprise = measured / np.sqrt(np.diag(self._misfit) * self._sds + 1e-3)

    def _values(self, fruit: Fruit) -> Floats:
        values = np.empty((len(self._equations), len(fruit.shrink)))
        for row, each in zip(values, self._equations, strict=True):
            row[:] = each.value - each.less(fruit) if each.less else each.value
        return values

    def _add(
        self, terms: dict[str, int], value: float, sd: float, less: Callable[[Fruit], Floats] | None = None
    ) -> None:
        self._equations.append(_Equation(terms, value, sd, less))

    def _add_priors(self) -> None:
        season, rules = self._season, self._season.evidence.rules
        plants = season.evidence.total_plants
        self._add({BERRIES: 1}, math.log(TYPICAL_BERRIES), UNKNOWN_SD)
        self._add({WEIGHT: 1}, math.log(rules.berry_g), BERRY_WEIGHT_SD)
        self._add({PLANTS: 1}, math.log(plants or 1000), 0.01 if plants else UNKNOWN_SD)
        # Only one set-up gets the default visibility. Later ones are measured against the crop as it is already
        # known, so that a camera which sees more does not make more fruit.
        cameras = [setup for setup in self.counted if setup != HAND]
        known = [setup for setup in cameras if setup in season.known_setups]
        for setup in dict.fromkeys([*season.setups, *(each.seen_by for each in season.evidence.samples)]):
            if setup == HAND:
                self._add({HAND: 1}, 0, HAND_COUNT_SD)
            elif setup in known:
                grams = season.known_setups[setup].grams_per_seen
                self._add({WEIGHT: 1, setup: -1}, grams.mean, grams.sd)
            else:
                anchor = not known and setup in cameras[:1]
                self._add({setup: 1}, -math.log(rules.berries_per_seen), VISIBILITY_SD if anchor else UNKNOWN_SD)

    def _add_stripped_bushes(self, surveys: Sequence[Survey]) -> set[int]:
        """Hand counts of the very bushes photographed measure visibility, free of the luck of which bushes they are."""
        pairs: dict[str, list[tuple[float, float]]] = defaultdict(list)
        used = set()
        for index, hand in enumerate(surveys):
            for photo in surveys:
                if (
                    hand.setup != HAND
                    or photo.setup == HAND
                    or (photo.day, photo.pass_done) != (hand.day, hand.pass_done)
                ):
                    continue
                rows = [(photo.rows.get(name), row) for name, row in hand.rows.items()]
                same = [
                    (seen.per_bush * seen.bushes, row.per_bush * row.bushes)
                    for seen, row in rows
                    if seen and seen.per_bush and row.per_bush and seen.bushes == row.bushes
                ]
                if len(same) == len(rows):
                    pairs[photo.setup] += same
                    used.add(index)
        for setup, bushes in pairs.items():
            estimate = visibility(*np.array(bushes).T)
            self._add({setup: 1}, estimate.mean, estimate.sd)
        return used

    def _add_count(self, index: int, survey: Survey) -> None:
        assert survey.per_bush
        sd = math.sqrt(survey.load_variance)
        self._add({BERRIES: 1, survey.setup: 1}, math.log(survey.per_bush), sd, lambda fruit: fruit.seen[index])

    def _add_pass(self, index: int, logged: Pass) -> None:
        # Late passes are small, and the curve is least sure in its tail.
        sd = PASS_SD * max(1, 1.5 ** min(index - 2, 5)) * (1 if logged.cover == 1 else 2)
        terms = {BERRIES: 1, WEIGHT: 1, PLANTS: 1}
        self._add(terms, math.log(1000 * logged.kg), sd, lambda fruit: fruit.taken[index] + index * fruit.shrink)
        if logged.berry_g:
            self._add({WEIGHT: 1}, math.log(logged.berry_g), WEIGHING_SD, lambda fruit: index * fruit.shrink)

    def _add_samples(self) -> bool:
        by_setup: dict[str, list[SamplePick]] = defaultdict(list)
        for sample in self._season.evidence.samples:
            if sample.kg > 0 and sample.ripe_seen > 0:
                by_setup[sample.seen_by].append(sample)
        for setup, samples in by_setup.items():
            self._add_samples_of(setup, samples)
        return any(setup in self.counted for setup in by_setup)

    def _add_samples_of(self, setup: str, samples: list[SamplePick]) -> None:
        seen, days = sum(each.ripe_seen for each in samples), {each.day for each in samples}
        picks = float(np.mean([self._passes_before(each.day) for each in samples]))
        sd = math.sqrt(SAMPLE_SD**2 / len(samples) + LIGHT_SD**2 / len(days) + 1 / seen + WEIGHING_SD**2)
        grams = math.log(1000 * sum(each.kg for each in samples) / seen)
        self._add({WEIGHT: 1, setup: -1}, grams, sd, lambda f: picks * f.shrink - f.ripe_bias.get(setup, 0.0))
        if weights := [math.log(each.berry_g) for each in samples if each.berry_g]:
            self._add({WEIGHT: 1}, float(np.mean(weights)), WEIGHING_SD, lambda fruit: picks * fruit.shrink)

    def _passes_before(self, day: date) -> int:
        return sum(each.last_day < day for each in self._season.passes)

    def _basis(self, picked: bool, stripped: bool, sampled: bool) -> KgBasis:
        season = self._season
        counts = bool(self.counted and season.evidence.total_plants)
        carried = {each.setup for each in season.carried.setups}
        best_first = (
            (KgBasis.PICKS, picked),
            (KgBasis.SAMPLE_PICKS, counts and sampled),
            (KgBasis.HAND_COUNTS, counts and (stripped or HAND in self.counted)),
            (KgBasis.CARRIED, counts and not carried.isdisjoint(self.counted)),
            (KgBasis.MANAGER, season.expected_kg and not season.evidence.evergreen),
            (KgBasis.LAST_SEASON, season.last),
            (KgBasis.CULTIVAR, counts and not season.known_setups.keys().isdisjoint(self.counted)),
            (KgBasis.ROUGH, counts),
        )
        return next((basis for basis, applies in best_first if applies), KgBasis.NONE)

    def _add_expectation(self) -> None:
        season = self._season
        if self.basis == KgBasis.MANAGER and season.expected_kg:
            kg, sd = season.expected_kg, MANAGER_KG_SD
        elif self.basis == KgBasis.LAST_SEASON and season.last:
            kg, sd = season.last.kg, LAST_SEASON_KG_SD
        else:
            return
        self._add({BERRIES: 1, WEIGHT: 1, PLANTS: 1}, math.log(1000 * kg / HARVESTED_SHARE), sd)

"""Observations to surveys: what one set-up saw on one day, and how sure that is.

Bushes are the replicates, not berries, and more photos are more samples, not more fruit.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

import numpy as np

from webapp.agronomy.evidence import HAND, Evidence, Observation
from webapp.agronomy.passes import Pass
from webapp.agronomy.ranges import Floats
from webapp.agronomy.results import SurveyPoint

# Log SDs, from judgement.
BUSH_LOAD_SD = 0.35
BUSH_SHARE_SD = 0.35
ROW_LOAD_SD = 0.15
ROW_SHARE_SD = 0.2
LIGHT_SD = 0.1
PRIOR_SAMPLES = 4  # weight of the bush SDs above against the scatter that a survey shows


@dataclass(frozen=True)
class RowSample:
    counts: Floats  # immature, semi-ripe and ripe, summed over the samples
    samples: int
    per_bush: float | None
    bushes: float


@dataclass(frozen=True)
class Survey:
    day: date
    setup: str
    rows: dict[str, RowSample]
    shares: Floats  # immature, semi-ripe, ripe
    berries: float
    ripe_variance: float  # of the log odds of ripe, between bushes and rows
    semi_variance: float  # of the log odds of semi-ripe to immature
    per_bush: float | None
    load_variance: float  # of the log of per_bush
    pass_done: tuple[float, float] | None  # on a day of a pass: least and most of it done by then

    @property
    def ripe(self) -> float:
        return float(self.shares[2])

    def point(self) -> SurveyPoint:
        immature, semi_ripe, ripe = map(float, self.shares)
        samples = sum(row.samples for row in self.rows.values())
        return SurveyPoint(self.day, self.setup, immature, semi_ripe, ripe, samples, self.per_bush)


def surveys_of(evidence: Evidence, passes: Sequence[Pass]) -> list[Survey]:
    sampled_rows = len({each.row for each in evidence.observations})
    surveys = []
    for day, observations in groupby(evidence.observations, key=lambda each: each.day):
        current = next((each for each in passes if each.first_day <= day <= each.last_day), None)
        groups: dict[tuple[tuple[float, float] | None, str], list[Observation]] = defaultdict(list)
        for each in observations:
            groups[_pass_done(each, current) if current else None, each.seen_by].append(each)
        for (done, setup), group in sorted(groups.items()):
            if any(each.immature + each.semi_ripe + each.ripe for each in group):
                surveys.append(_survey(group, setup, done, sampled_rows, evidence))
    return surveys


def _pass_done(observation: Observation, current: Pass) -> tuple[float, float]:
    before = through = 0.0
    times = []
    for line in current.lines:
        before += line.kg * (line.day < observation.day)
        through += line.kg * (line.day <= observation.day)
        if line.day == observation.day:
            times.append(line.at)
    known = [at for at in times if at is not None]
    if observation.at is not None and known and len(known) == len(times):
        if observation.at < min(known):
            through = before
        elif observation.at > max(known):
            before = through
    total = current.kg
    return before / total, through / total


def _survey(
    group: list[Observation], setup: str, done: tuple[float, float] | None, sampled_rows: int, evidence: Evidence
) -> Survey:
    counts = np.array([(each.immature, each.semi_ripe, each.ripe) for each in group], dtype=float)
    bushes = np.array([each.bushes or 0.0 for each in group])
    names, row_of = np.unique([each.row for each in group], return_inverse=True)
    rows = {str(name): _row(counts[row_of == i], bushes[row_of == i]) for i, name in enumerate(names)}

    # A row photographed often is better known, but is no larger a part of the block.
    plants = [evidence.plants.get(name) for name in rows]
    sizes = np.array(plants if all(plants) else [1.0] * len(rows), dtype=float)
    samples = np.array([row.samples for row in rows.values()])
    weights = sizes / sizes.mean() / (ROW_SHARE_SD**2 + BUSH_SHARE_SD**2 / samples)
    berries = np.array([row.counts.sum() for row in rows.values()])
    loads = np.array([row.per_bush or 0.0 for row in rows.values()])
    counted = np.array([row.per_bush is not None for row in rows.values()])
    fruit = weights * (loads if counted.all() and loads.any() else berries / samples)
    weighted = counts * (fruit / np.maximum(berries, 1e-9))[row_of, None]

    unseen_rows = 1 / len(rows) - 1 / sampled_rows
    per_bush = float(np.average(loads[counted], weights=weights[counted])) if loads.any() else None
    load_variance = math.inf
    if per_bush:
        # One long clip covers many bushes, but under one light and along one side.
        replicates = np.sqrt(np.maximum(bushes[bushes > 0], 1)).sum()
        load_variance = BUSH_LOAD_SD**2 / replicates + ROW_LOAD_SD**2 * unseen_rows + LIGHT_SD**2 * (setup != HAND)
    return Survey(
        day=group[0].day,
        setup=setup,
        rows=rows,
        shares=weighted.sum(axis=0) / weighted.sum(),
        berries=float(counts.sum()),
        ripe_variance=_odds_variance(weighted[:, 2], weighted[:, :2].sum(axis=1)) + ROW_SHARE_SD**2 * unseen_rows,
        semi_variance=_odds_variance(weighted[:, 1], weighted[:, 0]) + ROW_SHARE_SD**2 * unseen_rows,
        per_bush=per_bush,
        load_variance=load_variance,
        pass_done=done,
    )


def _row(counts: Floats, bushes: Floats) -> RowSample:
    per_bush = float(counts[bushes > 0].sum() / bushes.sum()) if bushes.any() else None
    return RowSample(counts.sum(axis=0), len(counts), per_bush, float(bushes.sum()))


def _odds_variance(part: Floats, rest: Floats) -> float:
    """Variance of log(sum(part) / sum(rest)) from the scatter between samples, drawn toward the usual scatter."""
    samples = len(part)
    usual = BUSH_SHARE_SD**2 / samples
    if samples < 2 or not part.any() or not rest.any():
        return usual
    scatter = float(((part / part.sum() - rest / rest.sum()) ** 2).sum())
    return (samples * scatter + PRIOR_SAMPLES * usual) / (samples - 1 + PRIOR_SAMPLES)

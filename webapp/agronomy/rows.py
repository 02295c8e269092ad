"""Each sampled row against its block, pooled so that a few odd photos do not make a row stand out."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from webapp.agronomy.ranges import Z90
from webapp.agronomy.results import Range, RowOutlook
from webapp.agronomy.surveys import BUSH_LOAD_SD, BUSH_SHARE_SD, Survey

ROW_LEAD_SD_DAYS = 2.0  # before any survey, from judgement
ROW_LOAD_SD = 0.25
SAME_BUSHES_SHARE = 0.3  # of a row's sampling variance that repeat visits do not remove

Readings = dict[str, list[tuple[float, float]]]  # by row: (difference from the block, its variance)


def row_outlooks(surveys: Sequence[Survey], slopes: Sequence[float]) -> tuple[RowOutlook, ...]:
    """`slopes` says, for each survey, how much a day's lead raises the log odds of ripe; 0 where it cannot tell."""
    leads: Readings = defaultdict(list)
    loads: Readings = defaultdict(list)
    samples: Counter[str] = Counter()
    for survey, slope in zip(surveys, slopes, strict=True):
        odds, sizes = {}, {}
        for name, row in survey.rows.items():
            samples[name] += row.samples
            ripe, unripe = row.counts[2] + 0.5, row.counts[:2].sum() + 0.5
            if slope > 0.02 and not survey.pass_done and row.counts.any():
                variance = BUSH_SHARE_SD**2 / row.samples + 1 / ripe + 1 / unripe
                odds[name] = (math.log(ripe / unripe) / slope, variance / slope**2)
            if row.per_bush is not None:
                sizes[name] = (math.log(row.per_bush + 0.5), BUSH_LOAD_SD**2 / row.samples)
        _add_differences(leads, odds)
        _add_differences(loads, sizes)
    outlooks = []
    for name in sorted(samples):
        load = _pooled(loads, name, ROW_LOAD_SD)
        relative = Range(math.exp(load.p10), math.exp(load.p50), math.exp(load.p90)) if load else None
        outlooks.append(RowOutlook(name, _pooled(leads, name, ROW_LEAD_SD_DAYS), relative, samples[name]))
    return tuple(outlooks)


def _add_differences(readings: Readings, values: dict[str, tuple[float, float]]) -> None:
    # Only rows seen together are compared, so light and camera cancel.
    if len(values) > 1:
        block = float(np.mean([value for value, _ in values.values()]))
        for name, (value, variance) in values.items():
            readings[name].append((value - block, variance))


def _pooled(readings: Readings, name: str, usual_sd: float) -> Range | None:
    if name not in readings:
        return None
    values, variances = np.array(readings[name]).T
    mean = float(np.average(values, weights=1 / variances))
    variance = (1 - SAME_BUSHES_SHARE) / (1 / variances).sum() + SAME_BUSHES_SHARE * variances.min()
    trust = float(usual_sd**2 / (usual_sd**2 + variance))
    reach = Z90 * math.sqrt(trust * variance)
    return Range(trust * mean - reach, trust * mean, trust * mean + reach)

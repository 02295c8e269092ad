"""Draw i of every block is the same future, so that errors which blocks share do not cancel in a farm's total."""

import zlib
from statistics import NormalDist

import numpy as np

from webapp.agronomy.ranges import Floats, Ints
from webapp.agronomy.results import KgBasis

FUTURES = 400

# Correlation of blocks' yield errors, from judgement. Uncalibrated blocks all lean on the same defaults.
MEASURED_CORRELATION, ASSUMED_CORRELATION = 0.15, 0.5
MEASURED = frozenset({KgBasis.PICKS, KgBasis.SAMPLE_PICKS, KgBasis.HAND_COUNTS})

_SCORES = np.array([NormalDist().inv_cdf((i + 0.5) / FUTURES) for i in range(FUTURES)])
SHARED_YIELD: Floats = np.random.default_rng(1).permutation(_SCORES)
SHARED_WEATHER: Floats = np.random.default_rng(2).permutation(_SCORES)


def generator(block: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(block.encode()))


def as_futures(log_kg: Floats, basis: KgBasis, rng: np.random.Generator) -> Ints:
    """Indices of draws spread evenly over `log_kg`, ordered so that heavy futures tend to be heavy everywhere."""
    stride = len(log_kg) // FUTURES
    ascending = np.argsort(log_kg, kind="stable")[stride // 2 :: stride]
    shared = MEASURED_CORRELATION if basis in MEASURED else ASSUMED_CORRELATION
    heaviness = np.sqrt(shared) * SHARED_YIELD + np.sqrt(1 - shared) * rng.standard_normal(FUTURES)
    return np.asarray(ascending[heaviness.argsort().argsort()], dtype=np.int64)

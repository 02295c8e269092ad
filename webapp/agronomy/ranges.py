"""From draws to P10, P50 and P90."""

from datetime import date
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from webapp.agronomy.results import DayRange, Range

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]

LEVELS = (0.1, 0.5, 0.9)
Z90 = 1.2816  # standard deviations from P50 to P90


def range_of(draws: Floats) -> Range:
    return Range(*map(float, np.quantile(draws, LEVELS)))


def day_range_of(ordinals: Ints) -> DayRange:
    return DayRange(*(date.fromordinal(int(day)) for day in np.quantile(ordinals, LEVELS, method="nearest")))

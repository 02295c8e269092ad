"""From draws to P10, P50 and P90."""

from datetime import date
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from webapp.agronomy.results import DayRange, Range

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]

LEVELS = (0.1, 0.5, 0.9)
END_DAY_SHARE = 0.65  # of its own draws must lie between P10 and P90 for a day to end a range
Z90 = 1.2816  # standard deviations from P50 to P90


def range_of(draws: Floats) -> Range:
    return Range(*map(float, np.quantile(draws, LEVELS)))


def day_range_of(ordinals: Ints) -> DayRange:
    """Whole days would make a range hold far more than 80%, so an end day that lies mostly outside is left off."""
    days, counts = np.unique(ordinals, return_counts=True)
    shares = counts / counts.sum()
    through = np.cumsum(shares)
    middle = int(np.searchsorted(through, LEVELS[1]))
    first = int(np.argmax(through - END_DAY_SHARE * shares >= LEVELS[0]))
    last = int(np.flatnonzero(through - (1 - END_DAY_SHARE) * shares <= LEVELS[2])[-1])
    return DayRange(*(date.fromordinal(int(days[i])) for i in (min(first, middle), middle, max(last, middle))))

"""The ripening law, and the fruit that it leaves hanging. Every array ends in an axis of draws."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from webapp.agronomy.clock import Clock
from webapp.agronomy.ranges import Floats, Ints


@dataclass(frozen=True)
class Ripening:
    """F(x) = (1 + k exp((m - x) / s)) ^ (-1 / k), plus a later flush in some draws."""

    start: Floats  # clock reading at which `start_share` has turned
    start_share: Floats
    spread: Floats  # s
    skew: Floats  # k
    semi_ripe_days: Floats  # d
    flush_share: Floats
    flush_lag: Floats
    picked_share: Floats  # e
    shrink: Floats  # log of berry weight, per pick

    def turned(self, x: Floats) -> Floats:
        """Share of the crop that has ever turned blue."""
        main_share = np.minimum(self.start_share / (1 - self.flush_share), 0.98)
        odds = (main_share**-self.skew - 1) * np.exp(np.minimum((self.start - x) / self.spread, 50))
        main = np.exp(-np.log1p(odds) / self.skew)
        flush = np.exp(-np.log1p(odds * np.exp(self.flush_lag / self.spread)) / self.skew)
        return np.asarray(main + self.flush_share * (flush - main))

    def take(self, draws: Ints) -> Self:
        return type(self)(*(getattr(self, each.name)[draws] for each in fields(self)))


@dataclass(frozen=True)
class Removal:
    """A pass or a loss."""

    after: float  # looks on later ordinal days see it
    day: float  # the ordinal day whose fruit it takes
    share: Floats | float
    ripe_only: bool = True


@dataclass(frozen=True)
class Hanging:
    """Shares of the whole crop, a row for each day looked at."""

    immature: Floats
    semi_ripe: Floats
    ripe: Floats
    turned: Floats
    standing: Floats  # share of the unripe fruit that losses have spared
    taken: list[Floats]  # by each removal


def ripen(ripe: Floats, newly_turned: Floats, days: Floats | float, daily_loss: float) -> Floats:
    """Fruit that turned on the way has hung for half of the time."""
    kept = (1 - daily_loss) ** (days / 2)
    return np.asarray(np.maximum((ripe * kept + newly_turned) * kept, 0))


def hanging(ripening: Ripening, clock: Clock, days: Floats, removals: Sequence[Removal], daily_loss: float) -> Hanging:
    looks = len(days)
    stops = np.concatenate([days, [each.day for each in removals]])
    x = clock.at(stops)[:, None]
    turned = ripening.turned(x)
    colouring = ripening.turned(x[:looks] + ripening.semi_ripe_days)
    order = np.argsort(np.concatenate([days, [each.after for each in removals]]), kind="stable")

    ripe_then, standing_then = np.empty_like(turned), np.empty_like(turned)
    ripe, standing, previous = turned[order[0]], np.ones_like(ripening.start), order[0]
    for stop in order:
        newly_turned = standing * (turned[stop] - turned[previous])
        ripe, previous = ripen(ripe, newly_turned, stops[stop] - stops[previous], daily_loss), stop
        ripe_then[stop], standing_then[stop] = ripe, standing
        if stop >= looks:
            removal = removals[stop - looks]
            ripe = ripe * (1 - removal.share)
            if not removal.ripe_only:
                standing = standing * (1 - removal.share)
    spared = standing_then[:looks]
    return Hanging(
        immature=spared * (1 - colouring),
        semi_ripe=spared * (colouring - turned[:looks]),
        ripe=ripe_then[:looks],
        turned=turned[:looks],
        standing=spared,
        taken=[ripe_then[looks + i] * each.share for i, each in enumerate(removals)],
    )

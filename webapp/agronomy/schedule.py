"""Each draw of the fit, pushed through the pick rule and the manager's edits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np
from numpy.typing import NDArray

from webapp.agronomy.curve import Ripening, ripen
from webapp.agronomy.ranges import Floats, Ints, day_range_of, range_of
from webapp.agronomy.results import ComingPick, PickDraws, Window
from webapp.agronomy.rules import Method
from webapp.agronomy.season import Season

COMING_PASS_SD = 0.05  # log SD of a pass about the curve, on a known day: the crew's thoroughness
LEAST_SLIP_DAYS = 1.0  # SD; rain or a short crew can move any pass, however punctual the last ones were
MOST_PICKS = 30
STILL_TO_COME_SHARE = 0.08  # of the crop; with this much unripe, a thin week is a pause and not the end
WINDOW_REACH_DAYS = 7


@dataclass(frozen=True)
class Slot:
    """One coming pick in every draw."""

    number: int
    method: Method
    days: Ints  # ordinals
    opens: Ints
    happens: NDArray[np.bool]
    kg: Floats


@dataclass(frozen=True)
class Bushes:
    """The block on the day that planning starts from, in every draw."""

    ripening: Ripening
    day: float  # ordinal
    ripe: Floats
    standing: Floats
    crop_kg: Floats  # the whole crop, at first-pick berry weight


def slot_days(season: Season, due: Ints, rng: np.random.Generator) -> Iterator[tuple[int, Ints]]:
    """Numbers and days of the coming picks, skipped ones included. `due` is the day of a harvest's first."""
    edits, rules, passes = season.edits, season.evidence.rules, season.passes
    starts = sorted([each.first_day.toordinal() for each in passes] + [b.toordinal() - 1 for _, b in season.missing])
    earliest = np.full_like(due, max([season.as_of.toordinal()] + [each.last_day.toordinal() + 1 for each in passes]))
    previous = np.full_like(due, starts[-1]) if starts else None
    slip = _slip_days(season)
    for number in count(passes[-1].number + 1 if passes else 1):
        if edits.ended_by(number):
            return
        if moved := edits.moved_to(number):
            days = np.full_like(due, moved.toordinal())
        elif previous is None:
            days = due
        else:
            slips = np.rint(slip * rng.standard_normal(len(due))).astype(np.int64)
            days = previous + rules.interval_days(edits.method(number)) + slips
        if not edits.skips(number):
            days = edits.free(np.maximum(days, earliest))
            earliest = days + 1
        yield number, days
        previous = days


def _slip_days(season: Season) -> float:
    """SD of this crew's passes about the interval in the rule."""
    rules, edits = season.evidence.rules, season.edits
    slips = [
        min(abs((after.first_day - before.first_day).days - rules.interval_days(edits.method(after.number))), 4)
        for before, after in pairwise(season.passes[-6:])
        if after.number == before.number + 1 and not edits.moved_to(after.number)
    ]
    return max(float(np.sqrt(np.square(slips).sum() / (len(slips) + 1))), LEAST_SLIP_DAYS)


def schedule(season: Season, bushes: Bushes, rng: np.random.Generator) -> list[Slot]:
    rules, edits, ripening = season.evidence.rules, season.edits, bushes.ripening
    # A pass that takes days meets riper fruit than its first day holds.
    lag = float(np.mean([each.middle - each.first_day.toordinal() for each in season.passes if each.finished] or [0]))
    due = np.ceil(season.clock.day_of(ripening.start)).astype(np.int64)
    since, ripe = np.full(len(due), bushes.day), bushes.ripe
    turned_since = ripening.turned(season.clock.at(since))
    slots: list[Slot] = []

    def ripe_on(days: Floats) -> Floats:
        newly_turned = bushes.standing * (ripening.turned(season.clock.at(days)) - turned_since)
        return ripen(ripe, newly_turned, days - since, rules.daily_loss_share)

    going = np.ones(len(due), dtype=bool)
    for number, days in slot_days(season, due, rng):
        if edits.skips(number):
            continue
        middle = days.astype(np.float64) + lag
        hangs, turned = ripe_on(middle), ripening.turned(season.clock.at(middle))
        happens = going & (hangs > rules.worth_picking_share) | bool(edits.moved_to(number))
        going = happens | going & (bushes.standing * (1 - turned) > STILL_TO_COME_SHARE)
        if going.mean() < 0.02 or len(slots) == MOST_PICKS:
            break
        earlier = middle - np.arange(1, WINDOW_REACH_DAYS + 1)[:, None]
        opens = days - (ripe_on(earlier) >= rules.opens_share * hangs).sum(axis=0)
        taken = happens * hangs * ripening.picked_share
        weight = np.exp((len(season.passes) + len(slots)) * ripening.shrink)
        luck = np.exp(COMING_PASS_SD * rng.standard_normal(len(due)))
        slots.append(Slot(number, edits.method(number), days, opens, happens, taken * weight * bushes.crop_kg * luck))
        since, ripe, turned_since = middle, hangs - taken, turned
    return slots


def coming_picks(season: Season, slots: Sequence[Slot], with_kg: bool) -> tuple[ComingPick, ...]:
    """The slots more likely than not to happen, as a manager reads them."""
    edits = season.edits
    picks = []
    earliest = max([season.as_of.toordinal()] + [each.last_day.toordinal() + 1 for each in season.passes])
    for slot in slots:
        if (chance := float(slot.happens.mean())) < 0.5:
            continue
        moved = edits.moved_to(slot.number) is not None
        opens = slot.days if moved else np.minimum(edits.free(np.maximum(slot.opens, earliest)), slot.days)
        closes = edits.free(slot.days + season.evidence.rules.hang_days, step=-1)
        window = Window(day_range_of(opens), day_range_of(slot.days), day_range_of(closes))
        kg = range_of(slot.kg[slot.happens]) if with_kg else None
        picks.append(ComingPick(slot.number, window, kg, slot.method, chance, moved))
        earliest = window.closes.p50.toordinal() + 1
    return tuple(picks)


def pick_draws(season: Season, slots: Sequence[Slot], with_kg: bool) -> tuple[PickDraws, ...]:
    return tuple(
        PickDraws(
            slot.number,
            slot.method,
            tuple((slot.days - season.as_of.toordinal()).tolist()),
            tuple(slot.kg.round(2).tolist()) if with_kg else None,
        )
        for slot in slots
    )


def skipped_numbers(season: Season) -> tuple[int, ...]:
    done = season.passes[-1].number if season.passes else 0
    numbers = {edit.number for edit in season.evidence.edits if edit.number > done}
    return tuple(sorted(number for number in numbers if season.edits.skips(number)))


def rest_of_pass(season: Season, done: Floats) -> Slot:
    """What the latest pass has still to give, where `done` is the share of it that is logged."""
    last = season.passes[-1]
    day = max(season.as_of.toordinal(), last.last_day.toordinal() + 1)
    days = season.edits.free(np.full(len(done), day))
    return Slot(last.number, season.edits.method(last.number), days, days, done < 1, last.kg * (1 / done - 1))

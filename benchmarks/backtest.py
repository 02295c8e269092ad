"""Forecast simulated seasons on default settings, and set the errors beside simple baselines.

    python -m benchmarks.backtest [--blocks 200] [--plants photo_vs_stripped_bush.csv] [--variants]

Exits non-zero if a target is missed. Every figure but the one on real plants comes from simulation.
"""

import argparse
import csv
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from webapp.agronomy.calibration import visibility
from webapp.agronomy.forecasting import forecast
from webapp.agronomy.plan import PlannedBlock, farm_plan
from webapp.agronomy.ranges import Z90
from webapp.agronomy.rules import Rates
from webapp.agronomy.simulator import Law, Orchard, SimulatedSeason, simulate, simulate_evergreen
from webapp.agronomy.track_record import DayCheck, KgCheck, Tally, tally_days, tally_kg

REPORT_SEED = 100_000  # the model's constants were chosen on seeds below this
FIRST_PICKS = (date(2026, 7, 6), date(2026, 12, 24))  # one in each hemisphere
HELD = (0.70, 0.95)
VARIANTS = {
    "Skew-normal law, berries weighed": Orchard(law=Law.SKEW_NORMAL, weighs_berries=True),
    "Long tail early or late, survey after the pick": Orchard(law=Law.EITHER_SKEW, survey_after_pick=True),
    "Warm and cool spells, on record": Orchard(with_weather=True),
}


@dataclass(frozen=True)
class Line:
    name: str
    result: str
    held: float | None = None
    baseline: str = ""
    target: str = ""
    met: bool = True

    def __str__(self) -> str:
        held = "" if self.held is None else f"{self.held:.0%}"
        target = self.target + ("" if self.met else " MISSED")
        return f"| {self.name} | {self.result} | {held} | {self.baseline} | {target} |"


def seasons(blocks: int, seed: int, orchard: Orchard) -> list[SimulatedSeason]:
    return [simulate(seed + i, FIRST_PICKS[i % 2], orchard) for i in range(blocks)]


def honest(tally: Tally) -> bool:
    return HELD[0] <= tally.held <= HELD[1]


def first_pick(blocks: Sequence[SimulatedSeason]) -> Iterator[Line]:
    """Forecast on each survey day in the two weeks before the first pick."""
    views = [
        (block, day, (block.passes[0][0] - day).days)
        for block in blocks
        for day in sorted({each.day for each in block.evidence.observations})
    ]
    leads = np.array([lead for *_, lead in views if 1 <= lead <= 13 and lead != 7])
    for least, most, target in ((1, 6, 1.2), (8, 13, 3.5)):
        within = [(block, day) for block, day, lead in views if least <= lead <= most]
        picks = [(forecast(block.evidence, day).next_pick, block.passes[0][0]) for block, day in within]
        tally = tally_days([DayCheck(pick.day, actual) for pick, actual in picks if pick])
        assert tally
        dated = tally.count / len(within)
        constant = np.abs(leads[(leads >= least) & (leads <= most)] - 7).mean()
        yield Line(
            f"First pick, from {least} to {most} days before",
            f"{tally.error:.2f} days off; a date for {dated:.0%}",
            tally.held,
            f"always 7 days ahead: {constant:.1f} days",
            f"{target} days; 90%",
            tally.error <= target and dated >= 0.9 and honest(tally),
        )


def best_constant(known: Sequence[float], actual: Sequence[float]) -> float:
    """The least weighted error of `known` times one number, chosen with hindsight."""
    x, y = np.array(known), np.array(actual)
    return float(np.abs(np.outer(y / x, x) - y).sum(axis=1).min() / y.sum())


def after_two_picks(blocks: Sequence[SimulatedSeason], pass_days: int) -> Iterator[Line]:
    """Forecast on a day from the second pass's last to the eve of the third, a different one for each block."""
    blocks = [block for block in blocks if len(block.passes) > 2]
    third, total = [], []
    for index, block in enumerate(blocks):
        result = forecast(block.evidence, block.passes[1][0] + timedelta(pass_days - 1 + index % (8 - pass_days)))
        if result.next_pick and result.next_pick.kg and result.season_kg:
            third.append(KgCheck(result.next_pick.kg, block.passes[2][1]))
            total.append(KgCheck(result.season_kg, block.season_kg))
    kgs = np.array([[kg for _, kg in block.passes[:3]] for block in blocks])
    two = kgs[:, :2].sum(axis=1).tolist()
    as_last = f"as the last pick: {np.abs(kgs[:, 1] - kgs[:, 2]).sum() / kgs[:, 2].sum():.0%}; "
    logged = "one day" if pass_days == 1 else f"{pass_days} days"
    for name, checks, actual, other, target in (
        ("Third pick", third, kgs[:, 2].tolist(), as_last, 0.15),
        ("Season", total, [block.season_kg for block in blocks], "", 0.072),
    ):
        tally = tally_kg(checks)
        assert tally
        yield Line(
            f"{name} after two picks, passes over {logged}",
            f"{tally.error:.1%} off; a figure for {tally.count / len(blocks):.0%}",
            tally.held,
            f"{other}first two times the best constant: {best_constant(two, actual):.1%}",
            f"{target:.1%}",
            tally.error <= target and honest(tally) and tally.count >= 0.95 * len(blocks),
        )


def evergreen(blocks: int, seed: int) -> Line:
    checks, last = [], []
    for index in range(blocks):
        block = simulate_evergreen(seed + index, FIRST_PICKS[0])
        day, kg = block.passes[-1]
        pick = forecast(block.evidence, day - timedelta(2)).next_pick
        assert pick
        assert pick.kg
        checks.append(KgCheck(pick.kg, kg))
        last.append(abs(block.passes[-2][1] - kg))
    tally = tally_kg(checks)
    assert tally
    baseline = f"as the last pick: {sum(last) / sum(each.actual for each in checks):.1%}"
    return Line("Evergreen, next pick", f"{tally.error:.1%} off", tally.held, baseline)


def real_plants(path: Path) -> Iterator[Line]:
    """Calibrate on some of the stripped plants, and predict the total on the others from their photos."""
    with path.open(encoding="utf-8", newline="") as file:
        plants = list(csv.DictReader(file))
    seen, counted = (
        np.array([float(plant[f"{by}_immature"]) + float(plant[f"{by}_mature"]) for plant in plants])
        for by in ("photo", "hand")
    )
    rng = np.random.default_rng(REPORT_SEED)
    for bushes in (5, 10, 20):
        errors, held = [], []
        for _ in range(5000):
            chosen, others = np.split(rng.permutation(len(plants)), [bushes])
            estimate = visibility(seen[chosen], counted[chosen])
            ratio = seen[others].sum() / np.exp(estimate.mean) / counted[others].sum()
            errors.append(abs(ratio - 1))
            # The others are a sample too, with a scatter of their own.
            held.append(abs(np.log(ratio)) <= Z90 * estimate.sd * np.sqrt(len(plants) / len(others)))
        error = float(np.median(errors))
        name = f"Real plants: total of the others, from {bushes} stripped"
        line = Line(name, f"{error:.1%} off (median)", float(np.mean(held)))
        yield replace(line, target="12%", met=error <= 0.12) if bushes == 10 else line


def speed(seed: int) -> Iterator[Line]:
    """CPU time late in the season, when there is most to fit."""
    costs = {}
    for count, photos in ((10, 4), (40, 4), (3, 100)):
        blocks = seasons(count, seed, Orchard(photos_per_row=photos))
        began = time.process_time()
        results = [forecast(block.evidence, block.passes[-1][0] - timedelta(1)) for block in blocks]
        farm_plan([PlannedBlock(str(i), "", result) for i, result in enumerate(results)], Rates())
        costs[count] = (time.process_time() - began) / count
        observations = sum(len(block.evidence.observations) for block in blocks) // count
        name = f"Forecast and plan, {count} blocks of {observations:,} observations"
        yield Line(name, f"{costs[count]:.2f} s of CPU a block", target="1 s", met=costs[count] < 1)


def backtest(options: argparse.Namespace) -> Iterator[Line]:
    blocks = seasons(options.blocks, options.seed, Orchard())
    yield from first_pick(blocks)
    yield from after_two_picks(blocks, 1)
    yield from after_two_picks(seasons(options.blocks, options.seed, Orchard(pass_days=2)), 2)
    yield evergreen(options.blocks, options.seed)
    if options.plants:
        yield from real_plants(options.plants)
    yield from speed(options.seed)
    for name, orchard in VARIANTS.items() if options.variants else ():
        yield Line(f"**{name}**", "")
        blocks = seasons(options.blocks, options.seed, orchard)
        yield from first_pick(blocks)
        yield from after_two_picks(blocks, 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--blocks", type=int, default=200)
    parser.add_argument("--seed", type=int, default=REPORT_SEED)
    parser.add_argument("--plants", type=Path, help="CSV of plants both photographed and stripped")
    parser.add_argument("--variants", action="store_true", help="also try other ripening laws and habits")
    options = parser.parse_args()
    print("| Figure | Result | P10 to P90 held | Baseline | Target |\n| --- | --- | --- | --- | --- |")
    met = True
    for line in backtest(options):
        print(line, flush=True)
        met &= line.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())

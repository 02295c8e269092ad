import math
import random
from dataclasses import fields, is_dataclass, replace
from datetime import time, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.agronomy.blocks import START, block, day
from webapp.agronomy.evidence import Expectation, Loss, Observation, Pick, PlanEdit, SamplePick, WeatherDay
from webapp.agronomy.forecasting import forecast
from webapp.agronomy.plan import PlannedBlock, farm_plan
from webapp.agronomy.results import DayRange, Range
from webapp.agronomy.rules import RULE_LIMITS, Method, Rates, Rules
from webapp.agronomy.simulator import Orchard, simulate

few = settings(max_examples=6, deadline=None, derandomize=True)
seasons = st.integers(0, 9999).map(lambda seed: simulate(seed, START, Orchard(pass_days=2, with_weather=True)).evidence)


def maybe(strategy):
    return st.none() | strategy


days = st.integers(-30, 30).map(day) | st.integers(-500, 30).map(day)
counts = st.integers(0, 400) | st.sampled_from([0, 10**6])
rows = st.sampled_from("1259")
shares = st.floats(0, 1)
times = maybe(st.sampled_from([time(6), time(18)]))
weights = st.sampled_from([0, 0.01, 12, 900, 1e6])
sources = st.sampled_from(["photo", "video", "hand"])
rules = st.builds(
    Rules, method=st.sampled_from(Method), **{name: st.sampled_from(ends) for name, ends in RULE_LIMITS.items()}
)
anything = st.builds(
    block,
    st.lists(
        st.builds(
            Observation, days, rows, counts, counts, counts, maybe(st.sampled_from([0.1, 1, 50])), sources, at=times
        ),
        max_size=8,
    ),
    plants=st.dictionaries(rows, maybe(st.integers(0, 500))),
    picks=st.lists(
        st.builds(Pick, days, weights, maybe(rows), maybe(st.floats(0.3, 9)), maybe(rows), times), max_size=5
    ),
    samples=st.lists(st.builds(SamplePick, days, counts, weights, source=sources), max_size=2),
    losses=st.lists(st.builds(Loss, days, shares, st.booleans()), max_size=2),
    weather=st.floats(-10, 40).map(lambda c: [WeatherDay(day(i), c, c + i % 9) for i in range(-40, 10, 2)]),
    evergreen=st.booleans(),
    rules=st.just(Rules()) | rules,
    expectation=maybe(st.builds(Expectation, maybe(days), maybe(weights))),
    edits=st.lists(st.builds(PlanEdit, st.integers(1, 4), days, maybe(days), st.booleans(), st.booleans()), max_size=2),
    blocked_days=st.frozensets(days, max_size=4),
)


def ranges_in(value):
    if isinstance(value, Range | DayRange):
        yield value
    elif is_dataclass(value):
        for field in fields(value):
            yield from ranges_in(getattr(value, field.name))
    elif isinstance(value, tuple) and value and is_dataclass(value[0]):
        for each in value:
            yield from ranges_in(each)


@settings(few, max_examples=50)
@given(anything, st.integers(-10, 40).map(day))
def test_any_evidence_gives_finite_ordered_ranges(evidence, as_of):
    result = forecast(evidence, as_of)
    for each in ranges_in((result, farm_plan([PlannedBlock("North", "", result)], Rates(crew_size=5)))):
        assert each.p10 <= each.p50 <= each.p90
        assert isinstance(each, DayRange) or math.isfinite(each.p10 + each.p90)
    for pick in result.picks:
        assert as_of <= pick.window.opens.p50 <= pick.window.best.p50 <= pick.window.closes.p50
        assert pick.kg is None or pick.kg.p10 >= 0
    assert result.season_kg is None or result.season_kg.p10 >= result.picked_kg


@few
@given(seasons)
def test_twice_the_plants_give_twice_the_uncalibrated_kilograms(evidence):
    once = forecast(evidence, day(-1))
    twice = forecast(replace(evidence, plants={row: 2 * plants for row, plants in evidence.plants.items()}), day(-1))
    assert twice.season_kg.p50 == pytest.approx(2 * once.season_kg.p50, rel=1e-3)
    assert twice.next_pick.kg.p90 == pytest.approx(2 * once.next_pick.kg.p90, rel=1e-3)
    assert twice.next_pick.day == once.next_pick.day


@few
@given(seasons)
def test_twice_the_photos_do_not(evidence):
    twice = replace(evidence, observations=2 * evidence.observations)
    assert forecast(twice, day(-1)).season_kg.p50 == pytest.approx(forecast(evidence, day(-1)).season_kg.p50, rel=0.07)


@few
@given(seasons, st.integers(-10, 20).map(day), st.integers())
def test_import_order_and_later_records_change_nothing(evidence, as_of, seed):
    def known(records):
        kept = [each for each in records if each.day <= as_of]
        return random.Random(seed).sample(kept, len(kept))

    tomorrow = as_of + timedelta(1)
    everything = replace(
        evidence,
        losses=[Loss(tomorrow, 0.5)],
        samples=[SamplePick(tomorrow, 100, 9)],
        edits=[PlanEdit(1, tomorrow, end=True)],
    )
    shuffled = replace(
        evidence,
        plants=dict(reversed(evidence.plants.items())),
        observations=known(evidence.observations),
        picks=known(evidence.picks),
        weather=known(evidence.weather),
    )
    assert forecast(shuffled, as_of) == forecast(everything, as_of)

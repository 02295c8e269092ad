import datetime as dt

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from webapp.farms import layout
from webapp.farms.entries import Outcome
from webapp.surveys.models import BlockDay, Observation, RowDay
from webapp.surveys.observations import check_observation, record_observations, remove_observations

DAY = dt.date(2026, 7, 1)


@pytest.fixture
def seen(farm, block, rows):
    def make(**details):
        usual = {
            "row": rows[0],
            "day": DAY,
            "source": "photo",
            "bushes": 1,
            "immature": 60,
            "semi_ripe": 10,
            "ripe": 30,
        }
        observation = Observation(farm=farm, block=block, **usual | details)
        check_observation(observation)
        return observation

    return make


def test_more_photos_are_a_better_estimate_and_not_more_fruit(farm, seen):
    record_observations(farm, [seen(), seen(ripe=90, bushes=2), seen(source="hand", ripe=500)])
    photo, hand = RowDay.objects.get(source="photo"), RowDay.objects.get(source="hand")
    assert (photo.samples, photo.ripe_per_bush, hand.ripe_per_bush) == (2, 40, 500)


def test_unknown_coverage_counts_toward_shares_only(farm, seen, rows):
    record_observations(farm, [seen(), seen(bushes=None, ripe=130), seen(row=rows[1], bushes=None)])
    assert (rows[0].days.get().ripe_per_bush, rows[0].days.get().ripe_share) == (30, 160 / 300)
    assert rows[1].days.get().per_bush is None
    assert (BlockDay.objects.get().rows, BlockDay.objects.get().per_bush) == (2, 100)


def test_a_flagged_observation_is_kept_and_not_counted(farm, seen):
    record_observations(farm, [seen(flag="dark")])
    assert (farm.observations.count(), RowDay.objects.count()) == (1, 0)


def test_an_id_is_stored_once_even_within_one_batch(farm, seen):
    batch = [seen(external_id="a"), seen(external_id="a"), seen(external_id="a", ripe=31)]
    assert record_observations(farm, batch) == [Outcome.STORED, Outcome.DUPLICATE, Outcome.CONFLICT]
    assert record_observations(farm, [seen(external_id="a")]) == [Outcome.DUPLICATE]
    assert RowDay.objects.get().ripe == 30


def test_days_are_the_farms_and_follow_a_corrected_zone(farm, seen):
    evening = dt.datetime(2026, 7, 2, 3, tzinfo=dt.UTC)
    exact, wall_clock = seen(captured_at=evening, ripe=1), seen(captured_at=evening, offset_known=False, ripe=2)
    record_observations(farm, [exact, wall_clock, seen(ripe=4)])
    assert list(RowDay.objects.values_list("day", "ripe")) == [(DAY, 7)]
    layout.update_farm(farm, timezone="Pacific/Auckland")
    assert dict(RowDay.objects.values_list("day", "ripe")) == {DAY: 6, dt.date(2026, 7, 2): 1}
    assert farm.observations.get(ripe=2).captured_at == dt.datetime(2026, 7, 1, 20, tzinfo=farm.zone)


def test_metres_become_bushes_and_follow_a_corrected_row(farm, seen, rows):
    record_observations(farm, [seen(external_id="a", bushes=None, metres=4)])
    assert RowDay.objects.get().bushes == 5
    layout.update_row(rows[0], plants=48)
    assert RowDay.objects.get().ripe_per_bush == 15
    assert record_observations(farm, [seen(external_id="a", bushes=None, metres=4)]) == [Outcome.DUPLICATE]


@pytest.mark.parametrize(
    "wrong",
    [
        {"ripe": -1},
        {"ripe": 2**40},
        {"bushes": 0},
        {"bushes": float("nan")},
        {"source": "drone"},
        {"model": "a\0b"},
        {"day": None},
        {"day": dt.date(2999, 1, 1)},
        {"captured_at": dt.datetime(2026, 7, 1, 9)},
        {"captured_at": dt.datetime.min.replace(tzinfo=dt.UTC)},
        {"captured_at": dt.datetime(2019, 7, 1, tzinfo=dt.UTC), "source": "device"},
    ],
)
def test_an_impossible_observation_is_refused(seen, wrong):
    with pytest.raises(ValidationError):
        seen(**wrong)


def test_a_row_of_another_block_is_refused(farm, seen):
    (elsewhere,) = layout.add_rows(block=layout.create_block(farm=farm, name="South"), first=1, last=1, plants=9)
    with pytest.raises(ValidationError, match="not in the chosen block"):
        seen(row=elsewhere)


LINES = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1), st.integers(0, 99), st.booleans()), max_size=8)


@given(lines=LINES, cut=st.integers(0, 8))
def test_totals_depend_only_on_what_is_left(farm, rows, seen, lines, cut):
    remove_observations(farm.observations.all())
    made = [seen(row=rows[row], day=DAY + dt.timedelta(day), ripe=ripe) for row, day, ripe, _kept in lines]
    record_observations(farm, made[cut:])
    record_observations(farm, made[:cut])
    removed = [one.pk for one, line in zip(made, lines, strict=True) if not line[3]]
    remove_observations(farm.observations.filter(pk__in=removed))
    expected = {}
    for one in (one for one in made if one.pk not in removed):
        expected[one.row_id, one.day] = expected.get((one.row_id, one.day), 0) + one.ripe
    assert {(total.row_id, total.day): total.ripe for total in RowDay.objects.all()} == expected
    assert sum(BlockDay.objects.values_list("ripe", flat=True)) == sum(expected.values())

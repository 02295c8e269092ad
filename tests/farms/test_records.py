import datetime as dt

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from webapp.farms.entries import LineIds, Outcome
from webapp.farms.models import ImportBatch, Pick, WeatherDay
from webapp.farms.picks import check_pick, log_pick, record_picks
from webapp.farms.weather import record_weather, undo_weather

DAY = dt.date(2026, 7, 1)


def test_a_grown_sheet_adds_only_its_new_lines_and_twins_stay_two(farm, block):
    def load(*weights):
        ids, picks = LineIds(), [Pick(farm=farm, block=block, day=DAY, kg=kg) for kg in weights]
        for pick in picks:
            check_pick(pick)
            pick.external_id = ids.next(pick)
        return record_picks(farm, picks)

    assert load(12, 12) == [Outcome.STORED] * 2
    assert load(7, 12.0, 12, 12) == [Outcome.STORED, Outcome.DUPLICATE, Outcome.DUPLICATE, Outcome.STORED]
    assert sorted(farm.picks.values_list("kg", flat=True)) == [7, 12, 12, 12]


@pytest.mark.parametrize("wrong", [{"kg": -1}, {"kg": float("nan")}, {"berry_g": 200}, {"day": dt.date(2999, 1, 1)}])
def test_an_impossible_pick_is_refused(block, wrong):
    with pytest.raises(ValidationError):
        log_pick(**{"block": block, "day": DAY, "kg": 10} | wrong)


def warm(farm, tmax_c, **details):
    return [WeatherDay(farm=farm, day=DAY, tmin_c=10, tmax_c=tmax_c, **details)]


def test_the_farms_own_weather_outranks_a_fetched_one(farm):
    record_weather(farm, warm(farm, 20, source="outlook"))
    record_weather(farm, warm(farm, 22))
    record_weather(farm, warm(farm, 24, source="open_meteo"))
    assert farm.weather.get().tmax_c == 22


def test_undoing_weather_brings_back_the_last_import_that_still_stands(farm):
    batches = [ImportBatch.objects.create(farm=farm, kind="weather") for _ in range(3)]
    for batch, tmax_c in zip(batches, (20, 22, 24), strict=True):
        record_weather(farm, warm(farm, tmax_c), batch)
    for batch, left in [(batches[1], [24]), (batches[2], [20]), (batches[0], [])]:
        undo_weather(batch)
        ImportBatch.objects.filter(pk=batch.pk).update(undone_at=timezone.now())
        assert list(farm.weather.values_list("tmax_c", flat=True)) == left

import datetime as dt

import pytest

from webapp.farms.models import WeatherDay
from webapp.farms.weather import record_weather
from webapp.forecasts import planning
from webapp.forecasts.evidence import FarmRecords
from webapp.forecasts.models import SamplePick
from webapp.surveys.models import Observation
from webapp.surveys.observations import check_observation, record_observations


def see(row, **fields):
    usual = {"source": "photo", "bushes": 1, "immature": 100, "semi_ripe": 10, "ripe": 30}
    seen = Observation(farm=row.block.farm, block=row.block, row=row, **(usual | fields))
    check_observation(seen)
    record_observations(row.block.farm, [seen])


def evidence(block, days_ago=0):
    return FarmRecords(block.farm, block.farm.today() - dt.timedelta(days_ago)).evidence(block)


def test_surveys_come_in_farm_time_with_their_set_up_and_without_flagged_ones(block, rows):
    day = block.farm.today() - dt.timedelta(2)
    see(rows[0], captured_at=dt.datetime.combine(day, dt.time(23, 30), block.farm.zone), camera="Pixel", model="m")
    see(rows[1], day=day, camera="iPhone", model="m")
    see(rows[2], day=day, flag="dark")
    late, untimed = sorted(evidence(block).observations, key=lambda seen: seen.row)
    assert (late.day, late.at, untimed.at) == (day, dt.time(23, 30), None)
    assert late.seen_by != untimed.seen_by


def test_a_sample_waits_for_its_photos_and_more_photos_are_not_more_fruit(block, rows):
    day = block.farm.today()
    SamplePick.objects.create(block=block, row=rows[0], day=day, bushes=5, kg=1.5)
    see(rows[1], day=day)
    assert evidence(block).samples == []
    see(rows[0], day=day, ripe=20)
    see(rows[0], day=day, ripe=40)
    assert [sample.ripe_seen for sample in evidence(block).samples] == [pytest.approx(150)]


def test_an_earlier_day_knows_nothing_of_the_managers_later_word_or_of_predictions(block):
    farm, today = block.farm, block.farm.today()
    soon = today + dt.timedelta(3)
    planning.set_expectation(block, start=soon, kg=500)
    planning.change_pick(block, 1, skip=True)
    planning.block_out(farm, block=None, first=soon, last=soon)
    readings = {today - dt.timedelta(1): "open_meteo", today: "farm", soon: "outlook"}
    record_weather(farm, [WeatherDay(day=day, tmin_c=9, tmax_c=20, source=source) for day, source in readings.items()])

    now, then = evidence(block), evidence(block, days_ago=1)
    assert (now.expectation.kg, len(now.edits), now.blocked_days) == (500, 1, {soon})
    assert (len(now.weather), [each.day for each in now.outlook]) == (2, [soon])
    assert (then.expectation, then.edits, then.blocked_days) == (None, [], set())
    assert (len(then.weather), then.outlook) == (1, [])

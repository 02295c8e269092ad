import datetime as dt
import json
from pathlib import Path

import pytest
from django.utils import timezone

from tests.forecasts.made_up import made_up
from tests.photos import jpeg
from webapp.agronomy.results import Calibration, Estimate, KgBasis, LoggedPass, SetupCalibration, Status
from webapp.farms import layout
from webapp.farms.picks import log_pick
from webapp.forecasts import refresh, stored
from webapp.forecasts.models import FarmOutlook, IssuedForecast
from webapp.forecasts.refresh import refresh_farm, refresh_stale
from webapp.forecasts.selectors import block_forecast
from webapp.forecasts.track_record import opened, outcome_of, tallied
from webapp.surveys.photos import accept_photo


def work():
    while refresh_stale():
        pass


def test_a_forecast_follows_new_evidence_and_the_next_day_and_nothing_else(block, model, travel):
    assert block_forecast(block).refreshing
    work()
    work()
    assert model.asked == ["North"]
    assert not block_forecast(block).refreshing

    log_pick(block=block, day=block.farm.today(), kg=10)
    assert block_forecast(block).refreshing
    work()
    travel(hours=25)
    assert block_forecast(block).refreshing
    work()
    assert len(model.asked) == 3
    assert block_forecast(block).forecast.as_of == block.farm.today()


def test_evidence_that_arrives_during_a_forecast_gets_another(block, model):
    def interrupted(evidence, as_of):
        if not evidence.picks:
            log_pick(block=block, day=as_of, kg=10)
        return made_up(as_of, picked_kg=sum(pick.kg for pick in evidence.picks))

    model.answer = interrupted
    work()
    assert block_forecast(block).forecast.picked_kg == 10


def test_a_large_farm_does_not_hold_up_a_small_one(farm, other_farm, model, monkeypatch):
    monkeypatch.setattr(refresh, "TURN_S", 0)
    for name in "ABC":
        layout.create_block(farm=farm, name=name)
    layout.create_block(farm=other_farm, name="Small")
    work()
    assert len(model.asked) == 4
    assert "Small" in model.asked[:2]


def test_a_dead_workers_farm_is_taken_over_when_its_lease_ends(block, model, travel):
    FarmOutlook.objects.create(farm=block.farm, leased_until=timezone.now() + refresh.LEASE)
    work()
    assert model.asked == []
    travel(minutes=2)
    work()
    assert model.asked == ["North"]


def test_a_block_whose_photos_are_being_counted_is_forecast_once_a_minute(block, rows, model, travel):
    accept_photo(farm=block.farm, file=jpeg(1), name="a.jpg", row=rows[0], day=block.farm.today())
    work()
    layout.stamp([block.pk])
    work()
    assert len(model.asked) == 1
    travel(seconds=61)
    work()
    assert len(model.asked) == 2


def test_a_failure_keeps_the_old_forecast_spares_other_blocks_and_is_tried_again(block, model, travel):
    work()
    other = layout.create_block(farm=block.farm, name="South")
    layout.stamp([block.pk])
    model.answer = lambda evidence, as_of: 1 / 0 if evidence.block == "North" else made_up(as_of)
    work()
    failed = block_forecast(block)
    assert (failed.failed, failed.refreshing, failed.forecast.status) == (True, False, Status.TRACKING)
    assert block_forecast(other).forecast

    model.answer = lambda evidence, as_of: made_up(as_of)
    travel(hours=1)
    work()
    assert not block_forecast(block).failed


@pytest.mark.parametrize(
    "leaves", [lambda block: block.delete(), lambda block: layout.update_block(block, cultivar="X")]
)
def test_a_borrowed_calibration_comes_and_goes_with_its_lender(block, model, leaves):
    def answer(evidence, as_of):
        if evidence.picks:
            setup = SetupCalibration("photo:", Estimate(2, 0.1), Estimate(0, 0.1))
            return made_up(as_of, calibration=Calibration((setup,)))
        return made_up(as_of, kg_basis=KgBasis.CULTIVAR if evidence.cultivar else KgBasis.ROUGH)

    model.answer = answer
    lender = layout.create_block(farm=block.farm, name="South", cultivar="DUKE")
    stranger = layout.create_block(farm=block.farm, name="West", cultivar="Aurora")
    work()
    log_pick(block=lender, day=block.farm.today(), kg=100)
    work()
    assert block_forecast(block).forecast.kg_basis is KgBasis.CULTIVAR
    assert model.asked.count(stranger.name) == 1
    leaves(lender)
    work()
    assert block_forecast(block).forecast.kg_basis is KgBasis.ROUGH


def test_every_forecast_that_says_something_new_is_kept(block, model):
    for kg in (1000, 1000, 1200):
        model.answer = lambda evidence, as_of, kg=kg: made_up(as_of, kg=kg)
        layout.stamp([block.pk])
        work()
    assert [said.next_pick.kg.p50 for _, said, _ in opened(block.issued_forecasts.all())] == [1000, 1200]


def test_scores_follow_corrected_picks_and_outlive_their_season(block, model, travel):
    def knowing(*passes):
        model.answer = lambda evidence, as_of: made_up(as_of, passes=passes)
        layout.stamp([block.pk])
        refresh_farm(block.farm)
        return outcome_of(block.issued_forecasts.first())

    assert knowing() is None
    travel(days=4)
    day = block.farm.today()
    first = knowing(LoggedPass(1, day, day, 2000, True))
    assert (first.day.error, first.day.held, first.kg.actual, first.kg.held) == (-1, True, 2000, True)
    assert knowing() is None  # the pick was deleted
    assert not knowing(LoggedPass(1, day, day, 3000, True)).kg.held
    travel(days=200)
    assert knowing().kg.actual == 3000


def test_one_forecast_a_week_counts_toward_the_totals(block, model, travel):
    travel(days=7 - block.farm.today().weekday())
    monday = block.farm.today()
    picked = monday + dt.timedelta(9)
    for _ in range(9):
        work()
        travel(days=1)
    model.answer = lambda evidence, as_of: made_up(as_of, passes=(LoggedPass(1, picked, picked, 2000, True),))
    work()
    assert IssuedForecast.objects.filter(outcome__isnull=False).count() == 9
    assert [outcome.lead_days for _, outcome in tallied(block.issued_forecasts.all())] == [9, 2]


def test_a_forecast_in_the_first_format_still_opens():
    """The file stands for what farms have in their databases. Never regenerate it."""
    kept = json.loads(Path(__file__).with_name("issued-format-1.json").read_text())
    ((_, said, outcome),) = opened([IssuedForecast(**kept)])
    assert kept["format"] == stored.FORMAT, "a new format needs a migration, and this test should run it"
    assert (said.next_pick.day.p50, said.next_pick.kg.p90, said.passes[0].kg) == (dt.date(2026, 7, 13), 2400, 1500)
    assert (said.status, said.rows[0].load.p50, outcome.kg.held) == (Status.TRACKING, 1.1, True)

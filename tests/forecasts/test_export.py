import csv
import datetime as dt
import io

import pytest
from django.core.management import call_command

from tests.forecasts.made_up import give_forecast, made_up
from tests.forecasts.seasons import grow
from webapp.agronomy.results import Calibration, Estimate, KgBasis, SetupCalibration
from webapp.farms import layout
from webapp.farms.picks import log_pick, remove_picks
from webapp.forecasts.models import IssuedForecast
from webapp.forecasts.refresh import refresh_farm
from webapp.surveys.observations import remove_observations

PROMISED = (
    "block,as_of,status,next_pick_p10,next_pick_p50,next_pick_p90,next_pick_kg_p10,next_pick_kg_p50,next_pick_kg_p90,"
    "season_kg_p10,season_kg_p50,season_kg_p90"
)


def export(kind, *options):
    out = io.StringIO()
    call_command("export_csv", kind, "--farm", "Hillside", *options, stdout=out)
    return list(csv.DictReader(io.StringIO(out.getvalue())))


def test_without_a_worker_it_says_what_the_worker_will(farm):
    grow(farm, "Borrower", first_pick=0, picks=False)
    lender = grow(farm, "Lender", first_pick=-10)
    layout.create_block(farm=farm, name="Nursery")

    borrowing, lending, empty = alone = export("forecast")
    assert ",".join(lending).startswith(PROMISED)
    assert (borrowing["kg_basis"], lending["kg_basis"]) == ("cultivar", "picks")
    assert dt.date.fromisoformat(lending["next_pick_p50"]) > farm.today()
    assert float(lending["season_kg_p10"]) > sum(pick.kg for pick in lender.picks.all())
    assert [empty[column] for column in PROMISED.split(",")[2:]] == ["no_data", *[""] * 9]
    assert not IssuedForecast.objects.exists()

    refresh_farm(farm)
    assert export("forecast") == alone


def test_as_of_uses_nothing_dated_later(farm):
    grow(farm, "North", first_pick=-16)
    as_of = farm.today() - dt.timedelta(12)
    knowing_more = export("forecast", "--as-of", as_of.isoformat())
    assert remove_picks(farm.picks.filter(day__gt=as_of))
    assert remove_observations(farm.observations.filter(day__gt=as_of))
    assert export("forecast", "--as-of", as_of.isoformat()) == knowing_more
    assert knowing_more[0]["next_pick_kg_p50"]


def test_no_block_is_forecast_more_than_twice_however_many_share_a_cultivar(farm, model):
    calibration = Calibration((SetupCalibration("photo:", Estimate(2, 0.1), Estimate(0, 0.1)),))
    model.answer = lambda evidence, as_of: (
        made_up(as_of, calibration=calibration) if evidence.picks else made_up(as_of, kg_basis=KgBasis.ROUGH)
    )
    blocks = [layout.create_block(farm=farm, name=f"B{number}", cultivar="Duke") for number in range(12)]
    for block in blocks[::2]:
        log_pick(block=block, day=farm.today(), kg=10)
    assert [line["block"] for line in export("forecast")] == [block.name for block in blocks]
    assert len(model.asked) == 6 + 2 * 6


def test_a_block_that_cannot_be_forecast_is_marked_and_the_rest_go_out(block, model):
    layout.create_block(farm=block.farm, name="South")
    model.answer = lambda evidence, as_of: 1 / 0 if evidence.block == "North" else made_up(as_of)
    assert [line["status"] for line in export("forecast")] == ["failed", "tracking"]


def test_the_packer_gets_iso_weeks_by_cultivar_split_by_pack_out(block):
    give_forecast(block, days_ahead=[3], kg=1000)
    give_forecast(layout.create_block(farm=block.farm, name="South", cultivar="duke"), days_ahead=[3], kg=500)
    (line,) = export("packer")
    year, week, _day = (block.farm.today() + dt.timedelta(3)).isocalendar()
    assert (line["iso_week"], line["cultivar"]) == (f"{year}-W{week:02}", "Duke")
    figures = [float(line[column]) for column in ("kg_p10", "kg_p50", "fresh_kg_p50", "process_kg_p50")]
    assert figures == pytest.approx([1200, 1500, 1275, 225])

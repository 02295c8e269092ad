from dataclasses import replace

import pytest

from benchmarks.backtest import real_plants
from tests.agronomy.blocks import block, day, pass_kg, picks, survey, width
from webapp.agronomy.calibration import pool
from webapp.agronomy.evidence import SamplePick
from webapp.agronomy.forecasting import forecast
from webapp.agronomy.results import KgBasis

SEASON_KG = sum(each.kg for each in picks(5))
LEAFY = block(survey(-10, visibility=0.1), survey(-3, visibility=0.1))  # hides twice the usual share of its fruit
MANY_ROWS = [str(row) for row in range(10)]

MEASURED = {
    "sample picks": (replace(LEAFY, samples=[SamplePick(day(-3), 100, 2.0, 2.0)] * 3), KgBasis.SAMPLE_PICKS),
    "hand counts": (block(LEAFY.observations, survey(-4, visibility=1, source="hand")), KgBasis.HAND_COUNTS),
    "the same bushes photographed and stripped": (
        block(
            survey(-10, visibility=0.1),
            survey(-3, visibility=0.1, rows=MANY_ROWS, photos=1),
            survey(-3, visibility=1, rows=MANY_ROWS, photos=1, source="hand"),
        ),
        KgBasis.HAND_COUNTS,
    ),
    "a pass": (replace(LEAFY, picks=picks(1)), KgBasis.PICKS),
}


@pytest.mark.parametrize("name", MEASURED)
def test_a_measurement_corrects_and_narrows_the_kilograms(name):
    evidence, basis = MEASURED[name]
    rough, measured = forecast(LEAFY, day(2)), forecast(evidence, day(2))
    assert rough.season_kg.p50 == pytest.approx(SEASON_KG / 2, rel=0.15)
    assert measured.kg_basis == basis
    assert measured.season_kg.p50 == pytest.approx(SEASON_KG, rel=0.17)
    assert width(measured.season_kg) < 0.6 * width(rough.season_kg)


def test_a_block_borrows_from_its_cultivar_until_it_is_picked():
    neighbour = forecast(replace(LEAFY, block="South", picks=picks(2)), day(9))
    cultivar = pool([neighbour.calibration] * 3)
    borrowing = forecast(replace(LEAFY, cultivar=cultivar), day(-3))
    assert (borrowing.kg_basis, borrowing.calibration) == (KgBasis.CULTIVAR, None)
    assert borrowing.next_pick.kg.p50 == pytest.approx(pass_kg(1), rel=0.25)
    assert width(borrowing.season_kg) > 2

    picked = replace(LEAFY, picks=picks(1))
    assert forecast(replace(picked, cultivar=cultivar), day(3)) == forecast(picked, day(3))
    other_camera = block(survey(-3, setup="drone"), cultivar=cultivar)
    assert forecast(other_camera, day(-3)).kg_basis == KgBasis.ROUGH


def test_ten_stripped_bushes_calibrate_real_plants(shared):
    _, ten, _ = real_plants(shared / "data/agronomy/photo_vs_stripped_bush.csv")
    assert ten.met, ten


def test_a_hand_count_is_not_crowded_out_by_daily_photos():
    daily = [survey(offset, visibility=0.1) for offset in range(-60, -2)]
    result = forecast(block(*daily, survey(-40, visibility=1, photos=1, source="hand")), day(-3))
    assert result.kg_basis == KgBasis.HAND_COUNTS
    assert result.season_kg.p50 == pytest.approx(SEASON_KG, rel=0.17)

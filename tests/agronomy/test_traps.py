from dataclasses import replace
from datetime import time

import numpy as np
import pytest

from tests.agronomy.blocks import PLANTS, block, coloured, day, pass_kg, picked_twice, picks, survey, turned, width
from webapp.agronomy.clock import clock_of
from webapp.agronomy.evidence import Pick, WeatherDay
from webapp.agronomy.forecasting import forecast
from webapp.agronomy.passes import passes_of
from webapp.agronomy.results import KgBasis, Status, Step


def test_a_picked_bush_looks_less_ripe_than_its_crop_has_turned():
    result = forecast(block(survey(-3), survey(6, [0]), picks=picks(1)), day(6))
    point = next(each for each in result.curve if each.day == day(6))
    assert point.turned.p50 == pytest.approx(turned(6), abs=0.05)
    assert point.ripe.p50 == pytest.approx(result.surveys[-1].ripe, abs=0.04)
    assert point.ripe.p90 < point.turned.p10


def test_photos_do_not_shrink_the_calibration_error():
    assert width(forecast(block(survey(-10, photos=200), survey(-3, photos=200)), day(-3)).season_kg) > 3.5


def test_a_million_berries_on_one_bush_are_one_sample():
    def span(observations):
        dates = forecast(block(observations), day(-8)).next_pick.day
        return (dates.p90 - dates.p10).days

    assert span(survey(-8, rows=["1"], photos=1, visibility=700)) >= span(survey(-8)) >= 3


def test_a_row_photographed_often_is_no_larger_a_part_of_the_block():
    lopsided = block(survey(-3, rows=["1"], photos=100, visibility=0.4), survey(-3, rows=["2", "3", "4"]))
    assert forecast(lopsided, day(-3)).surveys[0].per_bush == pytest.approx(375, rel=0.1)


@pytest.mark.parametrize(
    ("lines", "kgs"),
    [
        ([(0, 10), (1, 20), (1, 20), (7, 40)], [50, 40]),
        ([(0, 10), (2, 20)], [10, 20]),
        ([(0, 10, None, None, "a"), (3, 20, None, None, "a"), (4, 40, None, None, "b")], [30, 40]),
        ([(0, 10, "1"), (3, 20, "2"), (7, 40, "1")], [30, 40]),
        ([(offset, 10) for offset in range(10)], [70, 30]),
        ([(-5, 2), (0, 500), (3, 0)], [500]),
    ],
    ids=["consecutive", "apart", "named", "other rows after a weekend", "never pausing", "a taste"],
)
def test_lines_become_passes(lines, kgs):
    evidence = block(picks=[Pick(day(offset), *rest) for offset, *rest in lines])
    assert [each.kg for each in passes_of(evidence, day(20))] == kgs


def test_a_pass_in_many_lines_removes_fruit_once():
    by_row = [Pick(day(7 * n + i // 2), pass_kg(n + 1) / 4, row) for n in range(2) for i, row in enumerate(PLANTS)]
    whole, split = forecast(picked_twice(), day(9)), forecast(picked_twice(picks=by_row), day(9))
    assert split.next_pick.day == whole.next_pick.day
    assert split.season_kg.p50 == pytest.approx(whole.season_kg.p50, rel=0.04)


@pytest.mark.parametrize("row", [None, "1"])
def test_a_pass_under_way_does_not_calibrate(row):
    result = forecast(coloured(picks=[Pick(day(0), pass_kg(1) / 4, row)]), day(0))
    assert (result.kg_basis, result.step, result.calibration) == (KgBasis.ROUGH, Step.FINISH_PASS, None)
    assert result.rest_of_pass_kg.p50 == pytest.approx(0.75 * pass_kg(1), rel=0.45)
    assert result.season_kg.p50 == pytest.approx(forecast(coloured(), day(0)).season_kg.p50, rel=0.3)
    assert result.next_pick.day.p50 == day(7)


def test_the_grower_can_say_that_a_pass_is_over():
    result = forecast(coloured(picks=[Pick(day(0), pass_kg(1) / 2, finishes_pass=True)]), day(0))
    assert (result.kg_basis, result.rest_of_pass_kg) == (KgBasis.PICKS, None)
    assert result.next_pick.kg.p50 == pytest.approx(pass_kg(2) / 2, rel=0.2)


@pytest.mark.parametrize("times_known", [True, False])
@pytest.mark.parametrize(("picked", "at"), [([0], time(6)), ([0, 7], time(18))])
def test_a_survey_on_a_pick_day_is_put_on_the_right_side_of_it(picked, at, times_known):
    lines = [replace(each, at=time(12) if times_known else None) for each in picks(2)]
    result = forecast(block(survey(-7), survey(7, picked, at=at if times_known else None), picks=lines), day(9))
    assert result.status == Status.TRACKING
    assert result.next_pick.kg.p50 == pytest.approx(pass_kg(3), rel=0.2)


@pytest.mark.parametrize("visibility", [0.08, 0.5])
@pytest.mark.parametrize("passes", [0, 1])
def test_another_camera_is_not_another_crop(visibility, passes):
    def seen_by(**camera):
        latest = survey(4, [0], **camera) if passes else survey(-1, **camera)
        return forecast(block(survey(-10), survey(-3), latest, picks=picks(passes)), day(4 if passes else -1))

    same, other = seen_by(), seen_by(visibility=visibility, setup="new")
    assert other.status == Status.TRACKING
    assert other.season_kg.p50 == pytest.approx(same.season_kg.p50, rel=0.08)
    assert abs((other.next_pick.day.p50 - same.next_pick.day.p50).days) <= 1


def test_a_camera_a_day_still_forecasts():
    daily = [survey(offset, setup=str(offset), visibility=0.2 + (offset + 30) / 100) for offset in range(-30, -2)]
    result = forecast(block(*daily), day(-3))
    assert abs((result.next_pick.day.p50 - day(0)).days) <= 1
    assert result.next_pick.kg.p50 == pytest.approx(pass_kg(1), rel=0.25)


def test_a_slipped_decimal_point_does_not_bend_the_season():
    typo = picked_twice(picks=[replace(each, berry_g=grams) for each, grams in zip(picks(2), (2.0, 19.0), strict=True)])
    assert forecast(typo, day(9)).next_pick.kg.p50 == pytest.approx(pass_kg(3), rel=0.2)


def weather(offsets, mean_c):
    return [WeatherDay(day(offset), mean_c - 5, mean_c + 5) for offset in offsets]


def test_missing_weather_is_not_zero_heat():
    gappy = [*weather(range(-30, -15), 18), WeatherDay(day(-9), None, 20)]
    clock = clock_of(block(weather=gappy), day(0), day(-10))
    assert clock.uses_weather
    assert clock.at(np.array([day(-12).toordinal(), day(5).toordinal()])) == pytest.approx([-12, 5])


def test_a_cold_outlook_delays_the_pick_and_a_hot_one_brings_it_on():
    def first_pick(mean_c):
        evidence = block(survey(-8), weather=weather(range(-30, -7), 17), outlook=weather(range(-7, 9), mean_c))
        return forecast(evidence, day(-8)).next_pick.day.p50

    assert first_pick(40) == first_pick(25) < day(-1) <= first_pick(17) <= day(2) < first_pick(12)


def test_rows_are_set_against_their_block():
    def rows(offset):
        return survey(offset, rows="1", lead=3) + survey(offset, rows="2", visibility=0.1) + survey(offset, rows="34")

    early, light, usual, _ = forecast(block(rows(-10), rows(-3)), day(-3)).rows
    assert 1 < early.days_ahead.p10 < early.days_ahead.p50 < 3
    assert usual.days_ahead.p50 < 0
    assert 0.5 < light.load.p50 < 0.8 < usual.load.p50


@pytest.mark.parametrize("slip", [10, 0.1])
def test_one_mistyped_pass_among_three_does_not_set_the_next(slip):
    first, second, third = picks(3)
    lines = [first, replace(second, kg=slip * second.kg), third]
    result = forecast(block(survey(-10), survey(-3), survey(4, [0]), survey(11, [0, 7]), picks=lines), day(16))
    assert result.next_pick.kg.p50 == pytest.approx(pass_kg(4), rel=0.3)

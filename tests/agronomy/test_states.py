from dataclasses import replace

import pytest

from tests.agronomy.blocks import CROP_KG, block, coloured, day, pass_kg, picked_twice, picks, shifted, survey, width
from webapp.agronomy.evidence import Expectation, Loss, Observation, Pick
from webapp.agronomy.forecasting import forecast
from webapp.agronomy.results import DateBasis, KgBasis, Status, Step
from webapp.agronomy.simulator import simulate_evergreen

EXPECTED = Expectation(day(0), 4000)
LAST_YEAR = shifted(block(survey(-10), survey(-3), survey(4, [0]), picks=picks(5)), -365)
COLLAPSED = block(survey(-8), survey(-1), survey(3, [2]))

STATES = {
    "nothing": (block(), -30, Status.NO_DATA, DateBasis.NONE, KgBasis.NONE, Step.SURVEY),
    "green": (block(survey(-40)), -40, Status.GREEN, DateBasis.NONE, KgBasis.ROUGH, Step.SET_EXPECTATION),
    "manager's word": (
        block(expectation=EXPECTED),
        -90,
        Status.EXPECTED,
        DateBasis.MANAGER,
        KgBasis.MANAGER,
        Step.SURVEY,
    ),
    "green and expected": (
        block(survey(-40), expectation=EXPECTED),
        -40,
        Status.EXPECTED,
        DateBasis.MANAGER,
        KgBasis.MANAGER,
        Step.SURVEY_AT_COLOUR,
    ),
    "last season": (LAST_YEAR, -90, Status.EXPECTED, DateBasis.LAST_SEASON, KgBasis.LAST_SEASON, Step.SURVEY),
    "one survey": (block(survey(-3)), -3, Status.PROVISIONAL, DateBasis.ONE_SURVEY, KgBasis.ROUGH, Step.WEIGH_SAMPLE),
    "two surveys": (coloured(), -3, Status.TRACKING, DateBasis.SURVEYS, KgBasis.ROUGH, Step.WEIGH_SAMPLE),
    "no bushes": (
        block(survey(-3, bushes=None)),
        -3,
        Status.PROVISIONAL,
        DateBasis.ONE_SURVEY,
        KgBasis.NONE,
        Step.ENTER_BUSHES,
    ),
    "no plants": (
        coloured(plants={"1": None}),
        -3,
        Status.TRACKING,
        DateBasis.SURVEYS,
        KgBasis.NONE,
        Step.ENTER_PLANTS,
    ),
    "14 days old": (block(survey(-10)), 4, Status.PROVISIONAL, DateBasis.ONE_SURVEY, KgBasis.ROUGH, Step.SURVEY_AGAIN),
    "15 days old": (block(survey(-10)), 5, Status.STALE, DateBasis.ONE_SURVEY, KgBasis.ROUGH, Step.SURVEY),
    "collapse": (COLLAPSED, 3, Status.RIPE_MISSING, DateBasis.SURVEYS, KgBasis.ROUGH, Step.EXPLAIN_MISSING),
    "collapse explained": (
        replace(COLLAPSED, losses=[Loss(day(2), 0.9)]),
        3,
        Status.TRACKING,
        DateBasis.SURVEYS,
        KgBasis.ROUGH,
        Step.WEIGH_SAMPLE,
    ),
    "picking": (picked_twice(), 9, Status.TRACKING, DateBasis.PICKS, KgBasis.PICKS, Step.NONE),
    "picks alone": (block(picks=picks(2)), 9, Status.PROVISIONAL, DateBasis.PICKS, KgBasis.PICKS, Step.SURVEY),
    "over": (picked_twice(picks=picks(5)), 70, Status.FINISHED, DateBasis.PICKS, KgBasis.PICKS, Step.NONE),
}


@pytest.mark.parametrize("name", STATES)
def test_each_state_says_what_it_rests_on_and_no_more(name):
    evidence, offset, status, dates, kg, step = STATES[name]
    result = forecast(evidence, day(offset))
    assert (result.status, result.date_basis, result.kg_basis, result.step) == (status, dates, kg, step)
    assert bool(result.picks) == (dates != DateBasis.NONE and status != Status.FINISHED)
    assert (result.season_kg is None) == (kg == KgBasis.NONE)
    assert all((pick.kg is None) == (kg == KgBasis.NONE) and pick.day.p10 >= day(offset) for pick in result.picks)


def test_a_clean_season_is_recovered():
    before = forecast(coloured(), day(-3))
    assert abs((before.next_pick.day.p50 - day(0)).days) <= 1
    assert before.window.opens.p50 < before.window.best.p50 < before.window.closes.p50
    assert before.next_pick.kg.p50 == pytest.approx(pass_kg(1), rel=0.15)
    assert width(before.next_pick.kg) > 3

    during = forecast(picked_twice(), day(9))
    assert (during.next_pick.number, during.next_pick.day.p50) == (3, day(14))
    assert during.next_pick.kg.p50 == pytest.approx(pass_kg(3), rel=0.15)
    assert during.season_kg.p50 == pytest.approx(sum(each.kg for each in picks(5)), rel=0.06)
    assert width(during.season_kg) < 1.3


def test_later_picks_have_date_ranges_that_widen_even_for_a_punctual_crew():
    third, *_, last = forecast(picked_twice(), day(9)).picks
    assert (third.day.p10, third.day.p50, third.day.p90) == (day(13), day(14), day(15))
    assert (last.day.p90 - last.day.p10).days > 2


def test_an_expectation_is_planned_as_given_until_colour_takes_over():
    early = forecast(block(expectation=Expectation(day(12), 4000)), day(-90))
    assert abs((early.next_pick.day.p50 - day(12)).days) <= 1
    assert (early.next_pick.day.p90 - early.next_pick.day.p10).days > 10
    assert early.season_kg.p50 == pytest.approx(4000)
    later = forecast(coloured(expectation=Expectation(day(12), 4000)), day(-3))
    assert abs((later.next_pick.day.p50 - day(0)).days) <= 1


def test_next_season_starts_from_the_last():
    winter = forecast(LAST_YEAR, day(-150))
    assert abs((winter.next_pick.day.p50 - day(0)).days) <= 1
    assert winter.picked_kg == 0
    assert winter.season_kg.p50 == pytest.approx(sum(each.kg for each in picks(5)))

    lighter = survey(-10, visibility=0.1) + survey(-3, visibility=0.1)
    summer = forecast(replace(LAST_YEAR, observations=LAST_YEAR.observations + lighter), day(-3))
    assert summer.kg_basis == KgBasis.CARRIED
    assert summer.season_kg.p50 == pytest.approx(winter.season_kg.p50 / 2, rel=0.15)
    assert width(summer.season_kg) < 2.2


def test_new_year_in_the_middle_of_a_harvest_changes_nothing():
    north, south = forecast(picked_twice(), day(9)), forecast(shifted(picked_twice(), 175), day(184))
    assert south.passes[0].first_day.year != south.passes[1].first_day.year
    assert south.season_kg.p50 == pytest.approx(north.season_kg.p50)
    assert south.next_pick.day.p50 == day(189)


@pytest.mark.parametrize("counts", [(300, 0, 0), (291, 9, 0), (280, 20, 0), (990, 30, 2)])
def test_a_detectors_mistakes_on_green_fruit_are_not_colour(counts):
    seen = [Observation(day(offset), "1", *counts, bushes=1) for offset in (-47, -40) for _ in range(12)]
    assert forecast(block(seen), day(-40)).status == Status.GREEN


def test_missing_ripe_fruit_is_not_forecast_for_picking():
    unexplained = forecast(COLLAPSED, day(3))
    assert unexplained.ripe_missing == (day(-1), day(3))
    assert unexplained.next_pick.day.p50 >= day(7)
    assert sum(pick.kg.p50 for pick in unexplained.picks) < 0.75 * CROP_KG


@pytest.mark.parametrize(("ripe_only", "later"), [(True, 1.0), (False, 0.5)])
def test_a_loss_takes_ripe_fruit_or_every_stage(ripe_only, later):
    whole = forecast(picked_twice(), day(13)).picks
    hit = forecast(picked_twice(losses=[Loss(day(13), 0.5, ripe_only)]), day(13)).picks
    assert hit[0].kg.p50 == pytest.approx(0.53 * whole[0].kg.p50, rel=0.15)
    assert hit[1].kg.p50 == pytest.approx(later * whole[1].kg.p50, rel=0.2)


def test_a_survey_months_old_plans_nothing():
    result = forecast(coloured(), day(90))
    assert (result.status, result.picks, result.season_kg) == (Status.STALE, (), None)


def test_evergreen_rolls_two_weeks_with_no_season_total():
    season = simulate_evergreen(3, day(0))
    last_day, last_kg = season.passes[-1]
    result = forecast(season.evidence, day(0))
    assert (result.status, result.season_kg) == (Status.ROLLING, None)
    assert [(pick.day.p50 - last_day).days for pick in result.picks] == [7, 14]
    assert result.next_pick.kg.p50 == pytest.approx(last_kg, rel=0.4)
    assert width(result.picks[1].kg) > width(result.picks[0].kg)


@pytest.mark.parametrize(("setup", "ratio"), [("", 2**0.5), ("new camera", 1)])
def test_evergreen_leans_on_counts_but_not_on_a_new_camera(setup, ratio):
    weekly = [Pick(day(offset), 700) for offset in (-21, -14, -7, 0)]
    seen = [Observation(day(-4), "1", 200, 40, 30, 1), Observation(day(3), "1", 400, 80, 60, 1, setup=setup)]
    assert forecast(block(seen, picks=weekly, evergreen=True), day(3)).next_pick.kg.p50 == pytest.approx(
        700 * ratio, rel=0.05
    )


def test_evergreen_before_any_pick_is_rough():
    result = forecast(block(survey(-3), evergreen=True), day(-3))
    assert (result.status, result.kg_basis) == (Status.ROLLING, KgBasis.ROUGH)
    assert result.next_pick.kg.p50 == pytest.approx(0.9 * 0.14 * CROP_KG, rel=0.25)

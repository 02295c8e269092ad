from dataclasses import replace

import numpy as np
import pytest

from tests.agronomy.blocks import block, coloured, day, picked_twice, picks, survey, width
from webapp.agronomy.evidence import Pick, PlanEdit
from webapp.agronomy.forecasting import forecast
from webapp.agronomy.plan import PlannedBlock, farm_plan
from webapp.agronomy.results import Status
from webapp.agronomy.rules import Method, Rates, Rules
from webapp.agronomy.track_record import score, summarise


def edited(number, **change):
    return forecast(picked_twice(edits=[PlanEdit(number, day(8), **change)]), day(9))


@pytest.fixture(scope="module")
def usual():
    return forecast(picked_twice(), day(9))


def test_a_later_pick_is_heavier_and_the_rest_follow_it(usual):
    moved = edited(3, move_to=day(17))
    assert [pick.day.p50 for pick in moved.picks[:2]] == [day(17), day(24)]
    assert moved.picks[0].kg.p50 > 1.08 * usual.picks[0].kg.p50
    assert moved.picks[1].kg.p50 < usual.picks[1].kg.p50


def test_a_skipped_picks_fruit_waits_for_the_next(usual):
    skipped = edited(3, skip=True)
    assert (skipped.skipped, skipped.next_pick.number, skipped.next_pick.day.p50) == ((3,), 4, day(21))
    assert skipped.next_pick.kg.p50 == pytest.approx(usual.picks[0].kg.p50 + usual.picks[1].kg.p50, rel=0.1)


def test_ending_the_harvest_leaves_what_is_picked(usual):
    assert [pick.number for pick in edited(4, end=True).picks] == [3]
    ended = edited(3, end=True)
    assert (ended.status, ended.draws) == (Status.FINISHED, ())
    assert ended.season_kg.p10 == ended.season_kg.p90 == usual.picked_kg


def test_no_pick_falls_on_a_blocked_day():
    blocked = frozenset({day(13), day(14), day(15)})
    result = forecast(picked_twice(blocked_days=blocked), day(9))
    assert result.window.opens.p50 == result.window.best.p50 == day(16)
    assert not blocked & {each.day for each in farm_plan([PlannedBlock("N", "", result, blocked)], Rates()).days}


def test_machines_start_later_and_come_less_often():
    first, second, *_ = forecast(coloured(rules=Rules(method=Method.MACHINE)), day(-3)).picks
    assert day(5) <= first.day.p50 <= day(9)
    assert (second.day.p50 - first.day.p50).days == 12


def test_weeks_turn_kilograms_into_crews_crates_and_pack_out():
    edits = [PlanEdit(3, day(8), move_to=day(16)), PlanEdit(4, day(8), move_to=day(23), method=Method.MACHINE)]
    result = forecast(picked_twice(edits=edits), day(9))
    rates = Rates(picker_kg_per_day=50, machine_kg_per_hour=100, crate_kg=5, hand_fresh_share=0.8)
    hand, machine, *_ = farm_plan([PlannedBlock("North", "Duke", result)], rates).weeks
    kg = result.next_pick.kg.p50
    assert (hand.monday, hand.iso) == (day(14), "2026-W30")
    assert hand.total == hand.cultivars["Duke"] == hand.blocks["North"]
    figures = [hand.total.picker_days, hand.total.crates, hand.total.fresh_kg, hand.total.process_kg]
    assert [each.p50 for each in figures] == pytest.approx([kg / 50, kg / 5, 0.8 * kg, 0.2 * kg], rel=0.01)
    assert (hand.total.machine_hours.p90, machine.total.picker_days.p90) == (0, 0)
    assert machine.total.machine_hours.p50 == pytest.approx(machine.total.kg.p50 / 100, rel=0.01)


def test_days_over_capacity_depend_on_the_crew(usual):
    def over(crew_size):
        plan = farm_plan([PlannedBlock("North", "", usual)], Rates(crew_size=crew_size))
        return [each.day for each in plan.days_over_capacity]

    assert over(None) == over(10) == []
    assert day(14) in over(1)


def test_a_farms_range_is_neither_summed_ends_nor_independent_errors():
    results = [forecast(replace(coloured(), block=str(i)), day(-3)) for i in range(8)]
    total = farm_plan([PlannedBlock(str(i), "", each) for i, each in enumerate(results)], Rates()).total.kg
    one = np.log(width(results[0].season_kg))
    assert 1.5 * one / np.sqrt(8) < np.log(width(total)) < 0.9 * one


def test_unknown_kilograms_are_named_and_not_counted_as_zero():
    plan = farm_plan([PlannedBlock("North", "", forecast(block(survey(-3, bushes=None)), day(-3)))], Rates())
    assert (plan.total, plan.weeks[0].total, plan.weeks[0].without_kg) == (None, None, ("North",))


def test_forecasts_are_scored_against_the_pass_that_followed(usual):
    kg = usual.next_pick.kg.p50
    evidence = picked_twice(picks=[*picks(2), Pick(day(16), 2 * kg)])
    assert score(usual, usual).day is None
    during = score(usual, forecast(evidence, day(19)))
    assert (during.lead_days, during.day.error, during.day.held, during.season) == (7, -2, False, None)
    assert (during.kg.error, during.kg.held) == (pytest.approx(-0.5), False)
    record = summarise([during, score(usual, forecast(evidence, day(70)))])
    assert (record.day.count, record.day.error, record.kg.error, record.season.count) == (2, 2, pytest.approx(0.5), 1)


@pytest.mark.parametrize("fields", [{"hand_interval_days": 0}, {"picked_share": 1.2}, {"berry_g": float("nan")}])
def test_impossible_rules_are_refused_by_name(fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        Rules(**fields)


def test_an_evergreen_edit_keeps_to_its_pick_as_old_passes_leave_the_year():
    weekly = block(picks=[Pick(day(offset), 700) for offset in range(-490, 1, 7)], evergreen=True)
    second = forecast(weekly, day(0)).picks[1]
    edit = PlanEdit(second.number, day(0), method=Method.MACHINE)
    later = replace(weekly, picks=[*weekly.picks, Pick(day(7), 700)], edits=[edit])
    assert forecast(later, day(9)).next_pick.method == Method.MACHINE
    assert forecast(replace(later, picks=[*later.picks, Pick(day(19), 700)]), day(21)).next_pick.method == Method.HAND

import datetime as dt
import re
from dataclasses import replace

import plotly.graph_objects as go
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from tests.forecasts.made_up import give_forecast, made_up
from tests.forecasts.seasons import grow
from webapp.agronomy.results import Forecast, KgBasis, LoggedPass, Range, Status, Step
from webapp.agronomy.rules import RULE_LIMITS, Method, Rates, Rules
from webapp.farms import layout
from webapp.farms.models import Farm
from webapp.farms.picks import log_pick
from webapp.forecasts import planning, steps, wording
from webapp.forecasts.evidence import rules_of
from webapp.forecasts.forms.rules import ASSUMPTIONS, WHEN_TO_PICK
from webapp.forecasts.plans import keep_plan, plan_of, rates_of
from webapp.forecasts.refresh import refresh_farm
from webapp.forecasts.selectors import block_forecast, current_forecasts


def url(name, farm, *more):
    return reverse(name if ":" in name else f"forecasts:{name}", args=[farm.pk, *more])


def as_shown(client, address):
    form = client.get(address).context["form"]
    return {field.name: field.value() for field in form if field.value() is not None}


@pytest.mark.parametrize(
    ("as_of", "unit", "words"),
    [
        ("2026-07-10", "kg", "Pick 12 to 15 July, about 1,900\xa0kg, likely 1,500 to 2,300"),
        ("2026-07-28", "lb", "Pick 30 July to 2 August, about 4,200\xa0lb, likely 3,400 to 5,000"),
        ("2026-12-28", "kg", "Pick 30 December to 2 January, about 1,900\xa0kg, likely 1,500 to 2,300"),
    ],
)
def test_the_decision_in_words(monkeypatch, as_of, unit, words):
    today = dt.date.fromisoformat(as_of)
    monkeypatch.setattr(timezone, "localdate", lambda: today)
    assert wording.headline(made_up(today, kg=1903.7), Farm(weight_unit=unit)) == words


def test_every_code_and_rule_has_its_words(block):
    assert set(wording.STATUSES) == set(Status)
    assert set(wording.KG_BASES) == set(KgBasis) - {KgBasis.NONE}
    assert set(WHEN_TO_PICK | ASSUMPTIONS) == set(RULE_LIMITS)
    today = block.farm.today()
    assert [step for step in Step if not steps.next_step(block, made_up(today, step=step))] == [Step.NONE]


def test_pages_never_forecast_and_say_when_one_is_coming(signed_in, farm, block, model):
    for address in (url("dashboards:block", farm, block.pk), url("plan", farm), url("packer", farm)):
        assert "being brought up to date" in signed_in.get(address).text
    assert model.asked == []
    refresh_farm(farm)
    assert "data-busy" not in signed_in.get(url("block_progress", farm, block.pk)).text
    assert "about 1,900" in signed_in.get(url("dashboards:block", farm, block.pk)).text


def test_missing_fruit_is_a_question_with_both_answers(signed_in, farm, block):
    surveys = (farm.today() - dt.timedelta(6), farm.today())
    give_forecast(block, status=Status.RIPE_MISSING, step=Step.EXPLAIN_MISSING, ripe_missing=surveys)
    page = signed_in.get(url("dashboards:block", farm, block.pk)).text
    for book in ("picks", "losses"):
        assert f"{url(book, farm)}?block={block.pk}&amp;day={farm.today() - dt.timedelta(3)}" in page


def test_an_unknown_weight_is_due_and_not_zero(signed_in, farm, block):
    give_forecast(block, kg=None)
    page = signed_in.get(url("plan", farm)).text
    assert "block of unknown weight" in page
    assert "0\xa0kg <" not in page


def test_the_plan_follows_the_rates_and_shows_days_over_capacity(signed_in, farm, block):
    give_forecast(block, days_ahead=[3], kg=2400)
    keep_plan(farm)
    rates = as_shown(signed_in, url("rates", farm))
    signed_in.post(url("rates", farm), rates | {"picker_kg_per_day": 50, "crew_size": 11})
    assert rates_of(farm) == Rates(picker_kg_per_day=50, crew_size=11)
    page = signed_in.get(url("plan", farm))
    assert page.context["weeks"][0].total.picker_days == Range(pytest.approx(38.4), 48, pytest.approx(57.6))
    assert "4 days need more than you have" in page.text
    signed_in.post(url("rates", farm), rates | {"picker_kg_per_day": 50, "crew_size": 13})
    assert "no day needs more" in signed_in.get(url("plan", farm)).text


def test_the_kept_plan_is_never_shown_for_other_forecasts(farm, block):
    other = layout.create_block(farm=farm, name="South")
    give_forecast(block, days_ahead=[3], kg=100)
    give_forecast(other, days_ahead=[3], kg=10)
    keep_plan(farm)
    give_forecast(block, days_ahead=[3], kg=200)
    assert plan_of(farm, current_forecasts(farm)).total.kg.p50 == 210
    keep_plan(farm)
    other.delete()
    assert plan_of(farm, current_forecasts(farm)).total.kg.p50 == 200


def test_rules_are_saved_for_one_block_or_all_within_their_limits(signed_in, farm, block):
    other = layout.create_block(farm=farm, name="South")
    address = url("rules", farm, block.pk)
    shown = as_shown(signed_in, address)
    assert signed_in.post(address, shown | {"hand_start_share": 99}).context["form"].errors
    signed_in.post(address, shown | {"hand_start_share": 35})
    assert (rules_of(block), rules_of(other)) == (Rules(hand_start_share=0.35), Rules())
    signed_in.post(address, shown | {"method": "machine", "everywhere": "on"})
    signed_in.post(address, {"reset": ""})
    assert (rules_of(block), rules_of(other)) == (Rules(), Rules(method=Method.MACHINE))


def test_the_managers_changes_move_dates_weights_and_crews(signed_in, farm):
    block = grow(farm, "North", first_pick=-3)

    def after(address=None, **data) -> Forecast:
        assert not address or signed_in.post(address, data).status_code == 302
        refresh_farm(farm)
        return block_forecast(block).forecast

    free, change = after().next_pick, url("change_pick", farm, block.pk, 2)
    later = free.day.p50 + dt.timedelta(3)
    assert signed_in.post(change, {"action": "move", "move_to": "2020-01-01"}).context["form"].errors
    moved = after(change, action="move", move_to=later, method="machine").next_pick
    assert (moved.day.p50, moved.kg.p50 > free.kg.p50) == (later, True)
    assert plan_of(farm, current_forecasts(farm)).total.machine_hours.p50 > 0
    assert after(change, action="skip").next_pick.number == 3
    assert after(change, action="end").picks == ()
    assert "The harvest ends before pick 2." in signed_in.get(url("dashboards:block", farm, block.pk)).text
    assert after(change, undo="").next_pick == free
    assert after(url("blocked_days", farm), first=free.day.p50).next_pick.day.p50 == free.day.p50 + dt.timedelta(1)

    for chart, *ids in (("forecast_chart", block.pk), ("crew_chart",), ("packer_chart",)):
        figure = signed_in.get(url(f"dashboards:{chart}", farm, *ids)).json()
        assert go.Figure(figure["data"], figure["layout"]).data


def test_an_expected_harvest_plans_a_block_before_any_survey(signed_in, farm, block, rows):
    start = farm.today() + dt.timedelta(100)
    signed_in.post(url("expectation", farm, block.pk), {"start": start, "kg": 5000})
    refresh_farm(farm)
    page = signed_in.get(url("dashboards:block", farm, block.pk)).text
    assert "Expect to pick" in page
    assert "Dates rest on the manager&#x27;s expected start." in page
    signed_in.post(url("expectation", farm, block.pk), {"withdraw": ""})
    refresh_farm(farm)
    assert block_forecast(block).forecast.picks == ()


@pytest.mark.parametrize(
    ("role", "allowed"),
    [
        ("viewer", set()),
        ("scout", {"picks", "losses", "samples", "hand_counts", "finish_pass"}),
        ("agronomist", {"picks", "losses", "samples", "hand_counts", "finish_pass"}),
        ("manager", None),
    ],
)
def test_who_may_write(client, member, farm, block, role, allowed):
    names = ("picks", "losses", "samples", "hand_counts", "rates", "blocked_days", "weather")
    addresses = {name: url(name, farm) for name in names}
    addresses |= {name: url(name, farm, block.pk) for name in ("finish_pass", "rules", "expectation")}
    addresses["change_pick"] = url("change_pick", farm, block.pk, 1)
    client.force_login(member(role))
    let_in = {name for name, address in addresses.items() if client.post(address, {"x": ""}).status_code != 403}
    assert let_in == (set(addresses) if allowed is None else allowed)


def test_another_farms_things_are_not_found_through_ones_own(signed_in, farm, other_farm):
    theirs = layout.create_block(farm=other_farm, name="Theirs")
    pick = log_pick(block=theirs, day=other_farm.today(), kg=5)
    planning.block_out(other_farm, block=None, first=farm.today(), last=farm.today())
    addresses = [url(name, farm, theirs.pk) for name in ("rules", "expectation", "block_record", "finish_pass")]
    addresses += [url("edit_pick", farm, pick.pk), url("free_days", farm, other_farm.blocked_days.get().pk)]
    addresses += [url("dashboards:forecast_chart", farm, theirs.pk), url("plan", other_farm)]
    assert {signed_in.post(address, {"delete": ""}).status_code for address in addresses} == {404}


def test_queries_do_not_grow_with_the_farm(signed_in, owner, farm):
    names = ["plan", "packer", "track_record", "picks", "weather", "blocked_days", "dashboards:crew_chart"]

    def queries_with(more):
        for name in more:
            block = layout.create_block(farm=farm, name=name, cultivar=name)
            (row,) = layout.add_rows(block=block, first=1, last=1, plants=10)
            log_pick(block=block, row=row, day=farm.today(), kg=5, created_by=owner)
            planning.block_out(farm, block=block, first=farm.today(), last=farm.today())
            give_forecast(block)
        keep_plan(farm)
        counts = {}
        for name in names:
            with CaptureQueriesContext(connection) as queries:
                assert signed_in.get(url(name, farm)).status_code == 200
            counts[name] = len(queries)
        return counts

    assert queries_with("AB") == queries_with("CDEFG")


def test_a_name_stays_text_in_pages_charts_and_tables(signed_in, farm):
    link = "<a href=/x>x</a>"
    give_forecast(layout.create_block(farm=farm, name=link, cultivar=link), kg_basis=KgBasis.ROUGH)
    give_forecast(layout.create_block(farm=farm, name=f"={link}"), kg=None)
    for name in ("plan", "packer", "track_record", "picks", "dashboards:crew_chart", "dashboards:packer_chart"):
        page = signed_in.get(url(name, farm)).text
        assert "&lt;a href" in page
        assert link not in page
    assert f"'={link}" in signed_in.get(url("dashboards:plan_table", farm, "weeks")).getvalue().decode()


def test_the_rest_of_a_pass_is_in_the_blocks_table_and_stands_on_its_bar(signed_in, farm, block):
    begun = LoggedPass(1, farm.today(), farm.today(), 300, finished=False)
    give_forecast(block, days_ahead=(7,), passes=(begun,), rest_of_pass_kg=Range(110, 220, 330))
    table = signed_in.get(url("dashboards:block", farm, block.pk)).text.partition('id="picks"')[2]
    assert "220\xa0kg <small>110–330</small>" in table
    coming = signed_in.get(url("dashboards:forecast_chart", farm, block.pk)).json()["data"][-1]
    assert (coming["y"], coming["base"]) == ([1900, 220], [0, 300])
    download = signed_in.get(url("dashboards:plan_table", farm, "coming-picks")).getvalue().decode()
    assert download.splitlines()[1] == "North,1,,,,,,,,,,,110,220,330,no"


@pytest.mark.parametrize("middle", [0, 3])
def test_a_pass_that_is_probably_over_gives_only_its_ceiling(signed_in, farm, block, middle):
    layout.update_farm(farm, weight_unit="lb")
    begun = LoggedPass(1, farm.today(), farm.today(), 2000, finished=False)
    give_forecast(block, days_ahead=(7,), passes=(begun,), rest_of_pass_kg=Range(0, middle, 363))
    page = signed_in.get(url("dashboards:block", farm, block.pk)).text
    assert "Pick 1 is nearly done: 4,409\xa0lb in, and up to 800\xa0lb to come." in page
    for text in (page, signed_in.get(url("dashboards:farm", farm)).text):
        assert '<span class="ranged">up to 800\xa0lb</span>' in text
        assert "0–800" not in text
    coming = signed_in.get(url("dashboards:forecast_chart", farm, block.pk)).json()["data"][-1]
    assert coming["customdata"] == ["4,200\xa0lb", "up to 800\xa0lb"]


def test_a_crumb_left_of_a_pass_is_not_listed(signed_in, farm, block):
    begun = LoggedPass(1, farm.today(), farm.today(), 300, finished=False)
    give_forecast(block, days_ahead=(7,), passes=(begun,), rest_of_pass_kg=Range(0, 0, 0.01))
    assert "Still to pick" not in signed_in.get(url("dashboards:block", farm, block.pk)).text
    assert len(signed_in.get(url("dashboards:plan_table", farm, "coming-picks")).getvalue().splitlines()) == 2


def test_the_packers_table_gives_the_averages_that_its_chart_draws(signed_in, farm, block):
    usual = made_up(farm.today(), days_ahead=(3,), kg=1000).draws[0]
    draws = replace(usual, days_ahead=(3,) * 7 + (10,) * 14, kg=(900.0,) * 21)
    give_forecast(block, days_ahead=(10,), draws=(draws,))
    assert signed_in.get(url("dashboards:packer_chart", farm)).json()["data"][0]["y"] == [300, 600]
    page = signed_in.get(url("packer", farm)).text
    assert re.findall(r'wide-only">(\d+)\xa0kg', page) == ["300", "300", "600", "600"]

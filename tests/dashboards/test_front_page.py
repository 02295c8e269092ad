import datetime as dt

import pytest
from django.urls import reverse
from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains

from tests.forecasts.made_up import give_forecast
from webapp.agronomy.results import LoggedPass, Range, Status
from webapp.devices.tokens import add_device
from webapp.farms import layout
from webapp.farms.models import Farm, Membership
from webapp.farms.picks import log_pick
from webapp.surveys.models import Analysis, Photo

WEDNESDAY = dt.date(2026, 7, 8)


@pytest.fixture(autouse=True)
def midweek(monkeypatch):
    monkeypatch.setattr(Farm, "today", lambda farm: WEDNESDAY)


def day(offset):
    return WEDNESDAY + dt.timedelta(offset)


def test_the_week_runs_to_sunday_and_says_what_it_cannot_weigh(pages, farm, block):
    give_forecast(block, days_ahead=(4, 11), kg=2000)
    give_forecast(layout.create_block(farm=farm, name="Monday"), days_ahead=(5,), kg=900)
    give_forecast(layout.create_block(farm=farm, name="Unweighed"), days_ahead=(1,), kg=None)
    week = pages.get("farm").context["week"]
    assert [due.block.name for due in week.due] == ["Unweighed", "North"]
    assert [block.name for block in week.opening] == ["Monday"]
    assert week.headline == "Pick about 2,000\xa0kg this week"
    assert week.details == [
        "Likely 1,600–2,400\xa0kg.",
        "Plus 1 block of unknown weight.",
        "The busiest day needs about 13 pickers.",  # on Sunday, when Monday's window is open too
    ]


def test_a_pass_under_way_comes_first_and_a_quiet_week_names_the_next_pick(pages, block):
    give_forecast(block, days_ahead=(9,))
    assertContains(pages.get("farm"), "Next comes North, 16 to 19 July")
    begun = LoggedPass(1, day(-1), day(-1), 300, finished=False)
    give_forecast(block, days_ahead=(2,), passes=(begun,), rest_of_pass_kg=Range(100, 200, 300))
    due = pages.get("farm").context["week"].due
    assert [(each.pick is None, each.kg.p50) for each in due] == [(True, 200), (False, 1900)]


def test_the_timeline_places_windows_by_date_and_leaves_no_block_out(pages, farm, block):
    give_forecast(block, days_ahead=(3,))
    give_forecast(layout.create_block(farm=farm, name="Late"), days_ahead=(120,))
    layout.create_block(farm=farm, name="New")
    timeline = pages.get("farm").context["timeline"]
    assert (timeline.start, timeline.weeks) == (dt.date(2026, 6, 29), 9)
    marks = {mark.kind: (mark.x, mark.width) for mark in timeline.lanes[0].marks}
    assert marks["window"] == (f"{1100 / 63:.2f}%", f"{400 / 63:.2f}%")
    assert marks["best"][0] == f"{1200 / 63:.2f}%"
    assert [block.name for block, _why in timeline.others] == ["Late", "New"]


def test_months_ahead_the_timeline_starts_at_the_harvest(pages, block):
    give_forecast(block, days_ahead=(120,), status=Status.EXPECTED)
    timeline = pages.get("farm").context["timeline"]
    assert (len(timeline.lanes), timeline.today, timeline.expected) == (1, "", True)


def test_weeks_are_drawn_in_the_farms_unit_and_exported_in_kilograms(pages, farm, block):
    layout.update_farm(farm, weight_unit="lb")
    log_pick(block=block, day=day(-7), kg=100)
    give_forecast(block, days_ahead=(3,), kg=1000)
    picked, coming = pages.figure("weeks_chart").data
    assert (picked.y, coming.y, coming.error_y.array) == ((220.5,), (2204.6,), (440.9,))
    lines = [(line["monday"], line["picked_kg"], line["to_pick_kg_p50"]) for line in pages.csv("weeks_chart")]
    assert lines == [("2026-06-29", "100", ""), ("2026-07-06", "", "1000")]


def test_each_trouble_comes_with_a_step_that_opens(pages, farm, block, rows, count, add_photo):
    count(rows[0], 20)
    count(rows[1], 14)
    count(rows[2], 60)
    for seed, change in enumerate([{"flag": "dark"}, {"day": None}, {}]):
        photo = add_photo(seed)
        Photo.objects.filter(pk=photo.pk).update(**change)
    Analysis.objects.filter(photo=photo).update(state="failed", immature=None, semi_ripe=None, ripe=None)
    for name, days in (("Quiet cart", 4), ("Busy cart", 1)):
        device, _token = add_device(farm=farm, name=name)
        farm.devices.filter(pk=device.pk).update(last_contact_at=timezone.now() - dt.timedelta(days))
    give_forecast(block)
    give_forecast(layout.create_block(farm=farm, name="Far"), status=Status.STALE, last_survey=day(-20))
    give_forecast(layout.create_block(farm=farm, name="Woods"), ripe_missing=(day(-6), day(-2)))

    concerns = pages.get("farm").context["concerns"]
    assert [concern.kind for concern in concerns] == [
        *("stale_block", "pick_not_logged", "photos_failed", "photos_unsorted", "photos_flagged"),
        *("silent_device", "stale_rows"),
    ]
    assert concerns[0].text == "Far has had no survey for 20 days."
    assert concerns[1].steps[0].url.endswith("day=2026-07-04")
    assert concerns[5].text.startswith("Quiet cart")
    assert concerns[6].text.startswith("1 sampled row in North")
    assert {pages.client.get(step.url).status_code for concern in concerns for step in concern.steps} == {200}
    assert [line["kind"] for line in pages.csv("table", "attention")] == [concern.kind for concern in concerns]


def test_a_viewer_sees_a_trouble_but_no_step_that_is_not_theirs(pages, block, member):
    give_forecast(block, ripe_missing=(day(-6), day(-2)))
    pages.client.force_login(member("viewer"))
    assertContains(pages.get("farm"), "with no pick logged")
    assertNotContains(pages.get("farm"), "Log the pick")
    assert [pages.get("table", kind).status_code for kind in ("blocks", "devices", "imports")] == [200, 403, 403]


def test_a_persons_farms_stand_in_order_of_need(pages, owner, farm, block, other_farm, outsider):
    give_forecast(block)
    troubled = layout.create_block(farm=other_farm, name="South")
    give_forecast(troubled, status=Status.STALE, last_survey=day(-20))

    def listed():
        return [each.membership.farm.name for each in pages.client.get(reverse("dashboards:farms")).context["page"]]

    assert listed() == ["Hillside"]
    Membership.objects.create(farm=other_farm, user=owner, role="agronomist")
    assert listed() == ["Riverside", "Hillside"]
    lines = pages.client.get(reverse("dashboards:farms"), {"format": "csv"}).getvalue().decode().splitlines()
    assert lines[1:] == ["Riverside,no,high,stale_block,South has had no survey for 20 days.", "Hillside,no,,,"]


def test_plan_tables_follow_the_dates_asked_for(pages, block):
    give_forecast(block, days_ahead=(3, 10, 17))
    dates = {"since": day(8), "until": day(11)}
    assert [line["pick"] for line in pages.csv("plan_table", "coming-picks", **dates)] == ["2"]
    assert {line["monday"] for line in pages.csv("plan_table", "weeks", **dates)} == {"2026-07-13"}
    assert pages.csv("plan_table", "track-record", **dates) == []


def test_a_quiet_week_is_not_announced_before_the_first_forecast(pages, block):
    log_pick(block=block, day=day(0), kg=100)
    page = pages.get("farm")
    assert page.context["week"].headline == "Forecasts are on their way"
    assertNotContains(page, "Nothing needs you")
    give_forecast(block, days_ahead=(9,))
    assert pages.get("farm").context["week"].headline == "No pick is due this week"

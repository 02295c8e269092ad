import datetime as dt
import json
import re
from pathlib import Path

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.forecasts.made_up import give_forecast
from webapp.dashboards.weekly_mail import send_due
from webapp.farms import layout
from webapp.surveys.models import Observation
from webapp.surveys.observations import check_observation, record_observations

LINK, FORMULA = "<a href=/x>x</a>", "=1+1"


@pytest.fixture
def blocks(farm):
    today, made = farm.today(), []
    for name in (LINK, FORMULA):
        block = layout.create_block(farm=farm, name=name, cultivar=name)
        counts = [
            Observation(
                farm=farm,
                block=block,
                row=row,
                day=today - dt.timedelta(ago),
                source="photo",
                bushes=1,
                immature=100,
                semi_ripe=9,
                ripe=60 - 5 * ago,
            )
            for row in layout.add_rows(block=block, first=1, last=3, plants=120)
            for ago in (1, 8)
        ]
        for count in counts:
            check_observation(count)
        record_observations(farm, counts)
        give_forecast(block, days_ahead=(0, 7), ripe_missing=(today - dt.timedelta(8), today - dt.timedelta(1)))
        made.append(block)
    return made


def check(visitor):
    """As every page is checked, and neither name has become a link, in HTML or in a chart's SVG."""
    visitor.check()
    assert visitor.page.locator("a[*|href='/x']").count() == 0


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return Path(started.value.path()).read_text("utf-8-sig")


def choose_in_chart(page, x, y):
    """At these shares of the plot's width and height."""
    plot = page.locator(".nsewdrag")
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    point = box["x"] + x * box["width"], box["y"] + y * box["height"]
    if page.viewport_size["width"] < 600:
        page.touchscreen.tap(*point)
    else:
        page.mouse.move(*point)
        expect(page.locator(".hovertext")).to_be_visible()
        page.mouse.click(*point)


@pytest.mark.parametrize("width", [390, 1280])
def test_a_managers_week(visit, live_server, member, farm, blocks, width, settings, mailoutbox, monkeypatch):
    settings.MAIL_CONFIGURED = True
    monkeypatch.setattr("webapp.dashboards.weekly_mail.SEND_AT", dt.time.min)
    manager = visit(live_server.url, width=width, user=member("manager"))
    page = manager.open("/")
    expect(page.locator("#this-week h2")).to_have_text("Pick about 3,800 kg this week")
    expect(page.locator("a.lane")).to_have_text([re.compile(re.escape(name)) for name in (LINK, FORMULA)])
    check(manager)
    assert f"'{FORMULA},1,hand" in download(page, "Download as CSV: Harvest windows")

    page.get_by_role("link", name="Weekly email").click()
    page.get_by_role("button", name="Send me the plan every week").click()
    expect(page.get_by_text("The weekly email is on.")).to_be_visible()
    send_due()
    assert f"- {LINK}: " in mailoutbox[0].body
    letter = page.context.new_page()
    letter.set_content(mailoutbox[0].alternatives[0].content)
    expect(letter.locator("td strong")).to_have_text([LINK, FORMULA])
    letter.close()

    manager.open("/").get_by_role("link", name="Log the pick").first.click()
    page.get_by_label("Weight (kg)").fill("450")
    page.get_by_role("button", name="Log the pick").click()
    expect(page.get_by_text(f"Logged 450 kg from {LINK}.")).to_be_visible()
    give_forecast(blocks[0], days_ahead=(0, 7))

    manager.open(reverse("dashboards:heat_map", args=[farm.pk]))
    expect(page.locator(".ytick text")).to_have_text([LINK, FORMULA])
    check(manager)
    choose_in_chart(page, 0.75, 0.25)
    expect(page.locator(".ytick text")).to_have_text(["1", "2", "3"])
    page.get_by_label("Colour by").select_option("Berries per bush")
    expect(page.locator(".chart h2")).to_have_text("Berries per bush")

    page.get_by_role("link", name="Compare").click()
    expect(page.locator(".legendtext")).to_have_text([LINK, FORMULA])
    check(manager)
    assert f"block,'{FORMULA}," in download(page, "Download as CSV")

    page.get_by_role("link", name="Map", exact=True).click()
    expect(page.locator(".annotation-text")).to_have_text([LINK, FORMULA])
    page.get_by_role("link", name="Positions").click()
    line = {"type": "LineString", "coordinates": [[-122.9, 44.9], [-122.899, 44.9]]}
    rows = json.dumps({"type": "Feature", "geometry": line, "properties": {"block": LINK, "row": 2}})
    page.get_by_label("GeoJSON file").set_input_files({"name": "a.geojson", "mimeType": "", "buffer": rows.encode()})
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Save the positions").click()
    expect(page.get_by_text("5 rows have no position")).to_be_visible()
    check(manager)
    page.get_by_label("Block", exact=True).select_option(FORMULA)
    expect(page.locator(".xtick text")).to_have_text(["1", "2", "3"])
    choose_in_chart(page, 0.5, 0.5)
    expect(page.locator("h1")).to_have_text("Row 2")

    manager.open(reverse("dashboards:farms"))
    check(manager)
    page.get_by_role("link", name="Report").click()
    page.get_by_text("Write a note").click()
    page.get_by_role("textbox", name="Note", exact=True).fill(f"Net {LINK} against birds")
    page.get_by_role("button", name="Add the note").click()
    expect(page.locator(".note")).to_contain_text(f"Net {LINK} against birds")
    check(manager)
    page.emulate_media(media="print")
    expect(page.locator(".note")).to_be_visible()
    expect(page.get_by_text("Write a note")).to_be_hidden()

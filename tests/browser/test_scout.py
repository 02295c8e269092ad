"""A scout's week, on plain HTTP under a name that is not localhost, where browsers withhold the most."""

import datetime as dt
import io
import os
import time

import pytest
from django.urls import reverse
from django.utils import timezone
from PIL import Image
from playwright.sync_api import expect

from tests.browser import visitor as visitors
from tests.conftest import PASSWORD
from tests.photos import jpeg
from webapp.farms import layout

NAME = "<a href=/x>x</a>"


@pytest.fixture
def long_block(farm):
    """On a farm where it is about noon, so that "today" lasts through the test."""
    layout.update_farm(farm, timezone=f"Etc/GMT{timezone.now().hour - 12:+d}")
    block = layout.create_block(farm=farm, name=NAME)
    layout.add_rows(block=block, first=1, last=18, plants=100)
    return block


def label(block, row):
    return reverse("surveys:scan", query={"farm": block.farm_id, "block": block.name, "row": row})


def shoot(page, content):
    """As an iPhone hands it over: no EXIF, and always the same name."""
    page.get_by_label("Take a photo").set_input_files(
        {"name": "image.jpg", "mimeType": "image/jpeg", "buffer": content}
    )


def bush(seed):
    return jpeg(seed, taken=None).getvalue()


def at_dusk():
    file = io.BytesIO()
    Image.open(jpeg(9)).point(lambda level: level // 12).save(file, "JPEG")
    return file.getvalue()


def count_by_hand(page):
    page.get_by_text("Count by hand").click()
    for stage, berries in {"Immature": "80", "Semi-ripe": "9", "Ripe": "11"}.items():
        page.get_by_label(stage, exact=True).fill(berries)
    page.get_by_role("button", name="Save the count").click()


@pytest.mark.parametrize("width", [390, 1280])
def test_a_scout_walks_a_block(live_server, visit, teammate, farm, long_block, scripted, count_photos, width):
    visitor = visit(live_server.url, width=width, user=teammate)
    page = visitor.open(reverse("surveys:walk", args=[farm.pk]))
    assert page.evaluate("[isSecureContext, !!crypto.randomUUID, !!navigator.serviceWorker]") == [False] * 3
    visitor.check()
    page.get_by_role("link", name=NAME).click()
    expect(page.locator("#walk-reason")).to_contain_text("Stands for rows 1 to 3")

    shoot(page, at_dusk())
    expect(page.get_by_text("1 of 4 photos")).to_be_visible()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    count_photos()
    expect(page.locator("#walk-retakes")).to_contain_text("too dark")
    expect(page.get_by_text("0 of 4 photos")).to_be_visible()
    shoot(page, b"not a photo")
    expect(page.get_by_text("Not accepted")).to_be_visible()
    visitor.check()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Discard").click()
    for seed in range(4):
        shoot(page, bush(seed))
        expect(page.get_by_text(f"{seed + 1} of 4 photos")).to_be_visible()
    expect(page.locator("#walk-retakes")).to_be_hidden()

    page.get_by_role("button", name="Next: row 5").click()
    count_by_hand(page)
    expect(page.get_by_text("Hand counts today: 1")).to_be_visible()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    visitor.check()
    assert list(farm.photos.values_list("row__name", "day", "bushes")) == [("2", farm.today(), 1)] * 5
    assert list(farm.observations.filter(source="hand").values_list("row__name", "ripe")) == [("5", 11)]

    page.get_by_role("link", name="Other block").click()
    page.get_by_role("link", name="Print QR labels").click()
    expect(page.locator(".label")).to_have_count(18)
    visitor.check()


def test_what_is_taken_without_signal_goes_up_once_after_a_closed_tab_and_a_new_sign_in(
    live_server, visit, teammate, farm, long_block
):
    visitor = visit(live_server.url, width=390, user=teammate)
    visitor.expect_error("net::ERR_")
    context = visitor.page.context
    page = visitor.open(label(long_block, "7"))
    yesterday = (timezone.now() - dt.timedelta(days=1)).replace(microsecond=0)
    page.clock.set_fixed_time(yesterday)
    expect(page.get_by_text("0 of 4 photos")).to_be_visible()
    context.set_offline(True)
    shoot(page, bush(0))
    expect(page.get_by_text("1 of 4 photos")).to_be_visible()
    page.get_by_role("button", name="Row after").click()
    shoot(page, bush(1))
    count_by_hand(page)
    expect(page.locator("[data-outbox=offline]")).to_contain_text("not sent yet: 3")
    expect(page.locator("[data-outbox=offline]")).to_be_visible()
    visitor.check()

    def lose_the_answer(route):
        url = route.request.url.replace(visitor.origin, live_server.url)  # only the browser knows the mapped name
        assert route.fetch(url=url, headers=route.request.all_headers() | {"origin": live_server.url}).ok
        route.abort()

    context.clear_cookies(name="sessionid")
    context.set_offline(False)
    expect(page.get_by_role("link", name="Sign in again")).to_be_visible()
    assert (farm.photos.count(), farm.observations.count()) == (0, 0)
    page.close()

    visitor.page = page = context.new_page()
    page.route("**/walk/count/", lose_the_answer, times=1)
    visitor.open(label(long_block, "7"))
    page.get_by_label("Email").fill(teammate.email)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("[data-outbox=offline]")).to_be_visible()
    assert farm.observations.count() == 1
    with page.expect_response("**/walk/count/"):
        visitor.open(reverse("surveys:photos", args=[farm.pk]))
    visitor.open(label(long_block, "7"))
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert sorted(farm.photos.values_list("row__name", "captured_at")) == [("7", yesterday), ("8", yesterday)]
    assert list(farm.observations.values_list("row__name", "captured_at")) == [("8", yesterday)]
    assert farm.photos.get(row__name="7").original.read() == bush(0)


def test_a_file_from_before_the_button_is_not_todays_and_close_ups_stay_close_ups(
    live_server, visit, teammate, farm, long_block, tmp_path
):
    downloaded = tmp_path / "from a colleague.jpg"
    downloaded.write_bytes(bush(0))
    os.utime(downloaded, (time.time() - 60,) * 2)
    visitor = visit(live_server.url, user=teammate)
    page = visitor.open(label(long_block, "7"))
    page.locator("#walk-shows summary").click()
    page.get_by_label("Each photo shows").select_option("unknown")
    visitor.open(label(long_block, "8"))
    expect(page.locator("#walk-shown")).to_contain_text("Close-ups")
    page.get_by_label("Take a photo").set_input_files(downloaded)
    expect(page.get_by_text("That photo carries no date")).to_be_visible()
    assert farm.photos.values_list("row__name", "day", "bushes").get() == ("8", None, None)


@pytest.fixture
def secure_host(settings, monkeypatch):
    """Browsers give names under .localhost all that they give HTTPS."""
    monkeypatch.setattr(visitors, "HOST", "bluecast.localhost")
    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, visitors.HOST]


def test_in_a_secure_context_a_label_opens_the_page_with_no_signal(
    live_server, visit, secure_host, teammate, farm, long_block
):
    visitor = visit(live_server.url, width=390, user=teammate)
    visitor.expect_error("net::ERR_")
    page = visitor.open(reverse("surveys:walk", args=[farm.pk]))
    expect(page.get_by_text("opens with no signal")).to_be_visible()
    layout.update_block(long_block, name="Renamed, which only the site knows")
    page.context.set_offline(True)
    visitor.open(reverse("surveys:scan", query={"farm": farm.pk, "block": NAME, "row": "11"}))
    expect(page.get_by_role("heading", level=1)).to_have_text(NAME)
    shoot(page, bush(0))
    expect(page.locator("[data-outbox=offline]")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert farm.photos.get().row.name == "11"

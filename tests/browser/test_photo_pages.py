import base64
import datetime as dt

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.photos import jpeg
from webapp.dashboards.charts import plain
from webapp.farms import layout
from webapp.surveys.photos import accept_photo

pytestmark = pytest.mark.django_db(transaction=True)

LINK = "<a href=/x>x</a>"


def chosen(seed, taken="2026:07:01 09:30:00"):
    return {"name": "image.jpg", "mimeType": "image/jpeg", "buffer": jpeg(seed, taken).read()}


@pytest.fixture
def photo(farm, rows, count_photos):
    photo = accept_photo(farm=farm, file=jpeg(), name="IMG_1.jpg", row=rows[0], bushes=1).photo
    count_photos()
    return photo


def test_a_phone_on_plain_http_shoots_retries_and_dates(visit, live_server, teammate, farm, block, rows):
    layout.update_farm(farm, photo_bushes=1)
    scout = visit(live_server.url, width=390, user=teammate)
    page = scout.open(reverse("surveys:upload", args=[farm.pk], query={"block": block.pk, "row": rows[1].pk}))
    assert page.evaluate("[isSecureContext, typeof crypto.randomUUID]") == [False, "undefined"]
    expect(page.get_by_text("Take a photo")).to_be_visible()

    began = farm.today()
    scout.expect_error("ERR_FAILED")
    page.route("**/upload/file/", lambda route: route.abort(), times=3)
    page.get_by_label("Take a photo").set_input_files(chosen(0, taken=None))
    page.get_by_label("Row", exact=True).select_option(label="3")
    page.get_by_role("button", name="Try again", exact=True).click()
    expect(page.get_by_role("heading", name="1 of 1 received")).to_be_visible()

    page.get_by_label("Choose photos").set_input_files(chosen(1, taken=None))
    page.get_by_label("When were they taken?").fill("2026-07-02")
    scout.check()
    page.get_by_role("button", name="Use this date").click()
    expect(page.locator("#upload-files")).to_contain_text("North, row 3 · 2 Jul 2026")
    filed = farm.photos.order_by("pk").values_list("row__name", "day")
    assert list(filed) in [[("2", day), ("3", dt.date(2026, 7, 2))] for day in (began, farm.today())]
    assert page.evaluate("import('/static/js/outbox.js').then((outbox) => outbox.waiting())") == []


def test_a_photo_taken_on_the_upload_page_outlives_its_tab(visit, live_server, teammate, farm, rows):
    layout.update_farm(farm, photo_bushes=1)
    scout = visit(live_server.url, width=390, user=teammate)
    scout.expect_error("net::ERR_")
    context, url = scout.page.context, reverse("surveys:upload", args=[farm.pk], query={"row": rows[1].pk})
    page = scout.open(url)
    page.get_by_text("Is the camera's date wrong?").click()
    page.get_by_label("Date taken").fill("2026-07-02")
    context.set_offline(True)
    page.get_by_label("Take a photo").set_input_files(chosen(0, taken=None))
    expect(page.get_by_text("The connection was lost.")).to_be_visible()
    page.close()
    context.set_offline(False)
    scout.page = context.new_page()
    with scout.page.expect_response("**/upload/file/"):
        scout.open(reverse("surveys:photos", args=[farm.pk]))
    photo = farm.photos.get()
    assert (photo.row, photo.time_known, photo.original.read()) == (rows[1], True, chosen(0, taken=None)["buffer"])


def test_more_than_a_hundred_dropped_files_all_get_an_answer(visit, live_server, owner, farm):
    layout.update_farm(farm, photo_bushes=1)
    page = visit(live_server.url, user=owner).open(reverse("surveys:upload", args=[farm.pk]))
    page.evaluate(
        """(photo) => {
            const bytes = Uint8Array.from(atob(photo), (character) => character.charCodeAt(0));
            const dataTransfer = new DataTransfer();
            for (let copy = 0; copy < 105; copy++) dataTransfer.items.add(new File([bytes], `${copy}.jpg`));
            dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }""",
        base64.b64encode(jpeg().read()).decode(),
    )
    expect(page.get_by_role("heading", name="105 of 105 received")).to_be_visible()
    assert (page.locator("#upload-files [data-state=stored]").count(), farm.photos.count()) == (1, 1)


def test_the_viewer_zooms_by_keyboard_mouse_and_touch(visit, live_server, owner, farm, photo):
    visitor = visit(live_server.url, width=390, user=owner)
    page = visitor.open(reverse("surveys:photo", args=[farm.pk, photo.pk]))
    berries = len(photo.analyses.get().berries)
    assert berries > 0
    expect(page.locator(".viewer-boxes .box")).to_have_count(berries)
    stage = page.locator(".viewer-stage")
    frame = stage.bounding_box()
    x, y = frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] / 2

    def view():
        return [round(float(number)) for number in stage.get_attribute("viewBox").split()]

    stage.press("+")
    assert view() == [80, 60, 320, 240]
    stage.press("ArrowLeft")
    assert view()[0] < 80
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 170, y, steps=2)
    page.mouse.up()
    assert view()[0] == 160
    page.get_by_label("Show the whole photo").click()
    assert view() == [0, 0, 480, 360]

    touch = page.context.new_cdp_session(page)
    for kind, gap in [("touchStart", 30), ("touchMove", 60), ("touchMove", 90), ("touchEnd", 0)]:
        fingers = [{"x": x + side * gap, "y": y, "id": side + 1} for side in (-1, 1) if gap]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert view()[2] == 160
    visitor.check()


def test_names_stay_text_in_pages_and_charts(visit, live_server, owner, farm, block, photo):
    layout.update_block(block, name=LINK)
    page = visit(live_server.url, user=owner).open(reverse("dashboards:block", args=[farm.pk, block.pk]))
    expect(page.get_by_role("heading", level=1)).to_have_text(LINK)
    plot = page.locator("[data-chart*=stages] .js-plotly-plot")
    name = f"{LINK} & <b>%{{y}}</b>"
    plot.evaluate("(plot, name) => Plotly.restyle(plot, { name }, 0).then(() => null)", plain(name))
    expect(plot.locator(".legendtext").first).to_have_text(name)
    assert page.locator("a[*|href='/x']").count() == 0


def test_a_chart_that_fails_to_load_offers_another_try(visit, live_server, owner, farm, rows, photo):
    visitor = visit(live_server.url, width=390, user=owner)
    visitor.expect_error("ERR_FAILED")
    visitor.page.route("**/stages/**", lambda route: route.abort(), times=1)
    page = visitor.open(reverse("dashboards:row", args=[farm.pk, rows[0].pk]))
    page.get_by_role("button", name="Try again").click()
    visitor.check()


def test_the_other_pages_fit_a_phone_with_a_long_name(visit, live_server, owner, farm, block, photo):
    layout.update_farm(farm, name="Hillside" * 8)
    layout.update_block(block, name="Northwest" * 8)
    accept_photo(farm=farm, file=jpeg(1, taken=None), name="IMG_2.jpg")
    visitor = visit(live_server.url, width=390, user=owner)
    for name in ("dashboards:blocks", "surveys:photos", "surveys:sort", "surveys:change", "farms:people"):
        visitor.open(reverse(name, args=[farm.pk]))
        visitor.check()
    for name in ("farms:rows", "farms:delete_block"):
        visitor.open(reverse(name, args=[farm.pk, block.pk]))
        visitor.check()
    visitor.page.get_by_role("link", name="More").click()
    visitor.check()
    visitor.page.get_by_role("link", name="Settings").click()
    expect(visitor.page.get_by_role("heading", level=1)).to_have_text("Settings")

"""An agronomist's week: review, import and export."""

import zipfile

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from detection.berries import Berries
from webapp.surveys.models import RowDay

FOUND = [[40, 40, 80, 80], [200, 40, 240, 80], [360, 40, 400, 80]]


def tallies(page):
    return [int(text) for text in page.locator("[data-tally]").all_inner_texts()]


@pytest.fixture
def unsure(add_photo, scripted, count_photos):
    photos = add_photo(0), add_photo(1)
    scripted.answers = [Berries.of(FOUND, [0, 0, 0], [0.9] * 3), Berries.of(FOUND, [0, 0, 0], [0.4] * 3)]
    count_photos()
    return photos[1]


@pytest.mark.parametrize("width", [390, 1280])
def test_an_agronomist_reviews_imports_and_exports(live_server, visit, member, farm, unsure, width):
    visitor = visit(live_server.url, width=width, user=member("agronomist"))
    page = visitor.open(reverse("surveys:review_queue", args=[farm.pk]))
    visitor.check()
    page.get_by_role("link", name="Start reviewing").click()
    expect(page.locator(".viewer-boxes .box")).to_have_count(3)

    def touch(x, y):
        to_screen = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
        point = page.locator(".viewer-stage").evaluate(to_screen, [x, y])
        (page.touchscreen.tap if width == 390 else page.mouse.click)(point["x"], point["y"])

    def press(name):
        page.locator("#review").get_by_role("button", name=name).first.click()

    touch(60, 60)
    press("Semi-ripe")
    touch(250 if width == 390 else 220, 60)  # a finger may land beside it
    press("Remove")
    press("Add")
    page.locator("[data-restage=ripe]").click()
    touch(100, 200), touch(300, 200)
    assert tallies(page) == [1, 1, 2]
    press("Undo"), press("Undo"), press("Redo")
    assert tallies(page) == [1, 1, 1]
    visitor.check()
    page.get_by_role("button", name="Save and next").click()
    expect(page.get_by_text("Saved. The totals follow.")).to_be_visible()
    review = unsure.reviews.get()
    assert (review.added, review.removed, review.restaged) == (1, 1, 1)
    assert review.berries[-1]["box"] == pytest.approx([80, 180, 120, 220], abs=2)

    page.get_by_role("button", name="Exclude this photo").click()
    expect(page.locator("#history")).to_contain_text("Excluded the photo")
    assert list(RowDay.objects.values_list("immature", "semi_ripe", "ripe")) == [(1, 1, 1)]

    visitor.open(reverse("reports:imports", args=[farm.pk]) + "?kind=counts")
    sheet = b"date,block,row,source,immature,semi_ripe,ripe\n2026-07-02,North,2,hand,80,9,11\n"
    page.get_by_label("CSV or xlsx file").set_input_files({"name": "hand.csv", "mimeType": "text/csv", "buffer": sheet})
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Import this file").click()
    expect(page.get_by_text("hand.csv: 1 added")).to_be_visible()
    visitor.open(reverse("reports:exports", args=[farm.pk]))
    with page.expect_download() as download:
        page.get_by_role("button", name="Download: Counts").click()
    exported = download.value.path().read_text("utf-8")
    assert all(line in exported for line in ("North,1,photo,1,1,1,1,", "North,2,hand,,80,9,11,"))

    visitor.open(reverse("surveys:models", args=[farm.pk]))
    visitor.check()
    with page.expect_download() as download:
        page.get_by_role("link", name="YOLO set").click()
    assert len(zipfile.ZipFile(download.value.path()).namelist()) == 3


def test_a_photo_is_reviewed_by_keyboard_alone_and_a_lost_signal_loses_nothing(live_server, visit, owner, farm, unsure):
    visitor = visit(live_server.url, user=owner)
    visitor.expect_error("net::ERR_")
    page = visitor.open(reverse("surveys:review", args=[farm.pk, unsure.pk]))
    expect(page.locator(".viewer-boxes .box")).to_have_count(3)
    page.locator(".viewer-stage").focus()
    for key in ("n", "Delete", "n", "3", "Shift+ArrowDown", "Shift+ArrowDown", "a", "2", "n", "Delete", "Control+z"):
        page.keyboard.press(key)
    page.context.set_offline(True)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("Your changes are still here")).to_be_visible()
    page.context.set_offline(False)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("Saved. The totals follow.")).to_be_visible()
    assert [(berry["box"], berry["stage"]) for berry in unsure.reviews.get().berries] == [
        (FOUND[1], "ripe"),
        (FOUND[2], "immature"),
        ([200, 136, 240, 176], "semi_ripe"),
    ]

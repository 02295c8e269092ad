import re
from types import SimpleNamespace

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.media.dots import DotDetector
from tests.videos.footage import BERRIES, CHUNK_BYTES, clip
from webapp.surveys.models import Chunk, RowDay
from workers import analysis


@pytest.mark.parametrize("width", [390, 1280])
def test_chapters_are_sent_through_interruptions_and_split_into_rows(
    visit, live_server, farm, rows, teammate, monkeypatch, width
):
    dots = DotDetector()
    dots.manifest = SimpleNamespace(name="dots", sha256="d" * 64, min_score=0.4)
    monkeypatch.setattr("workers.videos.detector_for", lambda model: dots)
    monkeypatch.setattr("webapp.surveys.videos.transfers.CHUNK_BYTES", CHUNK_BYTES)
    chapters = {"GX020145.MP4": clip(25), "GX010145.MP4": clip(0, 25)}
    files = [{"name": name, "mimeType": "video/mp4", "buffer": content} for name, content in chapters.items()]
    visitor = visit(live_server.url, width=width, user=teammate)
    visitor.expect_error("ERR_FAILED")
    page = visitor.open(reverse("surveys:upload", args=[farm.pk]))
    page.on("dialog", lambda dialog: dialog.accept())
    page.set_input_files("#upload-photos", files)
    add_url = page.locator("#upload-videos").get_by_role("link").get_attribute("href")

    def send():
        page.set_input_files("#upload-videos", files)
        page.get_by_label("Of each row").select_option(label="Bushes")
        page.get_by_label("How many").fill("6")
        page.get_by_role("button", name="Send").click()

    sent, down = [], [True]

    def line(route):
        if down[0] and len(sent) == 2:
            return route.abort()
        sent.append(route.request.url)
        return route.continue_()

    page.route(re.compile(r"/files/\d+/\d+$"), line)
    visitor.open(add_url)
    send()
    expect(page.get_by_text("No connection.")).to_be_visible()
    page.reload()
    expect(page.locator("#unfinished li")).to_have_count(2)
    send()
    expect(page.get_by_text("No connection.")).to_be_visible()
    visitor.check()
    down[0] = False
    expect(page.locator("[data-state=stored]")).to_have_count(2)
    assert len(sent) == len(set(sent)) == Chunk.objects.count()

    page.get_by_role("link", name="Open").first.click()
    expect(page.get_by_text("Waiting for its turn")).to_be_visible()
    analysis.work_through("video")
    expect(page.locator("#without-row")).to_contain_text(f"{len(BERRIES)} berries")

    slider, still = page.get_by_role("slider"), "document.getElementById('timeline-still').toDataURL()"
    at_start = page.evaluate(still)
    (slider.tap if width == 390 else slider.click)()
    page.wait_for_function(f"(before) => {still} !== before", arg=at_start)
    page.get_by_role("button", name="Split here").click()
    for key in ("ArrowRight", "Enter"):
        slider.press(key)
    parts = page.locator("#timeline-parts > li")
    for part, row in zip(parts.all(), ("1", "Not a row", "2"), strict=True):
        part.locator("[name=row]").select_option(label=row)
    parts.last.get_by_label("How many").fill("4")
    page.get_by_role("button", name="Save the rows").click()
    expect(page.locator("#rows tbody tr")).to_have_count(2)
    expect(page.locator("#without-row")).to_have_count(0)
    visitor.check()
    assert dict(RowDay.objects.values_list("row", "bushes")) == {rows[0].pk: 6, rows[1].pk: 4}
    assert 0 < sum(day.berries for day in RowDay.objects.all()) < len(BERRIES)
    visitor.open(reverse("surveys:videos", args=[farm.pk]))
    visitor.check()

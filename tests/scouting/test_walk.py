import datetime as dt
import re

import numpy as np
import pytest
from django.urls import reverse
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from detection.media.labels import RowLabel, nearest_label
from detection.media.quality import BLURRED
from tests.photos import jpeg
from webapp.farms import layout
from webapp.surveys import walks
from webapp.surveys.observations import log_hand_count
from webapp.surveys.sampling import PHOTOS_PER_ROW, Candidate, propose


@pytest.fixture(autouse=True)
def at_noon(monkeypatch):
    """The walk is about today, which must not end in mid-test."""
    monkeypatch.setattr(timezone, "now", lambda: dt.datetime(2026, 7, 20, 19, tzinfo=dt.UTC))


@pytest.fixture
def as_scout(client, teammate):
    client.force_login(teammate)
    return client


def proposed(farm):
    return {row["name"]: row["reason"] for row in walks.routes(farm)[0]["rows"] if row["reason"]}


@given(st.integers(0, 300))
def test_proposed_rows_are_spread_over_the_block_and_off_its_edges(count):
    chosen = [row.pk for row, _reason in propose([Candidate(n, str(n), "Duke") for n in range(count)])]
    assert len(chosen) == min(count, 6)
    assert all(count * strip // 6 <= row < count * (strip + 1) // 6 for strip, row in enumerate(chosen) if count >= 6)
    assert count < 12 or not {0, count - 1} & set(chosen)


def test_the_list_returns_to_sampled_rows_covers_each_cultivar_and_holds_all_day(farm, block):
    rows = layout.add_rows(block=block, first=1, last=30, plants=100)
    layout.update_row(rows[5], cultivar="Legacy")
    layout.update_row(rows[12], plants=0)
    counts = {"immature": 9, "semi_ripe": 1, "ripe": 0, "bushes": None}
    log_hand_count(block=block, row=rows[0], day=farm.today() - dt.timedelta(4), **counts)
    morning = proposed(farm)
    assert morning["1"].startswith("Sampled on")
    assert morning["6"] == "No other row on this walk is Legacy."
    assert (len(morning), "13" in morning) == (7, False)
    log_hand_count(block=block, row=rows[29], **counts)
    assert proposed(farm) == morning


def test_a_hand_count_sent_twice_is_stored_once_with_the_time_it_was_made(as_scout, farm, block, rows, teammate):
    made = (timezone.now() - dt.timedelta(days=2)).replace(microsecond=0)
    sent = {"block": block.pk, "row": rows[1].pk, "immature": 80, "semi_ripe": 9, "ripe": 11, "taken_at": made}
    url = reverse("surveys:walk_count", args=[farm.pk])
    for ticket in "aab":
        assert as_scout.post(url, sent | {"ticket": ticket * 32}).json() == {"state": "stored"}
    assert list(farm.observations.values_list("captured_at", "created_by", "ripe")) == [(made, teammate.pk, 11)] * 2
    clocks = {"taken_at": "1970-01-01T00:00Z"}, {"taken_at": "0001-01-01T00:00Z"}, {"taken_at": "2026-07-21T08:00Z"}
    for wrong in ({"ripe": -1}, {"row": 10**6}, {"block": "", "row": ""}, *clocks):
        assert as_scout.post(url, sent | {"ticket": "c" * 32} | wrong).json()["state"] == "refused"
    assert farm.observations.count() == 2


def test_a_flagged_photo_is_asked_for_until_its_row_has_enough(farm, rows, add_photo, scripted, count_photos):
    def take(seed):
        return add_photo(file=jpeg(seed, taken=None), fallback_time=timezone.now())

    blurred = take(0)
    count_photos()
    farm.photos.filter(pk=blurred.pk).update(flag=BLURRED.code)
    state = walks.state(farm)
    assert ([photo["reason"] for photo in state["retakes"]], state["photos"]) == ([BLURRED.reason], {})
    for seed in range(1, PHOTOS_PER_ROW + 1):
        take(seed)
    state = walks.state(farm)
    assert (state["retakes"], state["photos"], state["counting"]) == ([], {rows[0].pk: PHOTOS_PER_ROW}, True)


def as_printed(svg, module_px=4):
    """The pixels of a label's path, which is runs of modules along each line."""
    side = int(re.search(r'viewBox="0 0 (\d+)', svg)[1])
    paper, x, y = np.full((side, side), 255, np.uint8), 0, 0
    for across, down, run in re.findall(r"[Mm](-?[\d.]+) (-?[\d.]+)h(\d+)", svg):
        x, y = x + int(across), y + float(down)
        paper[int(y), x : x + int(run)] = 0
        x += int(run)
    return paper.repeat(module_px, 0).repeat(module_px, 1)


def test_a_label_names_its_row_to_a_video_and_opens_the_walk_there(as_scout, farm, settings):
    settings.SITE_URL = "http://192.168.1.20:8000"
    block = layout.create_block(farm=farm, name="Cuartel Ñuble & <b>=1+1")
    layout.add_rows(block=block, first=7, last=7, plants=10, prefix="A/#")
    ((row, svg),) = as_scout.get(reverse("surveys:labels", args=[farm.pk])).context["labels"]
    label, _distance = nearest_label(as_printed(svg))
    assert label == RowLabel(block.name, "A/#7", str(farm.pk))
    opened = as_scout.get(reverse("surveys:scan"), label._asdict() | {"block": block.name.upper()})
    assert opened.url == reverse("surveys:walk", args=[farm.pk], query={"block": block.name, "row": row.name})
    renamed = as_scout.get(reverse("surveys:scan"), label._asdict() | {"row": "8"}, follow=True)
    assert (renamed.request["QUERY_STRING"], b"print new labels" in renamed.content) == ("", True)


@pytest.mark.parametrize(
    ("configured", "browsed", "typed", "printed"),
    [
        ("http://192.168.1.20:8000", "localhost:8000", None, "192.168.1.20:8000"),
        ("http://127.0.0.1:8000", "office.test:8000", None, "office.test:8000"),
        ("http://localhost:8000", "[::1]:8000", None, None),
        ("http://localhost:8000", "localhost:8000", "office.test:81/farms/", "office.test:81"),
        ("http://office.test", "localhost", "127.0.0.1:8000", None),
        ("http://office.test", "localhost", "ftp://office.test", None),
        ("http://office.test", "localhost", "http://[", None),
    ],
)
def test_a_label_never_points_at_this_computer(as_scout, farm, rows, settings, configured, browsed, typed, printed):
    settings.SITE_URL, settings.ALLOWED_HOSTS = configured, ["*"]
    url = reverse("surveys:labels", args=[farm.pk])
    page = as_scout.get(url, {"site": typed} if typed else {}, headers={"Host": browsed})
    assert page.context.get("host") == printed
    assert page.content.count(b"label-code") == (3 if printed else 0)

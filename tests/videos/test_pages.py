import csv

import plotly.graph_objects as go
import pytest
from django.urls import reverse

from detection.inference.manifest import STARTER, load_manifest
from tests.videos.footage import BERRIES, clip
from webapp.farms import layout
from webapp.surveys import changeover
from webapp.surveys.models import Analysis, RowDay


@pytest.fixture
def video(add_video, work):
    added = add_video()
    work()
    return added


@pytest.fixture
def save(as_scout, farm, video):
    url = reverse("surveys:video", args=[farm.pk, video.pk])
    footage = as_scout.get(url).context["footage"]

    def post(*parts):
        lines = dict(zip(("start", "row", "shows", "amount"), zip(*parts, strict=True), strict=True))
        return as_scout.post(url, {"action": "marks", "footage": footage, "block": [""] * len(parts), **lines})

    return post


def test_the_chart_and_its_csv_hold_every_berry_of_the_part(as_scout, farm, video, save, rows):
    save((0, rows[0].pk, "length", 12))
    url = reverse("dashboards:video_chart", args=[farm.pk, video.pk])
    figure = go.Figure(as_scout.get(url).json()["data"])
    assert [sum(trace.y) for trace in figure.data] == list(BERRIES.counts().values())
    text = b"".join(as_scout.get(url, {"format": "csv"}).streaming_content).decode("utf-8-sig")
    lines = list(csv.DictReader(text.splitlines()))
    assert {stage: sum(int(line[stage]) for line in lines) for stage in BERRIES.counts()} == BERRIES.counts()
    assert (len(lines) > 3, float(lines[-1]["to_m"])) == (True, 12)


def test_wrong_marks_change_nothing_and_come_back_to_be_mended(save, rows, other_farm, video):
    theirs = layout.add_rows(block=layout.create_block(farm=other_farm, name="A"), first=1, last=1, plants=9)[0]
    first = (0, rows[1].pk, "row", "")
    for second in [
        (0, "", "", ""),
        (99, "", "", ""),
        ("nan", "", "", ""),
        (1, theirs.pk, "row", ""),
        (1, rows[2].pk, "bushes", ""),
    ]:
        page = save(first, second)
        assert page.context["problem"], second
        assert len(page.context["timeline"]["parts"]) == 2
    assert RowDay.objects.get().row == rows[0]
    video.files.update(chapter=2)
    video.farm.video_files.create(video=video, size_bytes=1, chunk_bytes=1)
    assert "meanwhile" in save(first).context["problem"]


def test_progress_speaks_of_videos(as_scout, farm, add_video):
    video = add_video(clip(0, 12))
    notice = as_scout.get(reverse("surveys:progress", args=[farm.pk])).text
    assert ("Counting 1 video." in notice, "photo" in notice) == (True, False)
    Analysis.objects.update(state="running", progress=0.42)
    assert "42% done" in as_scout.get(reverse("surveys:video_progress", args=[farm.pk, video.pk])).text
    Analysis.objects.update(state="failed", failure="blank")
    assert "lens cover" in as_scout.get(reverse("surveys:video", args=[farm.pk, video.pk])).text


def test_viewers_only_look_and_outsiders_find_nothing(client, farm, video, member, outsider, other_farm):
    file, picture = video.files.get().pk, video.analyses.get().pictures.first().pk
    reading = {
        "video": [video.pk],
        "video_progress": [video.pk],
        "video_picture": [video.pk, picture],
        "video_file": [file],
    }
    changing = {"video": [video.pk], "video_count": [video.pk], "video_remove": [video.pk], "remove_video_file": [file]}

    def answers(user, farm_id):
        client.force_login(user)
        url = lambda name, ids: reverse(f"surveys:{name}", args=[farm_id, *ids])  # noqa: E731
        looks = {client.get(url(*page)).status_code for page in reading.items()}
        changes = {client.post(url(*page), {"action": "labels"}).status_code for page in changing.items()}
        return looks, changes | {client.put(url("video_chunk", [file, 0]), b"x").status_code}

    assert answers(member("viewer"), farm.pk) == ({200}, {403})
    assert answers(outsider, farm.pk) == answers(outsider, other_farm.pk) == ({404}, {404})


def test_an_undated_video_shows_its_rows_and_takes_its_date_from_the_page(as_scout, farm, add_video, work):
    url = reverse("surveys:video", args=[farm.pk, add_video(clip(0, 12, taken=None)).pk])
    work()
    page = as_scout.get(url).text
    assert ("carries no date" in page, "North, row 1" in page) == (True, True)
    assert "in the future" in as_scout.post(url, {"action": "date", "day": "2999-07-01"}).text
    assert not RowDay.objects.exists()
    as_scout.post(url, {"action": "date", "day": "2026-07-01", "time": "23:50"})
    assert RowDay.objects.get().day.isoformat() == "2026-07-01"


def test_the_table_of_rows_downloads(as_scout, farm, video):
    download = as_scout.get(reverse("dashboards:video_rows", args=[farm.pk, video.pk]))
    (line,) = csv.DictReader(download.getvalue().decode("utf-8-sig").splitlines())
    assert {stage: int(line[stage]) for stage in BERRIES.counts()} == BERRIES.counts()
    assert (line["block"], line["row"], float(line["bushes"])) == ("North", "1", 10)


def test_a_farm_with_only_videos_can_have_a_new_starter_count_them(client, owner, farm, video, work, detector):
    def offered():
        return "1 video was counted by another model" in client.get(reverse("surveys:models", args=[farm.pk])).text

    client.force_login(owner)
    assert offered()
    detector.manifest = load_manifest(STARTER)
    client.post(reverse("surveys:use_starter", args=[farm.pk]))
    changeover.advance_all()
    assert not offered()
    work()
    assert (offered(), farm.videos.get().analysis.model_sha256) == (False, detector.manifest.sha256)

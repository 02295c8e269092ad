import datetime as dt
import io
import re

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.utils import timezone

from detection.media.annotate import STAGE_COLOURS
from detection.media.filmstrip import Filmstrip
from tests.conftest import ROOT
from tests.photos import jpeg
from tests.videos.footage import BERRIES, clip
from webapp.farms import layout
from webapp.surveys import detectors, jobs
from webapp.surveys.files import names_in
from webapp.surveys.models import Analysis, Chunk, Observation, RowDay, Stretch, Video, VideoPicture
from webapp.surveys.videos import chapters, corrections, listing
from webapp.surveys.videos.results import recount_videos
from webapp.surveys.videos.stretches import Coverage

ALL = len(BERRIES)
PARTS = {1: (0, 17), 2: (17, 34), 3: (34,)}


def totals():
    return {day.row.name: day.berries for day in RowDay.objects.filter(source="video")}


def unsettled(farm):
    return listing.unsettled(listing.videos_of(farm)).count()


@pytest.fixture
def add_chapter(add_video):
    return lambda number, **more: add_video(clip(*PARTS[number], **more), f"GX0{number}0145.MP4")


def test_marks_split_the_count_without_decoding_again(add_video, work, detector, farm, rows):
    video = add_video(row=None)
    work()
    assert (totals(), unsettled(farm)) == ({}, 1)
    calls = detector.calls
    marks = [
        Stretch(start_s=0, row=rows[0], metres=8),
        Stretch(start_s=2, row=rows[1]),
        Stretch(start_s=4, row=rows[0]),
    ]
    corrections.mark(video, marks)
    work()
    # Between 2 s and 4 s the middle of the picture goes from 1,200 to 2,160 px.
    middles = BERRIES.boxes[:, [0, 2]].mean(axis=1)
    assert totals()["2"] == pytest.approx(((middles > 1200) & (middles < 2160)).sum(), abs=3)
    assert (sum(totals().values()), unsettled(farm), detector.calls) == (ALL, 0, calls)
    assert dict(RowDay.objects.values_list("row__name", "bushes")) == {"1": 10, "2": None}


def test_labels_name_rows_of_this_farm_only(add_video, work, farm, rows):
    labels = (700, "north", "02", farm.pk), (1700, "North", "3", farm.pk + 1)
    video = add_video(clip(labels=labels))
    work()
    found = [(stretch.row, stretch.label) for stretch in video.stretches.all()]
    assert found == [(None, ""), (rows[1], ""), (None, "North / 3")]
    assert (list(totals()), unsettled(farm)) == (["2"], 1)
    corrections.mark(video, [Stretch(start_s=0, row=rows[2])])
    assert totals() == {"3": ALL}
    corrections.forget_marks(video)
    assert list(totals()) == ["2"]


def test_a_whole_row_follows_its_plants_and_is_never_a_few_frames_long(add_video, work, farm, rows):
    add_video(coverage=Coverage(whole_row=True))
    work()
    assert (RowDay.objects.get().per_bush, unsettled(farm)) == (None, 1)
    for plants in (12, 15):
        layout.update_row(rows[0], plants=plants)
        assert (RowDay.objects.get().per_bush, unsettled(farm)) == (pytest.approx(ALL / plants), 0)


@pytest.mark.parametrize("order", [(3, 1, 2), (1, 2, 3)])
def test_chapters_are_one_recording_in_any_order(add_chapter, work, order):
    for number in order:
        add_chapter(number)
        work()
        assert bool(totals()) == (order[0] == 1 or number == 2)
    assert (Video.objects.get().name, totals()) == ("GX010145.MP4", {"1": ALL})


def test_the_same_number_on_another_day_is_another_recording(add_chapter):
    assert add_chapter(1) != add_chapter(2, taken="2026-07-08T16:30:00Z")


def test_marks_stay_on_their_footage_when_an_earlier_chapter_arrives(add_chapter, work, rows):
    video = add_chapter(2)
    corrections.count_now(video)
    work()
    corrections.mark(video, [Stretch(start_s=0, row=rows[1]), Stretch(start_s=1, row=rows[2])])
    add_chapter(1)
    assert totals() == {}
    work()
    first = video.files.first()
    expected = [(0, None), (round(first.duration_s, 3), rows[1]), (round(first.duration_s + 1, 3), rows[2])]
    assert [(stretch.start_s, stretch.row) for stretch in video.stretches.all()] == expected
    chapters.remove_file(first)
    assert [(stretch.start_s, stretch.row) for stretch in video.stretches.all()] == [(0, rows[1]), (1, rows[2])]


def test_a_chapter_cut_short_counts_nothing_until_it_is_replaced(add_video, work):
    add_video(clip(0, 17), "GX010145.MP4")
    add_video(clip(17)[: len(clip(17)) // 2], "GX020145.MP4")
    work()
    assert (Analysis.objects.get().failure, totals(), VideoPicture.objects.count()) == ("damaged", {}, 0)
    add_video(clip(17), "GX020145.MP4")
    work()
    assert (Video.objects.get().files.count(), totals()) == (2, {"1": ALL})


def test_storage_that_is_away_is_neither_damage_nor_an_attempt(add_video, work, monkeypatch):
    video, real = add_video(), default_storage.open

    def flaky(name):
        if "/00003-" in name:
            raise ConnectionError
        return real(name)

    with monkeypatch.context() as away:
        away.setattr(default_storage, "open", flaky)
        work()
    job = Analysis.objects.get()
    assert (job.state, job.attempts, video.files.get().damaged) == ("waiting", 0, False)
    Analysis.objects.update(due_at=timezone.now())
    work()
    assert totals() == {"1": ALL}


def test_the_day_is_the_farms_and_is_never_guessed(add_video, work):
    late, undated = add_video(clip(0, 12, taken="2026-07-02T03:00:00Z")), add_video(clip(0, 12, taken=None))
    work()
    assert list(RowDay.objects.values_list("day", "samples")) == [(dt.date(2026, 7, 1), 1)]
    corrections.redate(late, day=dt.date(2026, 7, 2), time=dt.time(3))
    corrections.redate(undated, day=dt.date(2026, 7, 2), time=None)
    assert list(RowDay.objects.values_list("day", "samples")) == [(dt.date(2026, 7, 2), 2)]


def test_a_gopro_keeps_its_wall_clock(add_video, shared, farm):
    video = add_video((shared / "data/cameras/gopro_max-heromode.mp4").read_bytes())
    assert (video.camera, video.offset_known, video.day is not None) == ("GoPro", False, True)


def test_another_model_recounts_and_keeps_the_marks(add_video, work, detector, farm, rows):
    video = add_video()
    work()
    corrections.mark(video, [Stretch(start_s=0, row=rows[1])])
    detectors.activate(farm, farm.detector_models.create(name="ripe only", sha256="e" * 64, manifest={}))
    detector.tamper = lambda berries, call: berries[berries.stages == 2]
    recount_videos(farm, "e" * 64)
    assert totals() == {"2": ALL}
    work()
    assert totals() == {"2": BERRIES.counts()["ripe"]}
    detectors.activate(farm, None)
    recount_videos(farm, detector.manifest.sha256)
    assert totals() == {"2": ALL}


def test_removal_takes_totals_and_files_even_in_mid_count(add_video, work, monkeypatch):
    video = add_video()
    work()
    jobs.enqueue(video)
    work()
    named = {name for table in (Chunk, VideoPicture) for name in table.objects.values_list("file", flat=True)}
    assert set(names_in("farms")) == named
    jobs.enqueue(video)
    finish = Filmstrip.finish
    monkeypatch.setattr(Filmstrip, "finish", lambda strip: chapters.remove_video(video) or finish(strip))
    work()
    assert (totals(), names_in("farms")) == ({}, [])


def test_footage_outlives_its_block_but_not_its_farm(add_video, work, farm, block, django_capture_on_commit_callbacks):
    add_video(clip(0, 12))
    work()
    block.delete()
    assert (unsettled(farm), Observation.objects.count()) == (1, 0)
    with django_capture_on_commit_callbacks(execute=True):
        farm.delete()
    assert names_in("farms") == []


def test_a_cards_videos_are_imported_beside_its_photos(farm, rows, tmp_path):
    card = tmp_path / "card"
    card.mkdir()
    files = {
        "IMG_1.JPG": jpeg(0).read(),
        "IMG_1.MOV": clip(0, 12),
        "GX010145.MP4": clip(0, 17),
        "GX020145.MP4": clip(17),
    }
    for name, content in files.items():
        (card / name).write_bytes(content)
    for expected in ("Videos added: 1. Already on the farm: 0.", "Videos added: 0. Already on the farm: 1."):
        out = io.StringIO()
        call_command("import_photos", card, farm="Hillside", block="North", row="2", bushes=1, stdout=out, stderr=out)
        assert expected in out.getvalue()
    video = farm.videos.get()
    assert (video.row, Coverage.of(video), video.files.count()) == (rows[1], Coverage(whole_row=True), 2)
    assert farm.photos.get().bushes == 1


def test_drawn_frames_use_the_colours_of_the_photo_viewer():
    in_viewer = re.findall(
        r"\.box\.\w+ rect:last-child { stroke: #(\w+)", (ROOT / "webapp/static/css/photos.css").read_text()
    )
    assert in_viewer == [bytes(colour).hex() for colour in STAGE_COLOURS]

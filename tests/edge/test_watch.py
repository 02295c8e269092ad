import io
import json
import os
import time
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from detection.edge import watch
from detection.edge.files import Arrivals
from detection.edge.items import State
from detection.media.annotate import to_jpeg
from tests.media.clips import pan, with_label, write_clip
from tests.media.dots import WIDTH, DotDetector, hedge, leaves

SCENE, BERRIES = hedge(1200)


@pytest.fixture
def inbox(tmp_path):
    def put(name, content=b""):
        path = put.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    put.folder = tmp_path / "inbox"
    return put


@pytest.fixture
def film(inbox, monkeypatch):
    """Films a scene of dots, and has the agent count it with the detector that is exact on them."""
    detector = DotDetector()
    detector.manifest, detector.provider = SimpleNamespace(name="dots", sha256="d" * 64, min_score=0.4), "none"
    monkeypatch.setattr(watch, "Detector", lambda model: detector)
    return lambda name, scene: write_clip(
        inbox(name), pan(scene, WIDTH, range(0, scene.shape[1] - WIDTH + 1, 60), shake=1)
    )


def stuck(edge):
    return json.loads(edge("status", "--json").stdout)["stuck"]


def test_photos_are_placed_by_folder_and_counted_once(edge, site, inbox, bushes, queue):
    exif, dated = Image.Exif(), io.BytesIO()
    exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = "2025:07:01 23:30:00"
    Image.open(io.BytesIO(bushes[0])).save(dated, "JPEG", exif=exif)
    photo = inbox("North/3/a.jpg", dated.getvalue())
    inbox("North/3/copy of a.jpg", dated.getvalue())
    inbox("North/4/b.jpg", bushes[1])
    inbox("North/4/c.jpg.part", bushes[2])
    for _ in range(2):
        assert edge("watch", inbox.folder, "--once", "--bushes", "2", "--pictures").exit_code == 0
        assert edge("sync").exit_code == 0
        photo.touch()

    first, second = site.stored.values()
    assert (first["block"], first["row"], first["bushes"], second["row"]) == ("North", "3", 2, "4")
    assert first["captured_at"] == "2025-07-01T23:30:00-07:00"
    assert first["counts"] == json.loads(edge("count", photo, "--json").stdout)["counts"]
    assert Image.open(io.BytesIO(site.pictures[first["id"]])).size == (400, 300)
    assert queue.count(*State) == 0
    assert "Runs on: CPU" in edge("status").stdout


def test_a_growing_file_is_left_until_it_stops(inbox):
    path, arrivals = inbox("a.jpg", b"1"), Arrivals(inbox.folder, chapter_quiet_seconds=120)
    chapter = inbox("GX010001.MP4")
    assert arrivals.scan(0) == []
    path.write_bytes(b"12")
    assert arrivals.scan(5) == []
    assert arrivals.scan(8) == [[path]]
    later = inbox("GX020001.MP4")
    assert arrivals.scan(125) == [[path]]
    assert arrivals.scan(250) == [[chapter, later], [path]]


def test_a_stalled_copy_is_counted_when_it_completes(edge, inbox, bushes, queue):
    inbox("3/a.jpg", bushes[0][:9000])
    assert edge("watch", inbox.folder, "--once", "--block", "North").exit_code == 1
    assert "cut short" in edge("status").stdout
    inbox("3/a.jpg", bushes[0])
    assert edge("watch", inbox.folder, "--once", "--block", "North").exit_code == 0
    assert [(item.block, item.row) for item in queue.items(State.NEW)] == [("North", "3")]
    assert "cut short" not in edge("status").stdout


def test_a_file_that_kills_the_agent_is_passed_over(edge, inbox, bushes, monkeypatch):
    inbox("North/3/a.jpg", bushes[0])
    monkeypatch.setattr(watch, "open_photo", lambda path: 1 / 0)
    for _ in range(3):
        with pytest.raises(ZeroDivisionError):
            edge("watch", inbox.folder, "--once")
    edge("watch", inbox.folder, "--once")
    assert "stopped three times" in edge("status").stdout


def test_a_missing_model_is_not_held_against_the_files(edge, inbox, bushes, queue, tmp_path):
    inbox("North/3/a.jpg", bushes[0])
    for _ in range(4):
        assert "gone.json" in edge("watch", inbox.folder, "--once", "--model", tmp_path / "gone.onnx").stderr
    assert edge("watch", inbox.folder, "--once").exit_code == 0
    assert queue.count(State.NEW) == 1


def test_a_folder_name_that_is_not_utf8_holds_up_nothing_else(edge, site, inbox, bushes, caplog):
    caplog.set_level("ERROR", "detection.edge.sync")  # pytest-xdist cannot pass on a log that holds such a name
    inbox(os.fsdecode(b"North/3\xf1/a.jpg"), bushes[0])
    inbox("North/4/b.jpg", bushes[1])
    assert edge("watch", inbox.folder, "--once").exit_code == 0
    edge("sync", "--patience", "0")
    assert [sent["row"] for sent in site.stored.values()] == ["4"]
    assert "Waiting for you: 1" in edge("status").stdout


def test_doubtful_photos_wait_for_a_person(edge, site, inbox, bushes):
    inbox("North/3/night.jpg", to_jpeg(np.asarray(Image.open(io.BytesIO(bushes[0]))) // 8))
    inbox("loose.jpg", bushes[1])
    os.utime(inbox("North/4/old.jpg", bushes[2]), (100, 100))
    edge("watch", inbox.folder, "--once")
    assert (edge("sync").exit_code, site.stored) == (1, {})

    loose, old, night = stuck(edge)
    assert ("no block" in loose["reason"], "clock" in old["reason"], "dark" in night["reason"]) == (True,) * 3
    edge("resend", loose["id"][:8], "--block", "North", "--row", "3")
    edge("resend", old["id"][:8], "--captured-at", "2025-07-02T08:00")
    edge("drop", night["id"][:8])
    assert edge("sync").exit_code == 0
    assert site.stored.keys() == {loose["id"], old["id"]}
    assert site.stored[old["id"]]["captured_at"] == "2025-07-02T08:00:00-07:00"


def test_a_camera_s_shot_is_queued_and_its_nights_are_not(edge, bushes, queue, tmp_path):
    day = np.asarray(Image.open(io.BytesIO(bushes[0])))
    for name, picture in (("night", day // 9), ("day", day)):
        stream = write_clip(tmp_path / f"{name}.mp4", [picture] * 20)
        assert edge("watch", "--camera", stream, "--block", "North", "--row", "3", "--once").exit_code == 0
    (item,) = queue.items(State.NEW)
    assert sum(item.counts.values()) > 0
    assert item.clock["now"] == pytest.approx(time.time(), abs=600)
    assert queue.count(*State) == 1


@pytest.mark.parametrize(("row", "coverage"), [("3", {"bushes": 12}), ("4", {"metres": 9}), ("5", {})])
def test_a_video_in_a_row_s_folder_is_the_whole_row_if_it_is_long_enough(edge, site, inbox, film, row, coverage):
    film(f"north/Row 0{row}/walk.mp4", SCENE)
    edge("watch", inbox.folder, "--once", "--bushes", "1")
    edge("sync")
    (sent,) = site.stored.values()
    assert (sent["row"], sent["counts"], sent["model"]) == (row, BERRIES.counts(), "dots dddddddd (video)")
    assert {name: sent[name] for name in ("bushes", "metres") if name in sent} == coverage


def test_a_recording_that_lacks_a_chapter_is_not_taken_for_the_whole_row(edge, site, inbox, film):
    film("North/3/GX020001.MP4", SCENE)
    edge("watch", inbox.folder, "--once")
    assert (edge("sync").exit_code, site.stored) == (1, {})


def test_labels_name_rows_and_the_rest_is_kept_until_it_is_marked(edge, site, inbox, film):
    gap = leaves(WIDTH, seed=3)
    ours, theirs = with_label(gap, 160, "North", "3"), with_label(gap, 160, "North", "3", farm=2)
    film("cart.mp4", np.hstack([SCENE, gap, SCENE, ours, SCENE, theirs, SCENE]))
    edge("watch", inbox.folder, "--once")
    edge("sync")
    assert [(sent["row"], sent["counts"]) for sent in site.stored.values()] == [("3", BERRIES.counts())]

    neighbour, unplaced = stuck(edge)
    assert "another farm" in neighbour["reason"]
    assert edge("split", unplaced["id"], "--mark", "9:00=North/4").exit_code == 1
    edge("split", unplaced["id"], "--mark", "0=North/4", "--mark", "0.67=")
    edge("sync")
    assert [(sent["row"], sent["counts"]) for sent in site.stored.values()][1:] == [("4", BERRIES.counts())]
    assert [item["counts"] for item in stuck(edge)] == [BERRIES.counts()] * 2

import json
import subprocess
import sys

import numpy as np
from PIL import Image

from detection.inference.detector import Detector
from detection.media.photos import open_photo
from detection.painter import paint_bush
from tests.media.clips import pan, write_clip


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_each_photo_gets_a_line_and_a_bad_file_fails_alone(edge, bushes, tmp_path):
    contents = {"b.jpg": bushes[0], "cut.jpg": bushes[1][:9000], "notes.jpg": b"notes", "a.png": bushes[2]}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    result = edge("count", *(tmp_path / name for name in [*contents, "gone.jpg"]), "--json")

    assert result.exit_code == 1
    assert [line["file"] for line in lines(result)] == [str(tmp_path / "b.jpg"), str(tmp_path / "a.png")]
    for line in lines(result):
        berries = Detector().detect(open_photo(line["file"]))
        assert len(berries) > 0
        assert (line["width"], line["height"], line["counts"]) == (400, 300, berries.counts())
        assert line["berries"] == berries.to_json()
    for line, cause in zip(result.stderr.splitlines(), ("cut short", "not a JPEG", "No such file"), strict=True):
        assert cause in line


def test_folders_are_searched_and_pictures_of_one_name_stay_apart(edge, bushes, tmp_path):
    for row, photo in zip("12", bushes, strict=False):
        (tmp_path / "card" / row).mkdir(parents=True)
        (tmp_path / "card" / row / "IMG_1.JPG").write_bytes(photo)
        (tmp_path / "card" / row / "._IMG_1.JPG").write_bytes(b"macOS")
    result = edge("count", tmp_path / "card", "--annotate", tmp_path / "marked")
    assert result.exit_code == 0
    assert result.stdout.count("% ripe") == 2
    assert [Image.open(path).size for path in (tmp_path / "marked").iterdir()] == [(400, 300)] * 2


def test_min_score_is_the_least_score_printed(edge, bushes, tmp_path):
    (tmp_path / "a.jpg").write_bytes(bushes[0])
    (low,) = lines(edge("count", tmp_path / "a.jpg", "--json", "--min-score", "0.05"))
    middle = float(np.median([berry["score"] for berry in low["berries"]]))
    (high,) = lines(edge("count", tmp_path / "a.jpg", "--json", "--min-score", str(middle + 0.001)))
    assert 0 < len(high["berries"]) < len(low["berries"])
    assert min(berry["score"] for berry in high["berries"]) >= middle


def test_a_missing_model_is_named(edge, tmp_path):
    result = edge("count", "a.jpg", "--model", tmp_path / "other.onnx")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "other.json" in result.stderr


def test_a_recording_s_chapters_count_like_the_scene_and_split_at_marks(edge, tmp_path):
    scene, _ = paint_bush(5, width=1300, height=270, berries=45, berry_px=30)
    frames = list(pan(scene, 480, [*range(0, 820, 41), 820], shake=1))
    second, first = write_clip(tmp_path / "GX020001.MP4", frames[9:]), write_clip(tmp_path / "GX010001.MP4", frames[:9])
    Image.fromarray(scene).save(tmp_path / "scene.png")
    video, still = lines(edge("count", second, first, tmp_path / "scene.png", "--json", "--mark", "0:00.35=North/3"))

    assert "berries" not in video
    assert (video["file"], video["width"], video["frames"]) == (str(first), 480, 21)
    assert 0.85 < sum(video["counts"].values()) / sum(still["counts"].values()) < 1.15
    assert [(stretch["start"], stretch["row"]) for stretch in video["stretches"]] == [(0, None), (0.35, "3")]


def test_a_video_may_be_larger_than_any_photo(edge, tmp_path, monkeypatch):
    monkeypatch.setattr("detection.media.photos.MAX_FILE_BYTES", 100)
    clip = write_clip(tmp_path / "a.mp4", [paint_bush(1, width=160, height=120, berries=3, berry_px=30)[0]] * 3)
    assert [line["frames"] for line in lines(edge("count", clip, "--json"))] == [3]


def test_counting_a_photo_loads_nothing_it_does_not_need(bushes, tmp_path):
    (tmp_path / "a.jpg").write_bytes(bushes[0])
    command = [sys.executable, "-X", "importtime", "-m", "detection.edge", "count", tmp_path / "a.jpg"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "onnxruntime" in loaded
    assert not loaded & {"django", "torch", "av", "httpx", "rich"}

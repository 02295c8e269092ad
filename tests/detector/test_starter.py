"""The shipped model. Drawn bushes check the plumbing; only real photos say anything of accuracy."""

import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image

from detection.inference.detector import Detector
from detection.inference.graph import graph_for
from detection.inference.manifest import STARTER, load_manifest
from detection.inference.suppression import berry_scores, suppress
from detection.media.photos import PhotoError, open_photo
from detection.painter import paint_bush
from detection.training import evaluation, metrics
from detection.training.dataset import Labelled, read_split
from detection.training.export import choose_threshold, export
from detection.training.models import Model


@pytest.fixture(scope="module")
def detector():
    return Detector(threads=2)


def jpeg(rgb):
    file = io.BytesIO()
    Image.fromarray(rgb).save(file, "JPEG", quality=92)
    return file


def test_it_is_within_15_percent_of_the_papers_size():
    size, manifest = Model.load(STARTER).size(), load_manifest(STARTER)
    assert size == {"parameters": manifest.parameters, "gflops": manifest.gflops}
    assert size == pytest.approx({"parameters": 1.85e6, "gflops": 5.1}, rel=0.15)


def test_the_shipped_weights_count_as_the_shipped_onnx_does(detector):
    def berries(candidates):
        found = suppress(candidates[berry_scores(candidates) >= 0.02])
        return found[found.scores >= manifest.min_score]

    model, manifest = Model.load(STARTER), detector.manifest
    for setting in ("berry_px", "near_gain", "clahe"):
        assert getattr(model.design, setting) == getattr(manifest, setting)
    rgb, _ = paint_bush(3, width=320, height=256, berries=20, berry_px=22)
    with torch.no_grad():
        expected = model.deployed().candidates(torch.tensor(rgb[None]).permute(0, 3, 1, 2) / 255)[0].numpy()
    floats = onnxruntime.InferenceSession(graph_for(STARTER.read_bytes(), processor=False))
    (found,) = floats.run(None, {"pixels": rgb[None]})
    expected, found, eight_bit = (berries(each) for each in (expected, found, detector._session.run(rgb)))
    assert len(expected) > 10
    np.testing.assert_allclose(found.boxes, expected.boxes, atol=0.01)
    np.testing.assert_allclose(found.scores, expected.scores, atol=0.001)
    assert (metrics.match(eight_bit, expected) >= 0).sum() >= 0.9 * max(len(expected), len(eight_bit))


def test_the_manifest_carries_clahe_from_training_to_counting(tmp_path):
    model = Model.load(STARTER)
    export(model, tmp_path / "plain.onnx", "plain", [])
    detector = Detector(tmp_path / "plain.onnx")
    export(replace(model, design=replace(model.design, clahe=4.0)), tmp_path / "m.onnx", "m", [])
    rgb, _ = paint_bush(3, width=320, height=256, berries=20, berry_px=22)
    equalising = Detector(tmp_path / "m.onnx")
    assert equalising.manifest.clahe == 4
    assert abs(equalising.detect_pixels(rgb, 1).scores[:5] - detector.detect_pixels(rgb, 1).scores[:5]).max() > 0.005


def test_a_manifest_that_names_no_near_gain_works_every_photo_at_one_size(tmp_path):
    stored = json.loads(STARTER.with_suffix(".json").read_bytes())
    stored.pop("near_gain", None)
    (tmp_path / "m.json").write_text(json.dumps(stored))
    assert load_manifest(tmp_path / "m.onnx").near_gain == 0


def test_a_pooled_threshold_follows_all_the_labels_and_figures_stay_on_val(tmp_path):
    rgb, truth = paint_bush(3, width=640, height=480, berries=40, berry_px=26)
    Image.fromarray(rgb).save(tmp_path / "bush.png")
    for suffix in (".onnx", ".json"):
        copy = Path(shutil.copy(STARTER.with_suffix(suffix), tmp_path)).with_suffix(".onnx")
    val, thin = [Labelled(tmp_path / "bush.png", truth)], [Labelled(tmp_path / "bush.png", truth[:20])]
    plain, pooled, again = (choose_threshold(copy, val, also=also) for also in ([], thin, []))
    assert plain.figures["count_bias"] == pytest.approx(0, abs=0.05)
    assert pooled.figures["count_bias"] == pytest.approx(-0.25, abs=0.05)
    assert plain.sha256 == again.sha256 != pooled.sha256  # another threshold makes another model


def test_a_thousand_berries_are_counted_the_same_on_one_thread_as_on_two(detector):
    bush, truth = paint_bush(5, width=640, height=480, berries=70, berry_px=24)
    photo = open_photo(jpeg(np.tile(bush, (4, 4, 1))))
    found = detector.detect(photo)
    assert len(found) == pytest.approx(16 * len(truth), rel=0.2)
    assert len(found) > 800
    assert Detector(threads=1).detect(photo).to_json() == found.to_json()


def test_boxes_are_in_the_photos_own_pixels_at_any_resolution(detector):
    rgb, truth = paint_bush(7, width=800, height=600, berries=30, berry_px=40)
    for by in (0.4, 1, 4):
        found = detector.detect(
            open_photo(jpeg(np.asarray(Image.fromarray(rgb).resize((int(800 * by), int(600 * by))))))
        )
        assert (metrics.match(found, truth.moved((by, by))) >= 0).sum() >= 0.75 * len(truth)


def test_a_photo_that_is_cut_short_fails_alone_and_in_its_place(detector):
    whole = jpeg(paint_bush(7, width=400, height=300, berries=10)[0]).getvalue()
    photos = [open_photo(io.BytesIO(content)) for content in (whole, whole[: len(whole) // 2], whole)]
    first, second, third = detector.detect_each(photos)
    assert isinstance(second, PhotoError)
    assert first.to_json() == third.to_json() != []


def test_real_photos_without_berries_give_at_most_two(detector, shared):
    photos = [path for path in (shared / "data/cameras").glob("*.*") if path.suffix != ".mp4"]
    assert len(photos) == 7
    assert max(len(detector.detect(open_photo(path))) for path in photos) <= 2


def test_the_manifests_figures_hold_on_the_real_validation_photos(shared, tmp_path):
    subprocess.run([sys.executable, shared / "tools/stitch.py", shared / "data/field", "val", tmp_path], check=True)
    (tmp_path / "data.yaml").write_text("val: .\nnames: [immature, semi_ripe, ripe]")
    figures = evaluation.evaluate(STARTER, read_split(tmp_path, "val"))
    assert figures == pytest.approx(load_manifest(STARTER).figures, abs=0.01)
    assert figures["ap50_any_berry"] >= 0.65
    assert figures["count_wape"] <= 0.15

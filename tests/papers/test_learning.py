"""Each network learns a few drawn pictures, and what it has learnt survives export and reaches a worker."""

import json
from functools import cache

import numpy as np
import onnx
import pytest
import torch
from PIL import Image

from detection.inference.detector import Detector
from detection.inference.session import Session
from detection.inference.suppression import berry_scores, suppress
from detection.inference.trial import try_model
from detection.media.photos import open_photo
from detection.training import metrics, pruning
from detection.training.export import export
from detection.training.models import KINDS
from detection.training.optimiser import Optimiser
from detection.training.report import pictures
from detection.training.runs import fresh
from detection.training.trainer import fastest_dtype
from tests.papers import drawn
from tests.site import wait_until

DESIGNS = {"bmdnet-yolo": drawn.BMDNET, "br-detr": drawn.SMALL_DETR}
STEPS = 50


@cache
def learnt(network):
    model, batch = fresh(DESIGNS[network], 0), drawn.batch()
    optimiser = Optimiser(model.network, fastest_dtype(torch.device("cpu")))
    for step in range(STEPS):
        KINDS[network].loss(model.network(batch.images), batch).backward()
        optimiser.step(0.01 * min(1, 2 - 2 * step / STEPS))
    return drawn.resettled(model)


@torch.no_grad()
def in_pytorch(model, pixels):
    return model.candidates(torch.tensor(pixels[None]).permute(0, 3, 1, 2) / 255)[0].numpy()


def assert_same_candidates(ours, theirs, tolerance):
    """In any order: queries with nearly equal scores may change places, and the faintest may not both be chosen."""
    surest = theirs[np.argsort(-berry_scores(theirs))[:4]]
    assert (abs(surest[:, None] - ours) / ([20] * 4 + [1] * 3)).max(2).min(1).max() < tolerance


@pytest.mark.parametrize("network", DESIGNS)
def test_a_network_learns_a_few_drawn_pictures(network):
    pairs = [(suppress(in_pytorch(learnt(network), pixels)), true) for pixels, true in drawn.bushes()]
    assert metrics.figures(pairs, 0.3)["map50"] > 0.9


def test_br_detr_gives_one_box_for_each_berry_without_suppression():
    counts = [(berry_scores(in_pytorch(learnt("br-detr"), pixels)) > 0.4).sum() for pixels, _ in drawn.bushes()]
    assert counts == pytest.approx([len(true) for _, true in drawn.bushes()], abs=1)


@pytest.mark.parametrize("network", DESIGNS)
@pytest.mark.parametrize("method", [None, "depgraph"])
def test_onnx_agrees_with_pytorch_at_any_size_before_and_after_pruning(network, method, tmp_path):
    model = drawn.unsettled(DESIGNS[network])
    model = drawn.resettled(pruning.prune(model, method, 0.37)) if method else model
    path = tmp_path / "model.onnx"
    session = Session(path, export(model, path, "drawn", []))
    bush = drawn.bushes()[0][0]
    for pixels in (bush, bush[:32, :64], np.vstack([np.hstack([rgb for rgb, _ in drawn.bushes()])] * 2)):
        expected, found = in_pytorch(model, pixels), session.run(np.ascontiguousarray(pixels))
        assert found.shape == expected.shape
        assert_same_candidates(found, expected, 0.002)
    assert "BatchNormalization" not in {node.op_type for node in onnx.load(path).graph.node if "aifi" in node.name}


@pytest.mark.parametrize("network", DESIGNS)
def test_fp16_halves_the_file_and_finds_the_same_berries(network, tmp_path):
    model, path, pixels = learnt(network), tmp_path / "half.onnx", drawn.bushes()[0][0]
    manifest = export(model, path, "half", [], half=True)
    assert path.stat().st_size < 2.6 * manifest.parameters
    assert_same_candidates(Session(path, manifest).run(pixels), in_pytorch(model, pixels), 0.03)


def test_a_heat_map_is_warmest_on_the_berries():
    pixels, berries = drawn.bushes()[0]
    warmth, on_berries = pictures.heat(learnt("br-detr"), pixels, 0.3), np.zeros(pixels.shape[:2], bool)
    for left, top, right, bottom in berries.boxes.astype(int):
        on_berries[top:bottom, left:right] = True
    assert warmth[on_berries].mean() > 2 * warmth[~on_berries].mean()


PLANT = """
import json
from django.core.files.storage import default_storage
from webapp.farms import layout
from webapp.farms.models import Farm
from webapp.surveys.photos import accept_photo

farm, manifest = Farm.objects.get(), json.load(open("detr.json"))
stored = default_storage.save(f"farms/{farm.pk}/detr.onnx", open("detr.onnx", "rb"))
farm.detector_models.create(name="detr", sha256=manifest["sha256"], onnx=stored, manifest=manifest, active=True)
block = layout.create_block(farm=farm, name="North")
accept_photo(farm=farm, file=open("bush.png", "rb"), name="bush.png", block=block)
"""


def test_a_real_worker_counts_with_a_br_detr(site):
    model, photo = site.folder / "detr.onnx", site.folder / "bush.png"
    manifest = export(learnt("br-detr"), model, "detr", [], min_score=0.1)
    try_model(model)
    Image.fromarray(np.tile(drawn.bushes()[0][0], (4, 5, 1))).save(photo)
    site.run("create_farm", "Hillside", "--timezone", "UTC")
    site.run("shell", "--command", PLANT)

    ended = "SELECT state, model_sha256, berries FROM surveys_analysis WHERE state IN ('done', 'failed')"
    [(state, weights, berries)] = wait_until(lambda: site.sql(ended))
    assert (state, weights) == ("done", manifest.sha256)
    assert json.loads(berries) == Detector(model).detect(open_photo(photo)).to_json() != []

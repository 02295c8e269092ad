"""The 8-bit graph that a model's file may carry for processors."""

import numpy as np
import pytest
import torch
from PIL import Image

from detection.inference.detector import Detector
from detection.inference.graph import graph_for
from detection.inference.manifest import STARTER, ModelError
from detection.inference.session import INPUT, onnxruntime
from detection.painter import paint_bush
from detection.training import export, metrics, quantising, runs
from detection.training.dataset import Labelled
from detection.training.doubling import replace_resizes
from detection.training.folding import LEAST_SCORE, Folded
from detection.training.models import Design, Model


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    folder, labelled = tmp_path_factory.mktemp("drawn"), []
    for seed in range(3):
        rgb, berries = paint_bush(seed, width=400, height=300, berries=30, berry_px=26)
        Image.fromarray(rgb).save(folder / f"{seed}.png")
        labelled.append(Labelled(folder / f"{seed}.png", berries))
    return labelled


@pytest.mark.parametrize("options", [None, {"hetconv_head": False, "weighted_concat": False, "fasterpw": False}])
def test_folding_changes_no_candidate(options):
    model = Model.untrained(Design(options=options)) if options else Model.load(STARTER)
    pixels = torch.tensor(paint_bush(3, width=192, height=128, berries=8, berry_px=24)[0][None]).float()
    with torch.no_grad():
        expected = model.deployed().candidates(pixels.permute(0, 3, 1, 2) / 255)[0]
        folded = Folded(model.deployed()).eval()(pixels)
    assert len(folded) > 20
    np.testing.assert_allclose(folded, expected[expected[:, 4:].sum(1) >= LEAST_SCORE], atol=0.001)


def test_a_processor_gets_8_bits_that_find_the_same_berries_and_a_gpu_gets_floats(drawn, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "INT8_MAY_LOSE", 0.05)  # three pictures are few
    model, path = Model.load(STARTER), tmp_path / "m.onnx"
    export.export(model, path, "m", drawn)
    in_floats = Detector(path).detect(drawn[0].photo(), 0.4)
    export.add_int8(model, path, drawn)
    assert b"DequantizeLinear" in graph_for(path.read_bytes(), processor=True)
    assert b"DequantizeLinear" not in graph_for(path.read_bytes(), processor=False)
    assert len(in_floats) > 15
    assert (metrics.match(in_floats, Detector(path).detect(drawn[0].photo(), 0.3)) >= 0).mean() > 0.95


def test_doubling_by_copies_gives_exactly_what_resize_gives(drawn, monkeypatch, capfd):
    model = Model.load(STARTER)
    monkeypatch.setattr(quantising, "replace_resizes", lambda _: None)
    traced = export._traced(Folded(model.deployed()), torch.float32)
    graph = quantising.quantised(traced, quantising.calibration_crops(drawn, model.design))
    pixels = {INPUT: paint_bush(3, width=224, height=96, berries=8, berry_px=24)[0][None]}
    expected = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, pixels)[0]
    replace_resizes(graph.graph)
    assert "Resize" not in {node.op_type for node in graph.graph.node}
    assert len(expected) > 20
    assert np.array_equal(onnxruntime.InferenceSession(graph.SerializeToString()).run(None, pixels)[0], expected)
    assert "not used by any node" not in capfd.readouterr().err


def test_a_model_that_is_worse_in_8_bits_stays_in_floats(drawn, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "Folded", lambda _: Folded(runs.fresh(Design(), seed=0).deployed()))
    model, path = Model.load(STARTER), tmp_path / "m.onnx"
    before = export.export(model, path, "m", drawn[:1])
    with pytest.raises(ModelError, match=r"loses [01]\.\d+ of AP50"):
        export.add_int8(model, path, drawn[:1])
    assert Detector(path).manifest == before

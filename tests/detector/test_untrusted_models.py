import base64
import hashlib
import json
import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from detection.inference import session
from detection.inference.detector import Detector
from detection.inference.graph import INT8_KEY
from detection.inference.manifest import STARTER, ModelError, load_manifest
from detection.inference.trial import try_model


def write(folder, content, **changes):
    fields = json.loads(STARTER.with_suffix(".json").read_bytes()) | {"sha256": hashlib.sha256(content).hexdigest()}
    (folder / "m.onnx").write_bytes(content)
    (folder / "m.json").write_text(json.dumps(fields | changes))
    return folder / "m.onnx"


def graph(nodes, initialisers=()):
    pixels = helper.make_tensor_value_info("pixels", TensorProto.UINT8, [1, "h", "w", 3])
    out = helper.make_tensor_value_info("out", TensorProto.FLOAT, None)
    made = helper.make_graph(nodes, "g", [pixels], [out], initialisers)
    return helper.make_model(made, opset_imports=[helper.make_opsetid("", 18)], ir_version=9).SerializeToString()


def constant(values):
    return helper.make_node("Constant", [], ["out"], value=numpy_helper.from_array(np.array(values, np.float32)))


def test_the_starter_passes_its_trial_and_says_that_it_is_non_commercial():
    try_model(STARTER)
    manifest = load_manifest(STARTER)
    assert (manifest.licence, manifest.commercial_use) == ("CC BY-NC-SA 4.0", False)


def test_a_file_that_is_not_the_manifests_is_refused(tmp_path):
    with pytest.raises(ModelError, match="checksum"):
        Detector(write(tmp_path, STARTER.read_bytes(), sha256="0" * 64))


@pytest.mark.parametrize(
    "change", [{"berry_px": 0}, {"tile_px": 100_000}, {"min_score": "high"}, {"format": 2}, {"name": ""}]
)
def test_an_impossible_manifest_value_is_named(tmp_path, change):
    with pytest.raises(ModelError, match=next(iter(change))):
        load_manifest(write(tmp_path, b"", **change))


@pytest.mark.parametrize("place", ["initialiser", "attribute", "8-bit graph"])
def test_a_model_that_names_another_file_is_refused(tmp_path, monkeypatch, place):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other").write_bytes(bytes(28))
    tensor = TensorProto(name="t", dims=[1, 7], data_type=TensorProto.FLOAT, data_location=TensorProto.EXTERNAL)
    tensor.external_data.append(onnx.StringStringEntryProto(key="location", value="other"))
    if place == "initialiser":
        content = graph([helper.make_node("Identity", ["t"], ["out"])], [tensor])
    else:
        content = graph([helper.make_node("Constant", [], ["out"], value=tensor)])
    if place == "8-bit graph":
        harmless = onnx.load_from_string(graph([constant([[0, 0, 9, 9, 1, 0, 0]])]))
        harmless.metadata_props.add(key=INT8_KEY, value=base64.b64encode(content))
        content = harmless.SerializeToString()
    with pytest.raises(ModelError, match="other files"):
        Detector(write(tmp_path, content))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"\x80\x04\x95 a pickle", "not an ONNX file|cannot be loaded"),
        (graph([constant([[1, 2, 3]])]), "shape"),
        (graph([constant([[0, 0, 9, 9, 7, 0, 0]])]), "not boxes and probabilities"),
        (graph([helper.make_node("EPContext", [], ["out"], domain="com.microsoft")]), "outside the ONNX standard"),
    ],
    ids=["pickle", "shape", "range", "domain"],
)
def test_what_is_no_detector_is_refused(tmp_path, content, reason):
    with pytest.raises(ModelError, match=reason):
        try_model(write(tmp_path, content))


@pytest.mark.skipif(sys.platform != "linux", reason="the trial's memory is limited on Linux only")
def test_a_model_that_asks_for_gigabytes_is_refused(tmp_path):
    nodes = [
        helper.make_node("ConstantOfShape", ["shape"], ["huge"]),
        helper.make_node("ReduceMax", ["huge", "axes"], ["out"]),
    ]
    sizes = [numpy_helper.from_array(np.array(v), name) for name, v in (("shape", [150_000_000, 7]), ("axes", [0]))]
    with pytest.raises(ModelError, match=r"memory|alloc"):
        try_model(write(tmp_path, graph(nodes, sizes)))


def test_telemetry_is_off_before_the_runtime_loads():
    script = (
        "import os, sys\n"
        "def spy(event, args):\n"
        "    if event == 'import' and args[0] == 'onnxruntime': print(os.environ.get('ORT_DISABLE_TELEMETRY'))\n"
        "sys.addaudithook(spy)\n"
        "import detection.inference.detector"
    )
    clean = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", script], env=clean, text=True).split() == ["1"]


def test_gpu_providers_come_first_and_remote_ones_never(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    available = ["AzureExecutionProvider", session.CPU, session.CUDA, session.TENSORRT]
    chosen = dict(session.providers(available, load_manifest(STARTER)))
    assert list(chosen) == [session.TENSORRT, session.CUDA, session.CPU]
    assert os.path.isdir(chosen[session.TENSORRT]["trt_engine_cache_path"])  # noqa: PTH112

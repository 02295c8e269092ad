"""A trained model as one ONNX file and its manifest."""

import base64
import hashlib
import io
import warnings
from dataclasses import replace
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from detection.inference.graph import INT8_KEY
from detection.inference.manifest import Manifest, ModelError, load_manifest
from detection.inference.session import INPUT
from detection.networks.bmdnet import BMDNet
from detection.training import metrics
from detection.training.dataset import Labelled
from detection.training.evaluation import detect_all
from detection.training.folding import Folded
from detection.training.models import Model
from detection.training.quantising import calibration_crops, quantised

OPSET = 18  # TensorRT misreads opset 20's GridSample
TILE_PX = 768  # larger tiles fall out of the processor's cache, and give BR-DETR more queries than TensorRT can rank
UNTUNED_SCORE = 0.3
COUNTING_SETTINGS = ("berry_px", "near_gain", "clahe", "tile_px", "min_score")
INT8_MAY_LOSE = 0.01  # of AP50; half of what two dozen photos can tell apart


class Deployed(nn.Module):
    """The graph that every Bluecast model has: (1, H, W, 3) uint8 RGB in, (N, 7) candidates out."""

    def __init__(self, model: Model, half: bool) -> None:
        super().__init__()
        self.network = model.deployed(half=half)

    def forward(self, pixels: Tensor) -> Tensor:
        found: Tensor = self.network.candidates(pixels.float().permute(0, 3, 1, 2) / 255)  # type: ignore[operator]
        return found[0]


def _traced(network: nn.Module, dtype: torch.dtype) -> onnx.ModelProto:
    """Tracing takes a tenth of the time of PyTorch's newer exporter."""
    content = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            (torch.zeros(1, 128, 160, 3, dtype=dtype),),
            content,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=[INPUT],
            output_names=["candidates"],
            dynamic_axes={INPUT: {1: "height", 2: "width"}, "candidates": {0: "count"}},
        )
    return onnx.load_from_string(content.getvalue())


def export(
    model: Model, path: Path, name: str, val: list[Labelled], *, min_score: float | None = None, half: bool = False
) -> Manifest:
    """`val` chooses the threshold at which counts are unbiased, and gives the manifest its figures."""
    design, size = model.design, model.size()
    graph = _traced(Deployed(model, half), torch.uint8)
    manifest = Manifest(
        name=name,
        sha256="0" * 64,  # until the file is written
        network=design.network,
        parameters=int(size["parameters"]),
        gflops=size["gflops"],
        berry_px=design.berry_px,
        near_gain=design.near_gain,
        clahe=design.clahe,
        tile_px=TILE_PX,
        min_score=min_score or UNTUNED_SCORE,
        licence=design.licence,
        commercial_use=design.commercial_use,
    )
    manifest = _write(path, graph, manifest)
    return choose_threshold(path, val, also=[]) if val else manifest


def add_int8(model: Model, path: Path, val: list[Labelled]) -> Manifest:
    """Puts an 8-bit graph, for processors, into the file that `export` wrote with the same `val`."""
    network = model.deployed()
    if not val:
        raise ModelError(f"Too few pictures are held out to try 8 bits on, so {path.name} is written in floats.")
    if not isinstance(network, BMDNet):
        raise ModelError(f"Only bmdnet-yolo has an 8-bit form; {path.name} is written in floats.")
    eight_bit = quantised(_traced(Folded(network), torch.float32), calibration_crops(val, model.design))
    graph, before = onnx.load(path), load_manifest(path)
    graph.metadata_props.add(key=INT8_KEY, value=base64.b64encode(eight_bit.SerializeToString()))
    _write(path, graph, before)
    after = choose_threshold(path, val, also=[])
    lost = before.figures["ap50_any_berry"] - after.figures["ap50_any_berry"]
    if lost > INT8_MAY_LOSE:
        del graph.metadata_props[-1]
        _write(path, graph, before)
        raise ModelError(f"In 8 bits this model loses {lost:.3f} of AP50 on val, so {path.name} is written in floats.")
    return after


def _write(path: Path, graph: onnx.ModelProto, manifest: Manifest) -> Manifest:
    """A model is known by its checksum, so the file names the settings under which the same weights count otherwise."""
    graph.doc_string = ", ".join(f"{name} {getattr(manifest, name) or 0:g}" for name in COUNTING_SETTINGS)
    content = graph.SerializeToString()
    manifest = replace(manifest, sha256=hashlib.sha256(content).hexdigest())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    manifest.save(path)
    return manifest


def choose_threshold(path: Path, val: list[Labelled], *, also: list[Labelled]) -> Manifest:
    """The score at which as many berries are found as were labelled. The manifest's figures are on `val` alone."""
    pairs = detect_all(path, val + also)
    min_score = metrics.unbiased_score(pairs)
    figures = metrics.figures(pairs[: len(val)], min_score) if val else {}
    return _write(path, onnx.load(path), replace(load_manifest(path), min_score=min_score, figures=figures))

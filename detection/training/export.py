"""A trained model as one ONNX file and its manifest."""

import hashlib
import io
import warnings
from dataclasses import replace
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from detection.inference.manifest import Manifest
from detection.inference.session import INPUT
from detection.training import metrics
from detection.training.dataset import Labelled
from detection.training.evaluation import detect_all
from detection.training.models import Model

OPSET = 18  # TensorRT misreads opset 20's GridSample
TILE_PX = 768  # larger tiles fall out of the processor's cache, and give BR-DETR more queries than TensorRT can rank
UNTUNED_SCORE = 0.3


class Deployed(nn.Module):
    """The graph that every Bluecast model has: (1, H, W, 3) uint8 RGB in, (N, 7) candidates out."""

    def __init__(self, model: Model, half: bool) -> None:
        super().__init__()
        self.network = model.deployed(half=half)

    def forward(self, pixels: Tensor) -> Tensor:
        found: Tensor = self.network.candidates(pixels.float().permute(0, 3, 1, 2) / 255)  # type: ignore[operator]
        return found[0]


def to_onnx(model: Model, *, half: bool = False) -> onnx.ModelProto:
    """By tracing, which takes a tenth of the time of PyTorch's newer exporter."""
    content = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Deployed(model, half).eval(),
            (torch.zeros(1, 128, 160, 3, dtype=torch.uint8),),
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
    content = to_onnx(model, half=half).SerializeToString()
    design, size = model.design, model.size()
    manifest = Manifest(
        name=name,
        sha256=hashlib.sha256(content).hexdigest(),
        network=design.network,
        parameters=int(size["parameters"]),
        gflops=size["gflops"],
        berry_px=design.berry_px,
        clahe=design.clahe,
        tile_px=TILE_PX,
        min_score=min_score or UNTUNED_SCORE,
        licence=design.licence,
        commercial_use=design.commercial_use,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    manifest.save(path)
    if val:
        pairs = detect_all(path, val)
        min_score = metrics.unbiased_score(pairs)
        manifest = replace(manifest, min_score=min_score, figures=metrics.figures(pairs, min_score))
        manifest.save(path)
    return manifest

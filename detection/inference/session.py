"""An ONNX Runtime session for a detector graph: one tile of pixels in, candidates out."""

import os

# ONNX Runtime reads this once, as it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from detection.inference.graph import graph_for
from detection.inference.manifest import TILE_STEP_PX, Manifest, ModelError, read_model

CPU, CUDA, TENSORRT = "CPUExecutionProvider", "CUDAExecutionProvider", "TensorrtExecutionProvider"
INPUT = "pixels"  # (1, height, width, 3) uint8 RGB; the one output is (N, 7): a box and a probability per stage


def providers(available: list[str], manifest: Manifest) -> list[tuple[str, dict[str, Any]]]:
    """The fastest first. Other providers are left out: Azure's, for one, is in the CPU build and calls a service."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bluecast"
    cache /= f"{manifest.sha256[:16]}-{onnxruntime.__version__}"  # an engine serves one model on one runtime
    if TENSORRT in available:
        cache.mkdir(parents=True, exist_ok=True)
    # A profile gives one engine for every tile size. It must name every input of varying size, which BR-DETR also
    # has inside its graph; there the runtime widens the engine as sizes arrive.
    sides = (
        {} if manifest.network == "br-detr" else {"min": TILE_STEP_PX, "opt": manifest.tile_px, "max": manifest.tile_px}
    )
    options: dict[str, dict[str, Any]] = {
        TENSORRT: {
            "trt_fp16_enable": True,
            "trt_engine_cache_enable": True,
            "trt_engine_cache_path": str(cache),
            **{f"trt_profile_{bound}_shapes": f"{INPUT}:1x{side}x{side}x3" for bound, side in sides.items()},
        },
        CUDA: {"cudnn_conv_algo_search": "HEURISTIC"},  # the default searches exhaustively for each new size
        CPU: {},
    }
    return [(name, chosen) for name, chosen in options.items() if name in available]


class Session:
    """Each run takes one thread. Running several tiles at once uses cores better than sharing each tile out."""

    def __init__(self, model: Path, manifest: Manifest, *, cpu_only: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a memory plan for every tile size
        options.log_severity_level = 4
        chosen = providers([CPU] if cpu_only else onnxruntime.get_available_providers(), manifest)
        content = graph_for(read_model(model, manifest), processor=len(chosen) == 1)
        try:
            self._session = onnxruntime.InferenceSession(content, options, chosen)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"{model.name} cannot be loaded: {error!s:.300}") from error
        self.run(np.zeros((64, 64, 3), np.uint8))

    @property
    def provider(self) -> str:
        """Asked after the run above, so a provider that failed and was dropped is not named."""
        return str(self._session.get_providers()[0])

    def run(self, tile: NDArray[np.uint8]) -> NDArray[np.float32]:
        try:
            found = np.asarray(self._session.run(None, {INPUT: tile[None]})[0], np.float32)
        except Exception as error:
            raise ModelError(f"The model cannot be run on a picture: {error!s:.300}") from error
        if found.shape[1:] != (7,):
            raise ModelError(f"The model answers with shape {found.shape}, not a box and three stages per line.")
        return found

"""The child process of `trial.try_model`. Prints why a model is refused, and exits non-zero."""

import sys
from pathlib import Path

import numpy as np

from detection.inference.manifest import TILE_STEP_PX, ModelError, load_manifest
from detection.inference.session import Session

MEMORY_BYTES = 2 * 1024**3
MAX_CANDIDATES_PER_PIXEL = 0.1  # YOLO's three maps give 0.02


def trial(model: Path) -> None:
    manifest = load_manifest(model)
    session = Session(model, manifest, cpu_only=True)  # a GPU's driver alone maps more memory than the limit
    rng = np.random.default_rng(0)
    for height, width in ((manifest.tile_px, manifest.tile_px), (TILE_STEP_PX, 5 * TILE_STEP_PX)):
        found = session.run(rng.integers(0, 256, (height, width, 3), np.uint8))
        if len(found) > max(1000, MAX_CANDIDATES_PER_PIXEL * height * width):
            raise ModelError("The model gives far more candidates than a picture can hold berries.")
        if not np.isfinite(found).all() or (found[:, 4:] < 0).any() or (found[:, 4:] > 1.001).any():
            raise ModelError("The model's answers are not boxes and probabilities.")


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    try:
        trial(Path(sys.argv[-1]))
    except ModelError as error:
        print(error)
        sys.exit(1)

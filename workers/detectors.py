"""This process's detectors, each made on first use and so after any fork."""

import json
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings

from webapp.surveys.files import local_copy
from webapp.surveys.models import DetectorModel

if TYPE_CHECKING:
    from detection.inference.detector import Detector

MODELS_KEPT = 4  # farms take turns, and each may have its own model

threads: int | None = None  # this worker's share of the cores


@lru_cache(MODELS_KEPT)
def detector_for(model: DetectorModel | None) -> "Detector":
    from detection.inference.detector import Detector  # an idle lane holds no runtime in memory

    if model is None:
        return Detector(threads=threads)
    with (
        local_copy(str(model.onnx)) as stored,
        tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder,
    ):
        path = Path(folder, "model.onnx")
        path.symlink_to(stored)
        path.with_suffix(".json").write_text(json.dumps(model.manifest))
        return Detector(path, threads=threads)

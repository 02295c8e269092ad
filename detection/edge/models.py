"""The model that the device counts with. A new one replaces it only after it has run here."""

import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from detection import inference
from detection.edge.errors import Outage, UnfitModel
from detection.edge.queue import Queue
from detection.inference.manifest import MAX_MODEL_BYTES, STARTER, Manifest, ModelError, load_manifest

if TYPE_CHECKING:
    from detection.edge.site import Site


def current_model(queue: Queue) -> Path:
    folder = queue.noted("model")
    return queue.folder / "models" / str(folder) / "model.onnx" if folder else STARTER


def update_model(queue: Queue, site: "Site") -> bool:
    """Whether the farm's model was new and is now in use. Raises UnfitModel if it does not work here."""
    sha256, size, manifest = site.model()
    current = current_model(queue)
    if manifest == json.loads(current.with_suffix(".json").read_bytes()):
        queue.note("refused model", None)
        return False
    trial = {"manifest": manifest, "software": _software()}
    if trial.items() <= (queue.noted("refused model") or {}).items():
        return False
    if size > MAX_MODEL_BYTES:
        raise UnfitModel(f"The farm's model is over the limit of {MAX_MODEL_BYTES // 10**6} MB.")

    from detection.inference.trial import try_model

    models = queue.folder / "models"
    models.mkdir(exist_ok=True)
    for folder in models.iterdir():  # the model before this one, and any download that was cut short
        if folder != current.parent:
            shutil.rmtree(folder)
    candidate = Path(tempfile.mkdtemp(prefix=f"{sha256[:12]}-", dir=models)) / "model.onnx"
    site.download_model(candidate, size)
    if hashlib.sha256(candidate.read_bytes()).hexdigest() != sha256:
        raise Outage("The downloaded model does not match its checksum.")
    candidate.with_suffix(".json").write_text(json.dumps(manifest))
    try:
        try_model(candidate)
    except ModelError as error:
        queue.note("refused model", trial | {"reason": str(error)})
        raise UnfitModel(f"The farm's new model does not run here, so the old one stays: {error}") from error
    for path in candidate.parent.iterdir():  # on the disk before the queue points at it
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    queue.note("model", candidate.parent.name)
    queue.note("refused model", None)
    return True


def _software() -> str:
    """What runs a model here. A refusal holds only until that is upgraded."""
    import onnxruntime

    sources = sorted(Path(inference.__file__).parent.glob("*.py"))
    return f"{onnxruntime.__version__} {hashlib.sha256(b''.join(map(Path.read_bytes, sources))).hexdigest()[:16]}"


def model_name(queue: Queue) -> str:
    return set_up_name(load_manifest(current_model(queue)))


def set_up_name(manifest: Manifest) -> str:
    """Retrained weights under an old name see another share of the crop. Leaves room in the API's 100 characters."""
    return f"{manifest.name[:80]} {manifest.sha256[:8]}"

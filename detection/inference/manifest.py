"""A model's manifest: the JSON beside its ONNX file that says how to run it. Loads no runtime."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

STARTER = Path(__file__).parent.parent / "weights" / "starter.onnx"
FORMAT = 1
MAX_MANIFEST_BYTES = 256_000
MAX_MODEL_BYTES = 256_000_000
TILE_STEP_PX = 32  # the networks' coarsest stride


class ModelError(Exception):
    """A model that cannot be used; the message says why."""


@dataclass(frozen=True, kw_only=True)
class Manifest:
    format: int = FORMAT
    name: str
    sha256: str  # of the ONNX file
    network: str
    parameters: int
    gflops: float  # at 640 px
    berry_px: float  # the working scale: a photo is resized to make its median berry this large
    near_gain: float = 0  # how far that size grows in a close-up; see `scale.choose_scale`
    clahe: float | None  # the clip limit, or none for no CLAHE
    tile_px: int  # the longest side that the network is given at once
    min_score: float
    licence: str
    commercial_use: bool
    description: str = ""
    figures: dict[str, float] = field(default_factory=dict)  # measured on the photos that chose `min_score`

    def __post_init__(self) -> None:
        checks = {
            "format": self.format == FORMAT,
            "name": isinstance(self.name, str) and 0 < len(self.name) <= 100 and self.name.isprintable(),
            "sha256": isinstance(self.sha256, str) and len(self.sha256) == 64,
            "network": isinstance(self.network, str) and len(self.network) <= 100,
            "parameters": _within(self.parameters, 0, 1e10),
            "gflops": _within(self.gflops, 0, 1e5),
            "berry_px": _within(self.berry_px, 8, 128),
            "near_gain": _within(self.near_gain, 0, 1),
            "clahe": self.clahe is None or _within(self.clahe, 0.1, 40),
            "tile_px": isinstance(self.tile_px, int) and self.tile_px in range(192, 2049, TILE_STEP_PX),
            "min_score": _within(self.min_score, 0.01, 1),
            "licence": isinstance(self.licence, str) and len(self.licence) <= 100,
            "commercial_use": isinstance(self.commercial_use, bool),
            "description": isinstance(self.description, str),
            "figures": isinstance(self.figures, dict) and all(_within(v, -1e9, 1e9) for v in self.figures.values()),
        }
        for name, holds in checks.items():
            if not holds:
                raise ModelError(f"The manifest's {name} cannot be {getattr(self, name)!r:.60}.")

    def save(self, model: Path) -> None:
        model.with_suffix(".json").write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")


def _within(value: Any, low: float, high: float) -> bool:
    return isinstance(value, int | float) and low <= value <= high


def load_manifest(model: Path) -> Manifest:
    """The manifest of the ONNX file `model`."""
    path = model.with_suffix(".json")
    try:
        if path.stat().st_size > MAX_MANIFEST_BYTES:
            raise ModelError(f"{path.name} is too large to be a manifest.")
        return Manifest(**json.loads(path.read_bytes()))
    except OSError as error:
        raise ModelError(f"The model's manifest {path} cannot be read: {error.strerror}.") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise ModelError(f"{path.name} is not a model manifest: {error}.") from error


def read_model(model: Path, manifest: Manifest) -> bytes:
    """The ONNX file's bytes, once they are known to be the ones that the manifest describes."""
    try:
        if model.stat().st_size > MAX_MODEL_BYTES:
            raise ModelError(f"{model.name} is larger than {MAX_MODEL_BYTES // 1_000_000} MB.")
        content = model.read_bytes()
    except OSError as error:
        raise ModelError(f"The model {model} cannot be read: {error.strerror}.") from error
    if hashlib.sha256(content).hexdigest() != manifest.sha256:
        raise ModelError(f"{model.name} does not match its manifest's checksum: it is damaged, or another model's.")
    return content

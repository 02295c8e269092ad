"""One training run from end to end: the data, the loop with its progress, and the exported result."""

import hashlib
import json
import random
from dataclasses import asdict, replace
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from detection.inference.manifest import load_manifest
from detection.training.dataset import Labelled, read_split
from detection.training.errors import DataError
from detection.training.export import export
from detection.training.models import Design, Model
from detection.training.trainer import Schedule, Trainer

HELD_OUT_SHARE = 0.2
LOG_EVERY_STEPS = 50
MAX_LICENCE_LENGTH = 100
FINE_TUNING_RATE = 0.0007
RECOVERY_RATE = 0.002  # after pruning, which leaves more to relearn than new photos do


def train_and_val(data: Path) -> tuple[list[Labelled], list[Labelled]]:
    """A set that names no `val` has a fifth of its pictures held out, the same ones each time."""
    train, val = read_split(data, "train"), read_split(data, "val")
    if not val:
        val = random.Random(0).sample(train, round(len(train) * HELD_OUT_SHARE))
    held = {item.path.resolve() for item in val}
    train = [item for item in train if item.path.resolve() not in held]
    if not train:
        raise DataError(f"{data} has no `train` pictures apart from those in `val`.")
    return train, val


def fresh(design: Design, seed: int) -> Model:
    torch.manual_seed(seed)
    return Model.untrained(design)


def licensed(model: Model, licence: str | None, non_commercial: bool) -> Model:
    """Weights carry the terms of every set that they have learnt from."""
    design = model.design
    terms = "; ".join(dict.fromkeys(filter(None, [*design.licence.split("; "), licence])))
    if len(terms) > MAX_LICENCE_LENGTH:
        raise DataError(f"The licence {terms!r} is longer than a manifest's {MAX_LICENCE_LENGTH} characters.")
    commercial_use = design.commercial_use and not non_commercial
    return replace(model, design=replace(design, licence=terms, commercial_use=commercial_use))


def run(model: Model, data: Path, folder: Path, schedule: Schedule, *, name: str, partial: Path | None = None) -> Path:
    """Trains, or resumes, the run in `folder` and returns its exported model."""
    train, val = train_and_val(data)
    identity = {"data": str(data.resolve()), "seed": schedule.seed, **asdict(model.design), "start": _digest(model)}
    claim(folder / "run.json", identity, begun=(folder / "state.pt").exists())
    trainer = Trainer(model, folder, schedule)
    console = Console(stderr=True, markup=False)
    console.print(f"{len(train)} pictures to learn from, {len(val)} held out; on {trainer.device}, step {trainer.step}")
    columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}")
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("reading the pictures", total=1)

        def report(progress: float, latest: dict[str, float]) -> None:
            line = f"step {latest['step']}, loss {latest['loss']:.3f}"
            if "ap50_any_berry" in latest:
                line += f", AP50 {latest['ap50_any_berry']:.3f} on val"
            bar.update(task, completed=progress, description=line)
            if not console.is_terminal and latest["step"] % LOG_EVERY_STEPS == 0:
                console.print(f"{progress:.0%}: {line}")

        trainer.run(train, val, read_split(partial, "train") if partial else [], report)
    export(Model.load(folder), folder / "model.onnx", name, val)
    return folder / "model.onnx"


def figures_of(folder: Path) -> dict[str, float]:
    """Empty until the run is over: a manifest gets its figures last of all."""
    return load_manifest(folder / "model.onnx").figures if (folder / "model.json").exists() else {}


def _digest(model: Model) -> str:
    """Tells apart two starts of one design, such as a model pruned by two methods."""
    digest = hashlib.sha256()
    for weight in model.network.parameters():
        digest.update(weight.detach().cpu().numpy().tobytes())
    return digest.hexdigest()[:16]


def claim(file: Path, identity: dict[str, object], *, begun: bool) -> None:
    """A folder resumes only the work that it holds, which `file` in it describes."""
    folder = file.parent
    if begun and file.exists():
        asked = json.loads(json.dumps(identity))
        if changed := [key for key, held in json.loads(file.read_bytes()).items() if asked.get(key) != held]:
            raise DataError(f"{folder} holds a run with another {' and '.join(changed)}. Choose a new --out.")
    folder.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(identity, indent=2), encoding="utf-8")

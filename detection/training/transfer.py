"""BMDNet-YOLO's three-stage transfer (the paper's sections 2.7 and 3.1): general pictures, coffee, blueberries."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import yaml

from detection.berries import STAGES
from detection.training import runs
from detection.training.dataset import root_of
from detection.training.errors import DataError
from detection.training.models import Model
from detection.training.trainer import Schedule

FROZEN_SHARE = 0.5  # the paper's 50 epochs of 100


class Sources(NamedTuple):
    """Each stage's data set. A stage without one is left out."""

    general: Path | None
    coffee: Path | None
    blueberry: Path


def run(model: Model, sources: Sources, folder: Path, schedule: Schedule, *, name: str, pretrained: bool) -> Path:
    """Trains or resumes each stage, the last in `folder` and the others inside it, and returns the last model."""
    stages = {stage: data for stage, data in sources._asdict().items() if data}
    recipe: dict[str, object] = {stage: data and str(data.resolve()) for stage, data in sources._asdict().items()}
    runs.claim(folder / "recipe.json", recipe, begun=any(folder.glob("**/state.pt")))
    if sources.general:
        stages["general"] = _with_three_classes(sources.general, folder / "general.yaml")
    for data in stages.values():
        runs.train_and_val(data)  # a fault in the last set should not wait for hours to be found
    for stage, data in stages.items():
        print(f"Stage: {stage}", file=sys.stderr)
        place, called = (folder, name) if stage == "blueberry" else (folder / stage, stage)
        # A backbone that has learnt nothing yet is not worth freezing.
        runs.run(model, data, place, replace(schedule, frozen=FROZEN_SHARE if pretrained else 0), name=called)
        model, pretrained = Model.load(place), True
    return folder / "model.onnx"


def _with_three_classes(data: Path, copy: Path) -> Path:
    """A description of the same set that deals its classes, whatever they are, among the network's three outputs."""
    description = data / "data.yaml" if data.is_dir() else data
    try:
        settings = yaml.safe_load(description.read_bytes())
        names = settings["names"]
        numbers = map(int, names) if isinstance(names, dict) else range(len(names))
        settings["names"] = {number: STAGES[number % len(STAGES)] for number in numbers}
    except (OSError, yaml.YAMLError, KeyError, TypeError, ValueError) as error:
        raise DataError(f"{data} is neither Bluecast weights nor a data set with `names`: {error}") from error
    settings["path"] = str(root_of(description, settings.get("path")).resolve())
    copy.write_text(yaml.safe_dump(settings), encoding="utf-8")
    return copy

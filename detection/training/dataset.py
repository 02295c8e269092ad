"""Labelled pictures in YOLO layout."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from detection.berries import STAGES, Berries
from detection.media.photos import PHOTO_SUFFIXES, Photo, PhotoError, open_photo
from detection.training.errors import DataError

STAGE_OF_NAME = {
    **dict.fromkeys(("immature", "unripe", "green"), 0),
    **dict.fromkeys(("semiripe", "semimature", "halfripe", "pink"), 1),
    **dict.fromkeys(("ripe", "mature", "blue"), 2),
}


@dataclass(frozen=True)
class Labelled:
    path: Path
    berries: Berries  # in the upright picture's pixels

    def photo(self) -> Photo:
        return open_photo(self.path)


def read_split(data: Path, split: str) -> list[Labelled]:
    """`data` is a data.yaml or its folder. A split that the file does not name is empty."""
    description = data / "data.yaml" if data.is_dir() else data
    try:
        settings = yaml.safe_load(description.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise DataError(f"{description} cannot be read: {error}") from error
    if not isinstance(settings, dict) or not isinstance(settings.get("names"), list | dict):
        raise DataError(f"{description} needs `names`, such as [{', '.join(STAGES)}]")
    stages = _stages(settings["names"], description)
    places = settings.get(split) or []
    root = description.parent / str(settings.get("path") or "")
    return [
        _labelled(path, stages)
        for place in (places if isinstance(places, list) else [places])
        for path in _pictures(root, str(place))
    ]


def _stages(names: list[str] | dict[int, str], description: Path) -> dict[int, int]:
    """Class number to stage, by name: labelling tools sort classes alphabetically, which puts ripe before semi-ripe."""
    stages = {}
    for number, name in names.items() if isinstance(names, dict) else enumerate(names):
        key = re.sub(r"[^a-z]|blueberry|berry", "", str(name).lower())
        if key not in STAGE_OF_NAME:
            raise DataError(f"{description}: class {name!r} is not a stage; name each class one of {', '.join(STAGES)}")
        stages[int(number)] = STAGE_OF_NAME[key]
    return stages


def _pictures(root: Path, place: str) -> list[Path]:
    path = root / place
    if not path.exists():
        path = root / place.removeprefix("../")  # Roboflow's exports start one folder too high
    if path.is_file():
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        return [path.parent / line.strip() for line in lines if line.strip()]
    if not path.is_dir():
        raise DataError(f"{root / place} does not exist")
    return sorted(p for p in path.rglob("*") if p.suffix.lower() in PHOTO_SUFFIXES and not p.name.startswith("."))


def _label_file(picture: Path) -> Path:
    """Beside the picture, or in the `labels` twin of its nearest `images` folder."""
    beside = picture.with_suffix(".txt")
    images = next((folder for folder in picture.parents if folder.name == "images"), None)
    if images is None or beside.exists():
        return beside
    return images.with_name("labels") / beside.relative_to(images)


def _labelled(picture: Path, stages: dict[int, int]) -> Labelled:
    try:
        photo = open_photo(picture)
    except PhotoError as error:
        raise DataError(f"{picture}: {error}") from error
    file = _label_file(picture)
    lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines() if file.exists() else []
    boxes, found = [], []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            label, *shape = map(float, line.split())
            found.append({float(k): stage for k, stage in stages.items()}[label])
            boxes.append(_box(shape))
        except (ValueError, KeyError):
            raise DataError(
                f"{file}, line {number}: expected a class from `names`, then x, y, width and height"
                f" (or an outline) as shares of the picture; found {line[:60]!r}"
            ) from None
    berries = Berries.of(boxes, found).moved((photo.width, photo.height))
    return Labelled(picture, berries[(berries.boxes[:, 2:] > berries.boxes[:, :2]).all(1)])


def _box(shape: list[float]) -> list[float]:
    if len(shape) < 4 or not all(-0.1 <= value <= 1.1 for value in shape):
        raise ValueError
    points = np.reshape(shape, (-1, 2))
    if len(points) == 2:
        points = np.array([points[0] - points[1] / 2, points[0] + points[1] / 2])
    return [*points.min(0).clip(0, 1), *points.max(0).clip(0, 1)]

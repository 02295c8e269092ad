"""Labelled pictures in YOLO layout."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from detection.berries import STAGES, Berries
from detection.media.card import files_in
from detection.media.photos import PHOTO_SUFFIXES, Photo, PhotoError, open_photo
from detection.training.errors import DataError

STAGE_OF_NAME = {
    **dict.fromkeys(("immature", "unripe", "green"), 0),
    **dict.fromkeys(("semiripe", "semimature", "halfripe", "pink"), 1),
    **dict.fromkeys(("ripe", "mature", "blue"), 2),
}
PICTURE_SUFFIXES = PHOTO_SUFFIXES | {".avif", ".bmp", ".dng"}  # which YOLO reads too: refused by name, not left out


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
    root = root_of(description, settings.get("path"))
    pictures = [
        path
        for place in (places if isinstance(places, list) else [places])
        for path in _pictures(root, _portable(place))
    ]
    labelled = [_labelled(path, stages) for path in pictures]
    if pictures and not any(_label_file(path).exists() for path in pictures):
        raise DataError(
            f"No `{split}` picture has a label file, such as {_label_file(pictures[0])}."
            " If none of them shows a berry, make that an empty file."
        )
    return labelled


def root_of(description: Path, path: object) -> Path:
    """Where a set's splits lie. Its `path` is often where they lay on the machine that made it."""
    root = description.parent / _portable(path or "")
    return root if root.is_dir() else description.parent


def _portable(path: object) -> str:
    return str(path).replace("\\", "/")


def _stages(names: list[str] | dict[int, str], description: Path) -> dict[int, int]:
    """Class number to stage, by name: labelling tools sort classes alphabetically, which puts ripe before semi-ripe."""
    stages = {}
    for number, name in names.items() if isinstance(names, dict) else enumerate(names):
        key = re.sub(r"[^a-z]|(blue)?berr(y|ies)", "", str(name).lower())
        if key not in STAGE_OF_NAME:
            raise DataError(f"{description}: class {name!r} is not a stage; name each class one of {', '.join(STAGES)}")
        if not str(number).isdecimal():
            raise DataError(f"{description}: `names` needs a class number before {name!r}; found {number!r}")
        stages[int(number)] = STAGE_OF_NAME[key]
    return stages


def _pictures(root: Path, place: str) -> list[Path]:
    path = root / place
    if not path.exists():
        path = root / place.removeprefix("../")  # Roboflow's exports start one folder too high
    if path.is_file():
        try:
            lines = path.read_text(encoding="utf-8-sig").splitlines()
        except UnicodeDecodeError:
            raise DataError(f"{path} is not UTF-8 text. Save the list of pictures as UTF-8.") from None
        return [path.parent / _portable(line.strip()) for line in lines if line.strip()]
    if not path.is_dir():
        raise DataError(f"{root / place} does not exist")
    return sorted(file for file in files_in(path) if file.suffix.lower() in PICTURE_SUFFIXES)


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

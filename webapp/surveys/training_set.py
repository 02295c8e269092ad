"""Reviewed photos as a set to train on, in YOLO or COCO layout."""

import hashlib
import io
import json
import logging
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from django.db.models import QuerySet

from detection.berries import STAGES, Berries
from detection.media.errors import MediaError
from detection.media.upright import upright_jpeg
from webapp.farms.models import Farm
from webapp.surveys.decoders import isolated
from webapp.surveys.models import Photo
from webapp.surveys.reviews import berries_of

logger = logging.getLogger(__name__)

TRAIN, VAL = "train", "val"
VAL_SHARE = 0.2
MAX_SIDE_PX = 4096  # keeps an ordinary phone's pixels; training shrinks berries to about 22 px anyway

NamedFile = tuple[str, bytes]


def reviewed_photos(farm: Farm) -> QuerySet[Photo]:
    return farm.photos.filter(reviewed_at__isnull=False, excluded=False)


def splits(farm: Farm) -> dict[int, str]:
    """By photo id. One row's photos of one day show the same bushes in the same light, so they stay on one side.

    The side depends on the row and day alone, so a later export holds out what an earlier one did. Only while chance
    leaves a side empty is the nearest row-day lent to it.
    """
    photos = reviewed_photos(farm).order_by("pk").values_list("pk", "block", "row", "day")
    lots = {pk: _lot(f"{block} {row} {day}") for pk, block, row, day in photos}
    drawn = sorted(set(lots.values()))
    limit = min(max(VAL_SHARE, drawn[0]), drawn[-2]) if len(drawn) > 1 else -1
    return {pk: VAL if lot <= limit else TRAIN for pk, lot in lots.items()}


def _lot(row_day: str) -> float:
    return int.from_bytes(hashlib.blake2b(row_day.encode(), digest_size=6).digest()) / 2**48


class Example(NamedTuple):
    split: str
    name: str
    jpeg: bytes
    width: int
    height: int
    berries: Berries  # in the JPEG's pixels


def _examples(farm: Farm) -> Iterator[Example]:
    """One photo in memory at a time."""
    for pk, split in splits(farm).items():
        photo = reviewed_photos(farm).filter(pk=pk).first()
        if photo is None:  # removed during a long download
            continue
        try:
            with photo.original.open("rb") as original:
                image = isolated(upright_jpeg, original, MAX_SIDE_PX)
        except (FileNotFoundError, MediaError) as error:  # one lost file must not cost the whole set
            logger.warning("Photo %s is left out of the set: %s", pk, error)
            continue
        marked = berries_of(photo)
        berries = Berries.of([berry["box"] for berry in marked], [STAGES.index(berry["stage"]) for berry in marked])
        berries = berries[(berries.boxes[:, 2:] > berries.boxes[:, :2]).all(axis=1)]
        scaled = berries.moved((image.width / photo.width, image.height / photo.height))
        yield Example(split, photo.sha256[:16], *image, scaled)


def yolo_files(farm: Farm) -> Iterator[NamedFile]:
    sides = set()
    for example in _examples(farm):
        sides.add(example.split)
        shares = example.berries.moved((1 / example.width, 1 / example.height))
        lines = (
            f"{stage} {(left + right) / 2:.6f} {(top + bottom) / 2:.6f} {right - left:.6f} {bottom - top:.6f}\n"
            for (left, top, right, bottom), stage in zip(shares.boxes.tolist(), shares.stages.tolist(), strict=True)
        )
        yield f"images/{example.split}/{example.name}.jpg", example.jpeg
        yield f"labels/{example.split}/{example.name}.txt", "".join(lines).encode()
    folders = "".join(f"{split}: images/{split}\n" for split in sorted(sides))
    yield "data.yaml", f"{folders}names: [{', '.join(STAGES)}]\n".encode()


def coco_files(farm: Farm) -> Iterator[NamedFile]:
    categories = [{"id": number, "name": stage, "supercategory": "blueberry"} for number, stage in enumerate(STAGES, 1)]
    sides: dict[str, dict[str, Any]] = {
        split: {"info": {}, "licenses": [], "categories": categories, "images": [], "annotations": []}
        for split in (TRAIN, VAL)
    }
    for number, example in enumerate(_examples(farm), 1):
        file_name = f"{example.name}.jpg"
        images, annotations = sides[example.split]["images"], sides[example.split]["annotations"]
        images.append({"id": number, "file_name": file_name, "width": example.width, "height": example.height})
        for (left, top, right, bottom), stage in zip(
            example.berries.boxes.tolist(), example.berries.stages.tolist(), strict=True
        ):
            box = [round(side, 1) for side in (left, top, right - left, bottom - top)]
            identity = {"id": len(annotations) + 1, "image_id": number, "category_id": stage + 1}
            annotations.append(identity | {"bbox": box, "area": round(box[2] * box[3], 1), "iscrowd": 0})
        yield f"{example.split}/{file_name}", example.jpeg
    for split, side in sides.items():
        yield f"annotations/instances_{split}.json", json.dumps(side).encode()


LAYOUTS = {"yolo": yolo_files, "coco": coco_files}


class _Pipe(io.RawIOBase):
    """Not seekable, so zipfile writes each file's sizes after it and never goes back."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, piece: Any) -> int:
        self.pieces.append(bytes(piece))
        return len(piece)

    def drain(self) -> bytes:
        written, self.pieces = b"".join(self.pieces), []
        return written


def zipped(files: Iterable[NamedFile]) -> Iterator[bytes]:
    pipe = _Pipe()
    # Deflated, though JPEG hardly shrinks: some readers cannot find the end of a streamed file that is merely stored.
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files:
            archive.writestr(name, content)
            yield pipe.drain()
    yield pipe.drain()

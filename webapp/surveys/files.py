"""Stored files, which go only once the records that named them are gone for good."""

import logging
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path, PureWindowsPath
from typing import Any

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction
from django.db.models import Q

from webapp.farms.models import Block, Farm
from webapp.surveys.models import Observation, Photo

logger = logging.getLogger(__name__)
PHOTO_FILES = ("original", "preview", "thumbnail")


def shown_name(name: str) -> str:
    """The name that a file came with, without its folders. It is only ever shown, never used in storage."""
    return "".join(filter(str.isprintable, PureWindowsPath(name).name))[-255:]


def discard(names: Iterable[str]) -> None:
    for name in filter(None, names):
        try:
            default_storage.delete(name)
        except Exception:  # each storage has its own errors, and none should undo what the person did
            logger.exception("Could not delete %s", name)


def discard_on_commit(names: Iterable[str]) -> None:
    listed = list(names)
    transaction.on_commit(lambda: discard(listed))


def names_in(folder: str) -> list[str]:
    """Every stored file under the folder, including any that a crash left without a record."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return []
    inner = (name for each in folders for name in names_in(f"{folder}/{each}"))
    return [*(f"{folder}/{name}" for name in files), *inner]


@contextmanager
def local_copy(name: str) -> Iterator[Path]:
    """A stored file as a path on this machine, downloaded first where storage is remote."""
    if isinstance(default_storage, FileSystemStorage):
        path = Path(default_storage.path(name))
        path.stat()  # a missing file or an unreachable disk is storage's fault, not the decoder's
        yield path
        return
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        path = Path(folder, Path(name).name)
        with default_storage.open(name) as source, path.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        yield path


def _upload_files(where: Q) -> Iterator[str]:
    yield from chain.from_iterable(Photo.objects.filter(where).values_list(*PHOTO_FILES))


def discard_block_files(instance: Block, **_signal: Any) -> None:
    pictures = Observation.objects.filter(block=instance).exclude(picture="").values_list("picture", flat=True)
    discard_on_commit(chain(_upload_files(Q(block=instance)), pictures))


def discard_farm_files(instance: Farm, **_signal: Any) -> None:
    models = instance.detector_models.values_list("onnx", flat=True)
    discard_on_commit(chain(_upload_files(Q(farm=instance, block=None)), models))

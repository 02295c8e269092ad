"""A farm's own detector models: taking one in, trying it, and removing it."""

import io
import json
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F, Q
from django.utils.translation import gettext as _

from detection.inference.manifest import Manifest, ModelError, load_manifest, read_model
from detection.inference.trial import try_model
from webapp.accounts.models import User
from webapp.farms.layout import lock_farm
from webapp.farms.models import Farm
from webapp.surveys.files import discard_on_commit
from webapp.surveys.models import REFUSAL_LENGTH, Changeover, DetectorModel
from webapp.tasks import start_chore

TRY_NEXT, TRY_EVERY = "webapp.surveys.detectors.try_next", timedelta(seconds=30)
Trial = DetectorModel.Trial


@contextmanager
def _side_by_side(onnx: IO[bytes], manifest: IO[bytes]) -> Iterator[Path]:
    """In a folder with nothing else in it, under names that nobody else chose."""
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        path = Path(folder, "model.onnx")
        for source, target in ((onnx, path), (manifest, path.with_suffix(".json"))):
            with target.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        yield path


def accept_model(*, farm: Farm, onnx: IO[bytes], manifest: IO[bytes], uploaded_by: User) -> DetectorModel:
    """Stores a model whose manifest describes it. Nothing here parses the graph: a worker tries it first."""
    with _side_by_side(onnx, manifest) as path:
        try:
            card = load_manifest(path)
            read_model(path, card)
        except ModelError as error:
            raise ValidationError(_("This model cannot be used. %(cause)s") % {"cause": error}) from error
    _check_words(card)
    stored = default_storage.save(f"farms/{farm.pk}/models/{uuid.uuid4().hex}.onnx", File(onnx))
    with transaction.atomic():
        lock_farm(farm.pk)
        for refused in farm.detector_models.filter(sha256=card.sha256, trial=Trial.REFUSED):
            remove_model(refused)
        if twin := farm.detector_models.filter(sha256=card.sha256).first():
            discard_on_commit([stored])
        else:
            transaction.on_commit(lambda: start_chore(TRY_NEXT))
            return farm.detector_models.create(
                name=card.name, sha256=card.sha256, onnx=stored, manifest=asdict(card), uploaded_by=uploaded_by
            )
    raise ValidationError(_("This model is already here, as “%(name)s”.") % {"name": twin.name})


def _check_words(card: Manifest) -> None:
    """JSON can spell characters that neither a page nor PostgreSQL can hold."""
    words = " ".join([card.network, card.licence, card.description, *card.figures])
    if not "".join(words.split()).isprintable():
        raise ValidationError(_("The manifest holds characters that are not text."))


def try_next() -> bool:
    """A chore, so that a model which crashes or fills the memory never touches the site's process."""
    waiting = DetectorModel.objects.filter(trial=Trial.WAITING)
    model = waiting.order_by("pk").first()
    if model is None:
        return False
    verdict: dict[str, str] = {"trial": Trial.PASSED}
    try:
        with (
            model.onnx.open("rb") as onnx,
            _side_by_side(onnx, io.BytesIO(json.dumps(model.manifest).encode())) as path,
        ):
            try_model(path)
    except ModelError as error:
        verdict = {"trial": Trial.REFUSED, "refusal": "".join(filter(str.isprintable, str(error)))[:REFUSAL_LENGTH]}
    except FileNotFoundError:
        verdict = {"trial": Trial.REFUSED, "refusal": "The file is no longer in the site's storage."}
    waiting.filter(pk=model.pk).update(**verdict)
    return True


@transaction.atomic
def activate(farm: Farm, model: DetectorModel | None) -> None:
    """For new uploads only; None is the starter model. People go through `changeover`, which ends here."""
    lock_farm(farm.pk)
    farm.detector_models.update(active=False)
    if model:
        farm.detector_models.filter(pk=model.pk).update(active=True)


@transaction.atomic
def remove_model(model: DetectorModel) -> None:
    lock_farm(model.farm_id)
    chosen = DetectorModel.objects.filter(pk=model.pk, active=True), Changeover.objects.filter(model=model)
    shown = model.analyses.filter(Q(photo__analysis=F("pk")) | Q(video__analysis=F("pk")))
    if any(found.exists() for found in (*chosen, shown)):
        raise ValidationError(_("“%(name)s” stays, because counts still come from it.") % {"name": model.name})
    model.analyses.only("pk").delete()
    discard_on_commit([str(model.onnx)])
    model.delete()

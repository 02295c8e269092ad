"""The picture behind a device's observation. It is kept as evidence and never counted again."""

import hashlib
import shutil
from tempfile import TemporaryFile
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from detection.media.previews import summarise
from webapp.devices.models import Device
from webapp.farms.entries import Outcome
from webapp.surveys.decoders import isolated
from webapp.surveys.models import Observation, Source


def observations_of(device: Device) -> QuerySet[Observation]:
    return device.farm.observations.filter(source=Source.DEVICE, camera=device.name).defer("berries")


def attach_picture(observation: Observation, stream: Any) -> Outcome:
    """Raises MediaError for what is not a photo."""
    with TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as file:
        shutil.copyfileobj(stream, file)
        file.seek(0)
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        if not observation.picture:
            suffix = isolated(summarise, file, False).format.lower()
            file.seek(0)
            name = f"farms/{observation.farm_id}/pictures/{observation.pk}-{sha256}.{suffix}"
            name = default_storage.save(name, File(file))
            if Observation.objects.filter(pk=observation.pk, picture="").update(picture=name):
                return Outcome.STORED
            # A retry got there first. It may have the very same name, and must then stay.
            observation.refresh_from_db(fields=["picture"])
            if observation.picture.name != name:
                default_storage.delete(name)
    return Outcome.DUPLICATE if sha256 in str(observation.picture) else Outcome.CONFLICT

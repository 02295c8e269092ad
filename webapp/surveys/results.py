"""Saving what a worker found."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from detection.berries import Berries
from detection.inference.manifest import Manifest
from webapp.farms.layout import lock_farm
from webapp.surveys import jobs
from webapp.surveys.counting import changing
from webapp.surveys.models import SET_UP_LENGTH, Analysis, Upload


def model_label(manifest: Manifest) -> str:
    """Retrained weights under an old name see another share of the crop, so the checksum is part of the name."""
    return f"{manifest.name[: SET_UP_LENGTH - 9]} {manifest.sha256[:8]}"


def finish_job(job: Analysis, manifest: Manifest, **result: Any) -> bool:
    """Inside a transaction. False when the upload was removed, queued afresh or taken by another worker."""
    lock_farm(job.farm_id)
    done = {"state": Analysis.State.DONE, "claim": None, "failure": "", "progress": 1, "finished_at": timezone.now()}
    return bool(jobs.held(job).update(model=model_label(manifest), model_sha256=manifest.sha256, **done, **result))


def takes_over(job: Analysis, upload: Upload) -> bool:
    """Whether a finished job's result is the one to show and count."""
    uncounted = not upload.analysis or upload.analysis.immature is None
    return uncounted or upload.analysis_id == job.pk or job.detector == jobs.active_detector(job.farm)


@transaction.atomic
def save_photo_result(job: Analysis, *, berries: Berries, manifest: Manifest, flag: str) -> bool:
    """False when the claim no longer stands."""
    certainty = float(berries.scores.mean()) if len(berries) else None
    saved = finish_job(job, manifest, berries=berries.to_json(), certainty=certainty, **berries.counts())
    # Another model's re-analysis waits for the changeover, which shows all of them at once.
    if saved and job.photo and (not job.background or job.photo.analysis_id == job.pk):
        with changing([job.photo]) as (photo,):
            if takes_over(job, photo):
                photo.analysis, photo.flag = Analysis.objects.defer("berries").get(pk=job.pk), flag
                photo.certainty, photo.model_sha256 = certainty or 0, manifest.sha256
    return saved

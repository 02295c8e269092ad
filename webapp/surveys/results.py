"""Saving what a worker found."""

from django.db import transaction
from django.utils import timezone

from detection.berries import Berries
from detection.inference.manifest import Manifest
from webapp.farms.layout import lock_farm
from webapp.surveys import jobs
from webapp.surveys.counting import changing
from webapp.surveys.models import SET_UP_LENGTH, Analysis


def model_label(manifest: Manifest) -> str:
    """Retrained weights under an old name see another share of the crop, so the checksum is part of the name."""
    return f"{manifest.name[: SET_UP_LENGTH - 9]} {manifest.sha256[:8]}"


@transaction.atomic
def save_photo_result(job: Analysis, *, berries: Berries, manifest: Manifest, flag: str) -> bool:
    """False when the claim no longer stands: the photo was removed, queued afresh or taken by another worker."""
    lock_farm(job.farm_id)
    saved = jobs.held(job).update(
        state=Analysis.State.DONE,
        claim=None,
        failure="",
        progress=1,
        finished_at=timezone.now(),
        model=model_label(manifest),
        model_sha256=manifest.sha256,
        berries=berries.to_json(),
        certainty=float(berries.scores.mean()) if len(berries) else None,
        **berries.counts(),
    )
    if saved and job.photo:
        with changing([job.photo]) as (photo,):
            uncounted = not photo.analysis or photo.analysis.immature is None
            if uncounted or photo.analysis_id == job.pk or job.detector == jobs.active_detector(job.farm):
                photo.analysis, photo.flag = Analysis.objects.defer("berries").get(pk=job.pk), flag
    return bool(saved)

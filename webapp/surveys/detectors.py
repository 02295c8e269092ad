"""Which model a farm counts with."""

from django.db import transaction

from detection.inference.manifest import STARTER, load_manifest
from webapp.farms.layout import lock_farm
from webapp.farms.models import Farm
from webapp.surveys import jobs
from webapp.surveys.models import Analysis, DetectorModel


@transaction.atomic
def activate(farm: Farm, model: DetectorModel | None) -> None:
    """None goes back to the starter model. Photos that are counted already keep their counts."""
    lock_farm(farm.pk)
    farm.detector_models.update(active=False)
    if model:
        farm.detector_models.filter(pk=model.pk).update(active=True)


def reanalyse(farm: Farm) -> int:
    """Queues, behind new surveys, each photo whose counts came from other weights. Corrections stay."""
    model = jobs.active_detector(farm)
    weights = model.sha256 if model else load_manifest(STARTER).sha256
    queued = farm.analyses.filter(detector=model, state__in=[Analysis.State.WAITING, Analysis.State.RUNNING])
    photos = farm.photos.exclude(analysis__model_sha256=weights).exclude(analyses__in=queued)
    return len([jobs.enqueue(photo, background=True) for photo in photos.only("farm")])

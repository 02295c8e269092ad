"""Saving what a worker found in a video, and having it looked at again by another model."""

from typing import Any

from django.db import transaction

from detection.inference.manifest import Manifest
from detection.inference.recording import Recording
from webapp.farms.layout import lock_farm
from webapp.farms.models import Farm
from webapp.surveys import jobs
from webapp.surveys.files import discard_on_commit, names_in
from webapp.surveys.models import Analysis, VideoPicture
from webapp.surveys.results import finish_job, takes_over
from webapp.surveys.videos.stored import pictures_folder
from webapp.surveys.videos.stretches import changing


def save_video_result(
    job: Analysis, *, recording: Recording, pictures: list[VideoPicture], strip: dict[str, Any], manifest: Manifest
) -> bool:
    """False when the claim no longer stands. The pictures' files are in storage already."""
    assert job.video, "the video lane holds only videos"
    of_earlier_tries = set(names_in(pictures_folder(job))) - {str(picture.file) for picture in pictures}
    with transaction.atomic():
        details = {"recording": recording.to_json(), "strip": strip}
        if not finish_job(job, manifest, details=details, **recording.counts()):
            return False
        discard_on_commit(of_earlier_tries)
        job.pictures.all().delete()
        VideoPicture.objects.bulk_create(pictures)
        job.video.files.update(damaged=False)
        with changing(job.video) as video:
            video.duration_s = recording.seconds
            if takes_over(job, video):
                video.analysis = Analysis.objects.get(pk=job.pk)
    return True


@transaction.atomic
def recount_videos(farm: Farm, weights: str) -> None:
    """After a change to the model with this checksum. Each video keeps its counts until it has new ones."""
    lock_farm(farm.pk)
    model = jobs.active_detector(farm)
    pending = farm.analyses.filter(lane=Analysis.Lane.VIDEO, state=Analysis.State.WAITING, immature=None)
    pending.filter(background=True).exclude(detector=model).only("pk").delete()
    for video in farm.videos.exclude(analysis=None):
        earlier = video.analyses.filter(detector=model, state=Analysis.State.DONE, model_sha256=weights)
        if video.analysis_id in earlier.values_list("pk", flat=True):
            continue
        if result := earlier.first():
            with changing(video) as fresh:
                fresh.analysis = result
        else:
            jobs.enqueue(video, background=video.observations.exists())

"""The queue of analyses. The database owns a job's state; a Celery message only wakes a worker."""

import logging
import uuid
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from webapp.farms.layout import lock_farm
from webapp.farms.models import Farm
from webapp.surveys.models import Analysis, DetectorModel, Photo, Video
from webapp.tasks import wake

logger = logging.getLogger(__name__)
State, Lane = Analysis.State, Analysis.Lane

LEASE = timedelta(seconds=30)
MAX_ATTEMPTS = 3
RETRY_PAUSE = timedelta(seconds=5)
MAX_WAKE_UPS = 8  # for one lane in one sweep; each woken worker goes on until the lane is empty


class Progress(NamedTuple):
    waiting: int
    running: int
    failed: int
    videos: int  # of those waiting or running

    @property
    def busy(self) -> int:
        return self.waiting + self.running

    @property
    def photos(self) -> int:
        return self.busy - self.videos


def progress(farm: Farm) -> Progress:
    """A failure counts only while the upload has no other result to show. Re-analyses have a bar of their own."""
    shown = Q(photo__analysis=F("pk")) | Q(video__analysis=F("pk"))
    unfinished = farm.analyses.filter(state__in=[State.WAITING, State.RUNNING, State.FAILED]).exclude(background=True)
    counts = unfinished.aggregate(
        waiting=Count("pk", filter=Q(state=State.WAITING)),
        running=Count("pk", filter=Q(state=State.RUNNING)),
        failed=Count("pk", filter=Q(state=State.FAILED) & shown),
        videos=Count("pk", filter=Q(lane=Lane.VIDEO) & ~Q(state=State.FAILED)),
    )
    return Progress(**counts)


def active_detector(farm: Farm) -> DetectorModel | None:
    """None stands for the starter model."""
    return farm.detector_models.filter(active=True).first()


def afresh(*, background: bool) -> dict[str, Any]:
    """The fields of a job that starts over. A result that it holds stays until there is a new one."""
    now = timezone.now()
    start = {"state": State.WAITING, "attempts": 0, "claim": None, "failure": "", "progress": 0}
    return start | {"background": background, "due_at": now, "queued_at": now}


@transaction.atomic
def enqueue(upload: Photo | Video, *, background: bool = False) -> Analysis:
    """Queues the upload for the farm's active model, starting over if that model has looked at it before."""
    lock_farm(upload.farm_id)
    lane = Lane.PHOTO if isinstance(upload, Photo) else Lane.VIDEO
    job, _created = upload.analyses.update_or_create(
        farm=upload.farm,
        detector=active_detector(upload.farm),
        defaults=afresh(background=background) | {"lane": lane},
    )
    uncounted = type(upload).objects.filter(pk=upload.pk).exclude(analysis__immature__isnull=False)
    if uncounted.update(analysis=job):
        upload.analysis = job
    transaction.on_commit(lambda: wake(lane))
    return job


def due(lane: str, by: datetime | None = None) -> QuerySet[Analysis]:
    return Analysis.objects.filter(state=State.WAITING, lane=lane, due_at__lte=by or timezone.now())


def _next_in_turn(lane: str) -> int | None:
    """The oldest job of the farm that was served longest ago; re-analyses only when no survey is waiting."""
    served = Analysis.objects.filter(farm=OuterRef("pk"), lane=lane, started_at__isnull=False).order_by("-started_at")
    for background in (False, True):
        # `in`, because SQLite uses no index for a bare boolean column.
        jobs = due(lane).filter(background__in=[background])
        farms = Farm.objects.filter(Exists(jobs.filter(farm=OuterRef("pk"))))
        turn = Subquery(served.values("started_at")[:1]).asc(nulls_first=True)
        if farm_id := farms.order_by(turn, "pk").values_list("pk", flat=True).first():
            return jobs.filter(farm=farm_id).order_by("pk").values_list("pk", flat=True).first() or _next_in_turn(lane)
    return None


def claim(lane: str) -> Analysis | None:
    """Takes the next job with one conditional UPDATE, which only one of several workers can win."""
    while job_id := _next_in_turn(lane):
        now, token = timezone.now(), uuid.uuid4()
        taken = {"state": State.RUNNING, "claim": token, "due_at": now + LEASE, "started_at": now}
        if due(lane).filter(pk=job_id).update(attempts=F("attempts") + 1, **taken):
            mine = Analysis.objects.filter(pk=job_id, claim=token)
            if job := mine.select_related("farm", "photo", "video", "detector").first():
                return job
    return None


def held(job: Analysis) -> QuerySet[Analysis]:
    """The job, for as long as nobody else has claimed it. A lapsed lease alone does not waste finished work."""
    return Analysis.objects.filter(pk=job.pk, claim=job.claim, claim__isnull=False)


def renew(job: Analysis, progress: float = 0) -> bool:
    lease = {"state": State.RUNNING, "failure": "", "due_at": timezone.now() + LEASE}
    return bool(held(job).update(progress=progress, **lease))


def hand_back(job: Analysis, pause: timedelta = RETRY_PAUSE) -> None:
    """After an outage or a shutdown, which are no fault of the file and so no attempt."""
    waiting = {"state": State.WAITING, "claim": None, "failure": "", "due_at": timezone.now() + pause}
    held(job).update(attempts=F("attempts") - 1, **waiting)


def fail(job: Analysis, code: str, *, final: bool = False) -> None:
    """Ends this attempt. `final` is for a fault in the file itself, which another try cannot mend."""
    if final or job.attempts >= MAX_ATTEMPTS:
        held(job).update(state=State.FAILED, claim=None, failure=code, finished_at=timezone.now())
    else:
        held(job).update(state=State.WAITING, claim=None, due_at=timezone.now() + RETRY_PAUSE)


def sweep(*, free_expired: bool = True) -> None:
    """Frees the jobs of dead workers, and repeats the wake-up calls that a broker may have lost."""
    now = timezone.now()
    expired = Analysis.objects.filter(state=State.RUNNING, due_at__lt=now)
    if free_expired and expired.exists():  # a read, so that an idle sweep never waits for SQLite's one writer
        logger.warning("These analyses have lost their worker: %s", list(expired.values_list("pk", flat=True)))
        expired.filter(attempts__gte=MAX_ATTEMPTS).update(state=State.FAILED, failure="crashed", finished_at=now)
        expired.filter(attempts__lt=MAX_ATTEMPTS).update(state=State.WAITING)
    for lane in Lane:
        for _job in due(lane).values("pk")[:MAX_WAKE_UPS]:
            wake(lane)

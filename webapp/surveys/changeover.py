"""Changing a farm's model without it showing as a change in the crop.

Two models see different shares of the fruit, so counts from both must never meet on one chart. The new model first
re-analyses every photo in the background, while the old one goes on counting. Then the whole farm switches at once.
"""

from datetime import timedelta
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from detection.berries import STAGES
from detection.inference.manifest import STARTER, Manifest, load_manifest
from webapp.farms.layout import lock_farm
from webapp.farms.models import Farm
from webapp.farms.tallies import Tally, tally
from webapp.surveys import jobs
from webapp.surveys.detectors import activate
from webapp.surveys.models import Analysis, BlockDay, Changeover, DetectorModel, Photo, Source
from webapp.surveys.results import model_label
from webapp.surveys.totals import recompute
from webapp.surveys.videos.results import recount_videos
from webapp.tasks import start_chore, wake

State = Analysis.State

ADVANCE, ADVANCE_EVERY = "webapp.surveys.changeover.advance_all", timedelta(seconds=5)
QUEUED_AT_ONCE = 200  # more than a worker counts between two turns, and few enough to withdraw at once
MIN_BERRIES_TO_COMPARE = 100
UNFINISHED = Q(state__in=[State.WAITING, State.RUNNING])


class Headway(NamedTuple):
    done: int
    failed: int
    total: int

    @property
    def stuck(self) -> bool:
        """Only failures are left, and the owner must say what to do about them."""
        return self.failed > 0 and self.done + self.failed >= self.total


def weights_of(model: DetectorModel | None) -> str:
    return model.sha256 if model else load_manifest(STARTER).sha256


def _counted(farm: Farm) -> QuerySet[Photo]:
    return farm.photos.filter(analysis__immature__isnull=False)


def _looks(farm: Farm, model: DetectorModel | None) -> QuerySet[Analysis]:
    return farm.analyses.filter(detector=model, lane=Analysis.Lane.PHOTO)


def counted_otherwise(farm: Farm) -> Tally:
    """Photos whose counts are not the active model's, as after an update that brought a new starter model."""
    active, photos = weights_of(jobs.active_detector(farm)), farm.photos.order_by("model_sha256")
    # As two ranges of the index, since “not equal” would read every photo.
    return tally(photos.filter(model_sha256__gt="", model_sha256__lt=active), photos.filter(model_sha256__gt=active))


def videos_counted_otherwise(farm: Farm) -> int:
    """Leaves out those that are being counted again."""
    counted = farm.videos.filter(analysis__immature__isnull=False)
    under_way = farm.analyses.filter(UNFINISHED, video=OuterRef("pk"))
    active = weights_of(jobs.active_detector(farm))
    return counted.filter(~Exists(under_way)).exclude(analysis__model_sha256=active).count()


def headway(change: Changeover) -> Headway:
    looks = _looks(change.farm, change.model).filter(photo__analysis__immature__isnull=False)
    done, failed = (looks.filter(state=state).count() for state in (State.DONE, State.FAILED))
    return Headway(done, failed, _counted(change.farm).count())


@transaction.atomic
def begin(farm: Farm, model: DetectorModel | None) -> None:
    """None is the starter model. Earlier results are kept, so going back re-analyses only the photos added since."""
    lock_farm(farm.pk)
    if model and not farm.detector_models.filter(pk=model.pk, trial=DetectorModel.Trial.PASSED).exists():
        raise ValidationError(_("A model can be used once it has passed its check."))
    cancel(farm)
    Changeover.objects.create(farm=farm, model=model)
    _start_over(_looks(farm, model).filter(Q(state=State.FAILED) | _outdated(model)))
    transaction.on_commit(lambda: start_chore(ADVANCE))


def _outdated(model: DetectorModel | None) -> Q:
    """Results of an earlier starter."""
    return Q(state=State.DONE) & ~Q(model_sha256=weights_of(model))


def _start_over(looks: QuerySet[Analysis]) -> int:
    return looks.update(**jobs.afresh(background=True))


@transaction.atomic
def cancel(farm: Farm) -> None:
    lock_farm(farm.pk)
    Changeover.objects.filter(farm=farm).delete()
    unfinished = farm.analyses.filter(UNFINISHED, background=True, lane=Analysis.Lane.PHOTO)
    unfinished.exclude(photo__analysis=F("pk")).only("pk").delete()
    # A new starter works over the analyses that are shown. Those that it has not reached still hold their results.
    unfinished.filter(immature__isnull=False).update(state=State.DONE, claim=None, failure="", progress=1)


@transaction.atomic
def leave_failures(farm: Farm) -> None:
    """Photos that the new model cannot count keep their counts, and no longer hold up the switch."""
    Changeover.objects.filter(farm=farm).update(despite_failures=True)
    transaction.on_commit(lambda: start_chore(ADVANCE))


def advance_all() -> None:
    for farm in Farm.objects.filter(changeover__isnull=False):
        _advance(farm)


@transaction.atomic
def _advance(farm: Farm) -> None:
    lock_farm(farm.pk)
    change = Changeover.objects.filter(farm=farm).select_related("model").first()
    # Photos that the old model is still counting must be waited for too, or they would keep its counts.
    under_way = farm.analyses.filter(UNFINISHED, lane=Analysis.Lane.PHOTO).count()
    if change is None or under_way > QUEUED_AT_ONCE / 2:
        return
    looks = _looks(farm, change.model)
    unseen = _counted(farm).filter(~Exists(looks.filter(photo=OuterRef("pk")))).values_list("pk", flat=True)
    if batch := list(unseen[:QUEUED_AT_ONCE]):
        Analysis.objects.bulk_create(
            Analysis(farm=farm, photo_id=photo_id, detector=change.model, background=True) for photo_id in batch
        )
        transaction.on_commit(lambda: wake(Analysis.Lane.PHOTO))
    elif not under_way and _start_over(looks.filter(_outdated(change.model))):  # an update came in between
        transaction.on_commit(lambda: wake(Analysis.Lane.PHOTO))
    elif not under_way and (change.despite_failures or not headway(change).failed):
        _switch(farm, change.model)
        change.delete()


def _switch(farm: Farm, model: DetectorModel | None) -> None:
    """In a few statements, however many photos there are. Corrections and flags stay as they are."""
    done = _looks(farm, model).filter(state=State.DONE)

    def result(field: str, photo: str) -> Subquery:
        return Subquery(done.filter(photo=OuterRef(photo)).values(field))

    before = _berries_in_photos(farm)
    farm.photos.filter(pk__in=done.values("photo")).update(
        analysis=result("pk", "pk"),
        certainty=Coalesce(result("certainty", "pk"), 0.0),
        model_sha256=result("model_sha256", "pk"),
    )
    observations = farm.observations.filter(photo__in=done.values("photo"))
    observations.update(model=result("model", "photo"))
    observations.filter(photo__reviewed_at=None).update(**{stage: result(stage, "photo") for stage in STAGES})
    recompute(BlockDay.objects.filter(block__farm=farm, source=Source.PHOTO).values_list("block", "day"))

    old, after = jobs.active_detector(farm), _berries_in_photos(farm)
    if model and min(before, after) >= MIN_BERRIES_TO_COMPARE:
        farm.detector_models.filter(pk=model.pk).update(sight=(old.sight if old else 1) * after / before)
    activate(farm, model)
    recount_videos(farm, weights_of(model))


def _berries_in_photos(farm: Farm) -> int:
    counted = farm.observations.filter(photo__isnull=False, flag="")
    sums: dict[str, Any] = counted.aggregate(*(Sum(stage) for stage in STAGES))
    return sum(count or 0 for count in sums.values())


def sight_by_label(farm: Farm) -> dict[str, float]:
    """For the farm's models that find more or fewer berries than the starter, by the name on their observations."""
    return {model_label(Manifest(**model.manifest)): model.sight for model in farm.detector_models.exclude(sight=1)}

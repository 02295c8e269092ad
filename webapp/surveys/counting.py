"""From a photo, its analysis and its corrections to the one observation that stands for it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction

from detection.berries import STAGES
from webapp.farms.layout import lock_farm
from webapp.surveys.models import Observation, Photo, Review, Source
from webapp.surveys.observations import check_observation
from webapp.surveys.totals import recompute

EXCLUDED = "excluded"
SAME_AS_PHOTO = (
    *("farm", "block", "row", "captured_at", "time_known", "offset_known"),
    *("bushes", "metres", "camera", "latitude", "longitude"),
)


def latest_correction(photo: Photo) -> Review | None:
    return photo.reviews.filter(action=Review.Action.CORRECTED).first() if photo.reviewed_at else None


def count_stages(berries: list[dict[str, Any]]) -> dict[str, int]:
    found = Counter(berry["stage"] for berry in berries)
    return {stage: found[stage] for stage in STAGES}


@contextmanager
def changing(photos: Iterable[Photo]) -> Iterator[list[Photo]]:
    """Yields one farm's photos, fresh and locked; afterwards saves them, and their observations and totals follow.

    A worker may finish a photo while a person moves it, so nobody may save a copy that was loaded earlier.
    """
    given = list(photos)
    with transaction.atomic():
        if given:
            lock_farm(given[0].farm_id)
        stored = Photo.objects.select_related("farm", "block", "row", "analysis").defer("analysis__berries")
        fresh = list(stored.in_bulk([photo.pk for photo in given]).values())
        yield fresh
        block_days = []
        for photo in fresh:
            photo.save()
            old = Observation.objects.filter(photo=photo).first()
            new = _observation_of(photo)
            block_days += [(seen.block_id, seen.day) for seen in (old, new) if seen]
            if old and new:
                new.pk, new.created_at = old.pk, old.created_at
                new.save(force_update=True)
            elif new:
                # The same photo's line may have come in first from another site's export.
                twin = Observation.objects.filter(farm=photo.farm, external_id=new.external_id)
                block_days += twin.values_list("block", "day")
                twin.delete()
                new.save()
            elif old:
                old.delete()
        recompute(block_days)


def _observation_of(photo: Photo) -> Observation | None:
    analysis, correction = photo.analysis, latest_correction(photo)
    if not photo.block or not photo.captured_at:
        return None
    if correction:
        # It stays in one set-up with its neighbours, also after the farm has changed its model.
        counts, model = count_stages(correction.berries), (analysis and analysis.model) or correction.model
    elif analysis and analysis.immature is not None:  # also while the same model looks again
        counts, model = {stage: getattr(analysis, stage) for stage in STAGES}, analysis.model
    else:
        return None
    seen = Observation(
        photo=photo,
        external_id=f"photo-{photo.sha256[:32]}",
        source=Source.PHOTO,
        model=model,
        flag=EXCLUDED if photo.excluded else "" if photo.flag_dismissed else photo.flag,
        created_by_id=photo.uploaded_by_id,
        **counts,
        **{field: getattr(photo, field) for field in SAME_AS_PHOTO},
    )
    check_observation(seen)
    return seen

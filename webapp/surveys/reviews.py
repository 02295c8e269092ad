"""People's corrections, kept apart from what the detector found."""

from collections import defaultdict
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from detection.berries import STAGES
from webapp.accounts.models import User
from webapp.farms.models import Farm
from webapp.surveys.counting import changing, latest_correction
from webapp.surveys.merging import Berry, merge
from webapp.surveys.models import UNREVIEWED, Photo, Review

MAX_BERRIES_IN_REVIEW = 50_000


def berries_of(photo: Photo) -> list[Berry]:
    source = latest_correction(photo) or photo.analysis
    return list(source.berries) if source else []


def save_review(*, photo: Photo, berries: Any, author: User, seen: Any = None) -> Review:
    """`berries` is the whole corrected list, straight from the browser. Saving it unchanged confirms the photo.

    `seen` is the list that the person started from. What others have saved since then is kept.
    """
    corrected = _all_checked(berries, photo)
    started_from = None if seen is None else _all_checked(seen, photo)
    with changing([photo]) as (fresh,):
        earlier = latest_correction(fresh) or fresh.analysis
        current = [_checked(berry, fresh) for berry in berries_of(fresh)]
        merged = False
        if started_from is not None and fresh.reviewed_at and current not in (started_from, corrected):
            corrected, merged = merge(seen=started_from, mine=corrected, theirs=current), True
        review = Review.objects.create(
            photo=fresh,
            berries=corrected,
            author=author,
            model=earlier.model if earlier else "",
            merged=merged,
            **_differences(current if fresh.reviewed_at or started_from is None else started_from, corrected),
        )
        fresh.reviewed_at = photo.reviewed_at = timezone.now()
    return review


def _all_checked(berries: Any, photo: Photo) -> list[Berry]:
    if not isinstance(berries, list) or len(berries) > MAX_BERRIES_IN_REVIEW:
        raise ValidationError(_("A review is a list of at most %(limit)d berries.") % {"limit": MAX_BERRIES_IN_REVIEW})
    return [_checked(berry, photo) for berry in berries]


def _checked(berry: Any, photo: Photo) -> Berry:
    match berry:
        case {"box": [left, top, right, bottom] as box, "stage": str(stage)} if (
            stage in STAGES
            and all(type(side) in (int, float) for side in box)
            and -photo.width <= left <= right <= 2 * photo.width
            and -photo.height <= top <= bottom <= 2 * photo.height
        ):
            limits = (photo.width, photo.height) * 2
            clipped = [round(min(max(side, 0), limit), 1) for side, limit in zip(box, limits, strict=True)]
            return {"box": clipped, "stage": stage, "score": 1}
    raise ValidationError(_("Each berry needs a box inside the photo and a stage."))


def _differences(before: list[Berry], after: list[Berry]) -> dict[str, int]:
    stages_at = defaultdict(list)
    for berry in before:
        stages_at[tuple(berry["box"])].append(berry["stage"])
    added = restaged = 0
    for berry in after:
        if stages := stages_at[tuple(berry["box"])]:
            restaged += stages.pop(0) != berry["stage"]
        else:
            added += 1
    return {"added": added, "restaged": restaged, "removed": sum(map(len, stages_at.values()))}


def set_excluded(*, photo: Photo, excluded: bool, author: User) -> None:
    with changing([photo]) as (fresh,):
        if fresh.excluded != excluded:
            action = Review.Action.EXCLUDED if excluded else Review.Action.INCLUDED
            Review.objects.create(photo=fresh, action=action, author=author)
        fresh.excluded = photo.excluded = excluded


def dismiss_flag(photo: Photo) -> None:
    """Counts a flagged photo after all."""
    with changing([photo]) as (fresh,):
        fresh.flag_dismissed = photo.flag_dismissed = True


def review_queue(farm: Farm) -> QuerySet[Photo]:
    """Least certain first. A photo in which nothing was found has no certainty at all."""
    return farm.photos.filter(UNREVIEWED).order_by("certainty", "pk")

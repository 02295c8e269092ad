"""Which photos a page lists, and how unsorted ones fall into groups."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from webapp.surveys.models import FLAGGED, UNSORTED, Analysis, Photo

NEWEST = 6
RETAKE_WITHIN = dt.timedelta(days=7)  # after that the fruit has moved on, and a reminder is only noise
MAX_AT_ONCE = 200  # photos that one form shows and changes

FAILED = Q(analysis__state=Analysis.State.FAILED, analysis__immature=None)
STATUSES = {
    "flagged": (_("To retake"), FLAGGED),
    "failed": (_("Failed"), FAILED),
    "unsorted": (_("Not sorted yet"), UNSORTED),
    "excluded": (_("Excluded"), Q(excluded=True)),
}


def for_tiles(photos: QuerySet[Photo]) -> QuerySet[Photo]:
    """With all that surveys/tiles.html shows, and without the berries."""
    heavy = ["analysis__berries", "observation__berries", "block__geometry", "row__geometry"]
    return photos.select_related("block", "row", "analysis", "observation").defer(*heavy)


def newest(photos: QuerySet[Photo]) -> list[Photo]:
    return list(for_tiles(photos).filter(pk__in=photos.order_by("-pk").values("pk")[:NEWEST]).order_by("-pk"))


def troubles(photos: QuerySet[Photo]) -> dict[str, int]:
    """How many photos are not in the totals, by cause."""
    return {
        "unsorted": photos.filter(UNSORTED).count(),
        "failed": photos.filter(FAILED).count(),
        "flagged": photos.filter(FLAGGED, uploaded_at__gt=timezone.now() - RETAKE_WITHIN).count(),
    }


class Shot(NamedTuple):
    pk: int
    block_id: int | None
    row_id: int | None
    camera: str
    captured_at: dt.datetime | None
    time_known: bool
    uploaded_at: dt.datetime
    name: str

    @property
    def moment(self) -> dt.datetime:
        """Without a time of day, photos that went up together are taken to belong together."""
        return self.captured_at if self.captured_at and self.time_known else self.uploaded_at


def shots_of(photos: QuerySet[Photo]) -> list[Shot]:
    return [Shot(*values) for values in photos.values_list(*Shot._fields)]


def group_by_time(shots: Iterable[Shot], pause: dt.timedelta) -> list[list[Shot]]:
    """Runs of photos with no longer pause between them. Two scouts who shoot at once are told apart by camera."""
    runs: dict[object, list[list[Shot]]] = defaultdict(list)
    for shot in sorted(shots, key=lambda shot: (shot.moment, shot.pk)):
        dating = "undated" if shot.captured_at is None else "timed" if shot.time_known else shot.captured_at
        groups = runs[shot.block_id, shot.row_id, shot.camera, dating]
        if groups and shot.moment - groups[-1][-1].moment <= pause and len(groups[-1]) < MAX_AT_ONCE:
            groups[-1].append(shot)
        else:
            groups.append([shot])
    return sorted((group for groups in runs.values() for group in groups), key=lambda group: group[0].moment)

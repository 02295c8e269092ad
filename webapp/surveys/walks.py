"""What the walking page knows of a farm. It gets every block at once, since the next one may have no signal."""

import datetime as dt
from collections import defaultdict
from typing import Any

from django.db.models import Count, Max, OuterRef, Q, Subquery
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from webapp.farms.models import Farm, Row
from webapp.surveys import galleries
from webapp.surveys.models import FLAGGED, Analysis, BlockDay, RowDay, Source
from webapp.surveys.reasons import explain
from webapp.surveys.sampling import PHOTOS_PER_ROW, Candidate, propose

RECENT = dt.timedelta(days=28)
DUE_AFTER = dt.timedelta(days=3)  # twice a week
RETAKE_WITHIN = dt.timedelta(days=2)
MAX_RETAKES = 30


def routes(farm: Farm) -> list[dict[str, Any]]:
    """Each block with all its rows and the proposed ones; the longest unsurveyed first."""
    today = farm.today()
    newest = BlockDay.objects.filter(block=OuterRef("pk")).order_by("-day").values("day")[:1]
    blocks = list(farm.blocks.defer("geometry").annotate(surveyed=Subquery(newest)))
    recent = RowDay.objects.filter(block__in=blocks, day__gte=today - RECENT, day__lt=today).values_list("row")
    visits = {row: (days, last) for row, days, last in recent.annotate(Count("day", distinct=True), Max("day"))}
    rows = defaultdict(list)
    for line in Row.objects.filter(block__in=blocks).values_list("block", "pk", "name", "cultivar", "plants"):
        rows[line[0]].append(line[1:])
    found = []
    for block in sorted(blocks, key=lambda block: block.surveyed or dt.date.min):
        planted = [
            Candidate(pk, name, cultivar or block.cultivar, *visits.get(pk, (0, None)))
            for pk, name, cultivar, plants in rows[block.pk]
            if plants != 0
        ]
        reasons = {row.pk: reason for row, reason in propose(planted)}
        found.append(
            {
                "id": block.pk,
                "name": block.name,
                "about": " · ".join(filter(None, [block.cultivar, _last_survey(block.surveyed)])),
                "due": not block.surveyed or today - block.surveyed >= DUE_AFTER,
                "rows": [
                    {"id": pk, "name": name, "reason": reasons.get(pk, "")} for pk, name, *_rest in rows[block.pk]
                ],
            }
        )
    return found


def _last_survey(day: dt.date | None) -> str:
    return _("Last surveyed %(day)s") % {"day": date_format(day, "j M Y")} if day else _("Not surveyed yet")


def state(farm: Farm) -> dict[str, Any]:
    """What has arrived today, by row, and the photos to take again."""
    today = farm.today()
    photos = farm.photos.filter(day__gte=today - RETAKE_WITHIN)
    failures = farm.analyses.filter(state=Analysis.State.FAILED, immature=None)
    failed = Q(analysis__in=failures)  # a join would visit every analysis
    usable: Any = photos.exclude(FLAGGED | failed).filter(excluded=False).values_list("row", "day")
    taken = list(usable.annotate(Count("pk")).order_by("day"))
    by_hand = RowDay.objects.filter(block__farm=farm, day=today, source=Source.HAND, row__isnull=False)

    # A photo is worth taking again until its row has enough good ones, from that day or a later one.
    complete = {row: day for row, day, count in taken if count >= PHOTOS_PER_ROW}
    newest = photos.filter(row__isnull=False).order_by("-day", "-pk").values_list("pk", flat=True)
    ids = [pk for fault in (FLAGGED, failed) for pk in newest.filter(fault)[:MAX_RETAKES]]
    flagged = galleries.for_tiles(farm.photos.filter(pk__in=ids)).order_by("-day", "-pk")[:MAX_RETAKES]
    unfinished = Q(state__in=[Analysis.State.WAITING, Analysis.State.RUNNING], background=False)
    return {
        "at": timezone.now().timestamp(),
        "day": today,
        "photos": {row: count for row, day, count in taken if row and day == today},
        "counts": dict(by_hand.values_list("row", "samples")),
        "counting": farm.analyses.filter(unfinished, lane=Analysis.Lane.PHOTO).exists(),
        "retakes": [
            {
                "block": photo.block_id,
                "row": photo.row_id,
                "reason": explain(photo.flag or (photo.analysis.failure if photo.analysis else "")),
                "thumbnail": reverse("surveys:thumbnail", args=[farm.pk, photo.pk]),
            }
            for photo in flagged
            if photo.day and photo.day > complete.get(photo.row_id, dt.date.min)
        ],
    }

"""What a person can put right about a video. None of it decodes the footage again."""

import datetime as dt
from collections.abc import Sequence
from itertools import pairwise

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from webapp.farms.validation import check_day, check_fields, check_place
from webapp.surveys import jobs
from webapp.surveys.dating import set_time
from webapp.surveys.models import Analysis, Stretch, Video
from webapp.surveys.videos.stretches import Coverage, changing, replace_stretches, rows_in

MAX_STRETCHES = 1000  # a day's driving passes a few hundred rows


def mark(video: Video, stretches: Sequence[Stretch]) -> None:
    """Replaces the video's marks with unsaved stretches, each of which needs only its start, row and coverage."""
    if len(stretches) > MAX_STRETCHES:
        raise ValidationError(_("A video can have at most %(limit)d parts.") % {"limit": MAX_STRETCHES})
    ordered = sorted(stretches, key=lambda stretch: stretch.start_s)
    for stretch in ordered:
        check_place(video.farm_id, stretch.row.block if stretch.row else None, stretch.row)
        check_fields(stretch, only=["start_s", "bushes", "metres"])
    for filmed in rows_in(ordered):
        for later in filmed.stretches[1:]:
            Coverage.of(filmed.stretches[0]).give_to(later)
    with changing(video) as fresh:
        starts = [*(stretch.start_s for stretch in ordered), fresh.duration_s]
        if not ordered or starts[0] != 0 or any(start >= end for start, end in pairwise(starts)):
            raise ValidationError(_("The first part starts at 0:00, and each other at its own time within the video."))
        fresh.marked_by_hand = True
        replace_stretches(fresh, ordered)


def forget_marks(video: Video) -> None:
    """Back to the QR labels in view."""
    with changing(video) as fresh:
        fresh.marked_by_hand = False


def redate(video: Video, *, day: dt.date, time: dt.time | None) -> None:
    with changing(video) as fresh:
        check_day(fresh.farm, day)
        set_time(fresh, dt.datetime.combine(day, time) if time else day)
        fresh.dated_by_hand = True


def count_now(video: Video) -> None:
    """Tries a failed video again, or counts one without waiting for its missing chapters."""
    with changing(video) as fresh:
        if fresh.analysis is None or fresh.analysis.state == Analysis.State.FAILED:
            jobs.enqueue(fresh)

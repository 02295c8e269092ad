"""What follows when a farm's time zone is corrected."""

import datetime as dt
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Q
from django.db.models.functions import TruncDate

from webapp.farms.models import Farm
from webapp.surveys.models import Observation, Photo, Video
from webapp.surveys.observations import content_digest
from webapp.surveys.totals import recompute


def follow_zone(farm: Farm, old_zone: ZoneInfo, **_signal: Any) -> None:
    """An exact moment may now fall on another day. A time read off a wall clock keeps its day and its reading."""
    places = Observation.objects.filter(farm=farm).values_list("block", "day").distinct()
    before = set(places)
    # A sheet's line is known by its content, which holds its moment. It must be known when the sheet comes again.
    timed = Observation.objects.filter(farm=farm, batch__isnull=False, time_known=True, offset_known=False)
    as_imported = {seen.pk for seen in timed.iterator() if seen.digest == content_digest(seen)}
    for model in (Photo, Video, Observation):
        table: Any = model.objects
        dated = table.filter(farm=farm, captured_at__isnull=False)
        by_wall_clock = Q(time_known=False) | Q(offset_known=False)
        dated.exclude(by_wall_clock).update(day=TruncDate("captured_at", tzinfo=farm.zone))
        moved = list(dated.filter(by_wall_clock).only("captured_at"))
        for thing in moved:
            reading: dt.datetime = thing.captured_at.astimezone(old_zone)
            thing.captured_at = reading.replace(tzinfo=farm.zone)
        table.bulk_update(moved, ["captured_at"], batch_size=200)
    renewed = [
        Observation(pk=seen.pk, digest=content_digest(seen)) for seen in timed.iterator() if seen.pk in as_imported
    ]
    Observation.objects.bulk_update(renewed, ["digest"], batch_size=200)
    recompute(before | set(places.all()))

"""The one way in for everything that counts berries: uploads, devices, files and hand counts."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from webapp.farms.entries import Outcome, digest_of, newly_stored, store_once
from webapp.farms.layout import lock_farm
from webapp.farms.models import Block, Farm, Row
from webapp.farms.validation import check_day, check_fields, check_place
from webapp.surveys.files import discard_on_commit
from webapp.surveys.models import Observation, Source
from webapp.surveys.totals import recompute

CLOCK_LEEWAY = dt.timedelta(days=1)
FIRST_DEVICE_TIME = dt.datetime(2020, 1, 1, tzinfo=dt.UTC)  # before this, a device's clock was never set
FIRST_TIME = dt.datetime(1980, 1, 2, tzinfo=dt.UTC)
MAX_BERRIES = 100_000_000  # of one stage: far above a whole row's, and within a 32-bit column


def bushes_per_metre(block: Block, row: Row | None) -> float | None:
    if row and row.plants and row.length_m:
        return row.plants / row.length_m
    return 1 / block.plant_spacing_m if block.plant_spacing_m else None


def content_digest(seen: Observation) -> str:
    moment = int(seen.captured_at.timestamp()) if seen.time_known else seen.day.isoformat()
    coverage = (None, seen.metres) if seen.metres else (seen.bushes, None)
    counts = seen.immature, seen.semi_ripe, seen.ripe
    return digest_of(seen.block_id, seen.row_id, moment, seen.source, *coverage, *counts, seen.model)


def check_moment(moment: dt.datetime, first: dt.datetime = FIRST_TIME) -> None:
    if timezone.is_naive(moment):
        raise ValidationError(_("The time needs its offset from UTC."))
    if moment > timezone.now() + CLOCK_LEEWAY:
        raise ValidationError(_("%(day)s is in the future.") % {"day": moment.date().isoformat()}, "future")
    if moment < first:
        message = _("The time is before %(year)d. Check the clock.")
        raise ValidationError(message % {"year": first.year}, "past")


def check_observation(seen: Observation) -> None:
    """Validates without a query, and fills in the day or the time, the bushes from metres, and the digest."""
    farm = seen.farm
    if seen.captured_at:
        check_moment(seen.captured_at, FIRST_DEVICE_TIME if seen.source == Source.DEVICE else FIRST_TIME)
        seen.day = seen.captured_at.astimezone(farm.zone).date()
    elif seen.day:
        check_day(farm, seen.day)
        seen.captured_at, seen.time_known = farm.noon(seen.day), False
    check_fields(seen)
    check_place(farm.pk, seen.block, seen.row)
    if max(seen.immature, seen.semi_ripe, seen.ripe) > MAX_BERRIES:
        raise ValidationError(_("A count above %(limit)d is not possible.") % {"limit": MAX_BERRIES})
    if seen.metres and (density := bushes_per_metre(seen.block, seen.row)):
        seen.bushes = seen.metres * density
    seen.digest = content_digest(seen)


@transaction.atomic
def record_observations(farm: Farm, checked: Sequence[Observation]) -> list[Outcome]:
    outcomes = store_once(farm, checked, content_digest)
    recompute((seen.block_id, seen.day) for seen in newly_stored(checked, outcomes))
    return outcomes


def log_hand_count(
    *, block: Block, row: Row | None, immature: int, semi_ripe: int, ripe: int, bushes: float | None, **details: Any
) -> Observation:
    """Counted just now, unless `day` or `captured_at` is given."""
    counts = {"immature": immature, "semi_ripe": semi_ripe, "ripe": ripe}
    seen = Observation(farm=block.farm, block=block, row=row, source=Source.HAND, bushes=bushes, **counts, **details)
    if not seen.day and not seen.captured_at:
        seen.captured_at = timezone.now()
    check_observation(seen)
    record_observations(block.farm, [seen])
    return seen if seen.pk else Observation.objects.get(farm=block.farm, external_id=seen.external_id)


def _block_days(observations: QuerySet[Observation]) -> list[tuple[int, dt.date]]:
    return list(observations.order_by().values_list("block", "day").distinct())


@transaction.atomic
def remove_observations(observations: QuerySet[Observation]) -> int:
    for farm_id in observations.order_by("farm_id").values_list("farm", flat=True).distinct():
        lock_farm(farm_id)
    block_days = _block_days(observations)
    discard_on_commit(observations.exclude(picture="").values_list("picture", flat=True))
    removed, _kinds = observations.delete()
    recompute(block_days)
    return removed


def follow_spacing(block: Block, **_signal: Any) -> None:
    """Metres of row hold another number of bushes once the row's plants or length are corrected."""
    measured = Observation.objects.filter(block=block, metres__isnull=False)
    if block_days := _block_days(measured):
        for row in [None, *block.rows.all()]:
            if density := bushes_per_metre(block, row):
                measured.filter(row=row).update(bushes=F("metres") * density)
        recompute(block_days)

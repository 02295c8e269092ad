"""Keeping every block's forecast up with its evidence and the calendar.

Farms take short turns, the one served longest ago first. One worker at a time holds a farm, since its blocks lend
each other their calibrations.
"""

import datetime as dt
import logging
import math
import time
from dataclasses import replace
from itertools import takewhile

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from webapp.agronomy.forecasting import forecast
from webapp.agronomy.results import Calibration, Forecast, Status
from webapp.farms.layout import lock_farm
from webapp.farms.models import Block, Farm, Pick
from webapp.farms.names import name_key
from webapp.forecasts import stored, track_record
from webapp.forecasts.cultivars import borrows, pooled
from webapp.forecasts.evidence import FarmRecords
from webapp.forecasts.models import CurrentForecast, FarmOutlook
from webapp.forecasts.plans import keep_plan
from webapp.forecasts.staleness import outdate_borrowers, stale_blocks
from webapp.surveys.models import Analysis

logger = logging.getLogger(__name__)

TURN_S = 2
LEASE = dt.timedelta(minutes=1)
RETRY_AFTER = dt.timedelta(minutes=30)
# While a survey is being counted each photo stamps its block. Following every one would take the counting's cores.
PACE_DURING_COUNTING = dt.timedelta(minutes=1)


def refresh_stale() -> bool:
    """The chore: one farm's turn. True when there may be more to do."""
    now = timezone.now()
    free = Q(outlook__isnull=True) | Q(outlook__leased_until__lte=now)
    waiting = Farm.objects.filter(free, pk__in=_due().values("farm"))
    farm = waiting.order_by(F("outlook__leased_until").asc(nulls_first=True)).first()
    if farm is None:
        return False
    FarmOutlook.objects.get_or_create(farm=farm, defaults={"leased_until": now})
    if FarmOutlook.objects.filter(farm=farm, leased_until__lte=now).update(leased_until=now + LEASE):
        try:
            refresh_farm(farm, seconds=TURN_S)
        finally:
            FarmOutlook.objects.filter(farm=farm, leased_until=now + LEASE).update(leased_until=timezone.now())
    return True


def refresh_farm(farm: Farm, seconds: float = math.inf) -> None:
    """Blocks that have waited longest go first, and of new ones those with picks, which may lend to the others."""
    deadline = time.monotonic() + seconds
    picked = Exists(Pick.objects.filter(block=OuterRef("pk")))
    queue = (F("current_forecast__tried_at").asc(nulls_first=True), picked.desc(), "pk")
    while block := _due().filter(farm=farm).defer("geometry").order_by(*queue).first():
        _refresh_block(block)
        if time.monotonic() > deadline and _due().filter(farm=farm).exists():
            return
    keep_plan(farm)


def _due() -> QuerySet[Block]:
    counting = Analysis.objects.filter(state=Analysis.State.WAITING, farm=OuterRef("farm"), photo__block=OuterRef("pk"))
    just_made = Q(current_forecast__made_at__gt=timezone.now() - PACE_DURING_COUNTING)
    return stale_blocks().exclude(just_made & Exists(counting))


def _refresh_block(block: Block) -> None:
    """`block` was read before its evidence, so whatever arrives meanwhile leaves it stale for another turn."""
    with transaction.atomic():
        lock_farm(block.farm_id)
        if not Block.objects.filter(pk=block.pk).exists():
            return
        # Should this block kill its worker, it goes to the back of the queue.
        current, _new = CurrentForecast.objects.update_or_create(block=block, defaults={"tried_at": timezone.now()})
    try:
        records = FarmRecords(block.farm, block.farm.today())
        past = _replay(block, current.replay_from, records.as_of) if current.replay_from else []
        evidence = records.evidence(block)
        result = forecast(evidence, records.as_of)
        borrowing = borrows(block, result)
        if borrowing and (cultivar := _cultivar_calibration(block)):
            result = forecast(replace(evidence, cultivar=cultivar), records.as_of)
        _save(block, current, result, past, borrowing)
    except (OperationalError, InterfaceError):
        raise  # the database is away, which is no fault of this block's
    except Exception:
        logger.exception("The forecast of block %d failed.", block.pk)
        CurrentForecast.objects.filter(pk=block.pk).update(
            failed=True, stamp=block.evidence_stamp, expires_at=timezone.now() + RETRY_AFTER
        )


def _replay(block: Block, first: dt.date, today: dt.date) -> list[Forecast]:
    days = (first + dt.timedelta(offset) for offset in range(0, (today - first).days, 7))
    weekly = (forecast(FarmRecords(block.farm, day).evidence(block), day) for day in days)
    return list(takewhile(lambda each: each.status is not Status.FINISHED, weekly))


def _cultivar_calibration(block: Block) -> Calibration | None:
    siblings = CurrentForecast.objects.filter(
        block__farm=block.farm_id, cultivar=name_key(block.cultivar), format=stored.FORMAT, borrows=False
    )
    return pooled(map(stored.join, siblings.exclude(block=block).values_list("summary", flat=True)))


@transaction.atomic
def _save(block: Block, current: CurrentForecast, result: Forecast, past: list[Forecast], borrowing: bool) -> None:
    lock_farm(block.farm_id)
    before = stored.join(current.summary) if current.format == stored.FORMAT else None
    summary, detail, draws = stored.split(result)
    cultivar = name_key(block.cultivar)
    midnight = dt.datetime.combine(result.as_of + dt.timedelta(1), dt.time.min, block.farm.zone)
    still_mine = CurrentForecast.objects.filter(pk=block.pk, tried_at=current.tried_at)
    if not still_mine.update(
        stamp=block.evidence_stamp,
        expires_at=midnight,
        made_at=timezone.now(),
        failed=False,
        cultivar=cultivar,
        borrows=borrowing,
        replay_from=None,
        format=stored.FORMAT,
        summary=summary,
        detail=detail,
        draws=draws,
    ):
        return
    for earlier in past:
        track_record.issue(block, earlier, block.farm.noon(earlier.as_of))
    track_record.issue(block, result, timezone.now())
    if not before or (before.passes, before.status, before.picked_kg) != (
        result.passes,
        result.status,
        result.picked_kg,
    ):
        track_record.rescore(block, result)
    lent = before.calibration if before else None
    if lent != result.calibration or (lent and cultivar != current.cultivar):
        outdate_borrowers(block, {cultivar, current.cultivar})

import datetime as dt
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from webapp.farms.entries import Outcome, digest_of, newly_stored, store_once
from webapp.farms.layout import stamp
from webapp.farms.models import Block, Farm, Pick
from webapp.farms.validation import check_day, check_fields, check_place


def pick_digest(pick: Pick) -> str:
    time = pick.time.isoformat("seconds") if pick.time else None
    return digest_of(pick.block_id, pick.row_id, pick.day.isoformat(), time, pick.kg, pick.berry_g, pick.pass_number)


def check_pick(pick: Pick) -> None:
    check_fields(pick)
    check_place(pick.farm_id, pick.block, pick.row)
    check_day(pick.farm, pick.day)
    pick.digest = pick.digest if pick.pk else pick_digest(pick)


@transaction.atomic
def record_picks(farm: Farm, picks: Sequence[Pick]) -> list[Outcome]:
    outcomes = store_once(farm, picks, pick_digest)
    stamp(pick.block_id for pick in newly_stored(picks, outcomes))
    return outcomes


def log_pick(*, block: Block, day: dt.date, kg: float, **details: Any) -> Pick:
    """With an `external_id` from the form, a second tap on Save logs nothing more."""
    pick = Pick(farm=block.farm, block=block, day=day, kg=kg, **details)
    check_pick(pick)
    record_picks(block.farm, [pick])
    return pick if pick.pk else Pick.objects.get(farm=block.farm, external_id=pick.external_id)


@transaction.atomic
def update_pick(pick: Pick, **changes: Any) -> Pick:
    was_in = Pick.objects.get(pk=pick.pk).block_id
    for field, value in changes.items():
        setattr(pick, field, value)
    check_pick(pick)
    pick.save()
    stamp([was_in, pick.block_id])
    return pick


@transaction.atomic
def remove_picks(picks: QuerySet[Pick]) -> int:
    stamp(picks.order_by().values_list("block", flat=True).distinct())
    return picks.delete()[0]

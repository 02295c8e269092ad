"""What is written down in the field. Each entry comes with an id, so that sending it twice stores it once."""

from typing import Any

from django.db import transaction

from webapp.farms import picks
from webapp.farms.entries import Outcome
from webapp.farms.layout import lock_farm, stamp
from webapp.farms.models import Block, Pick
from webapp.farms.validation import check_day, check_fields
from webapp.forecasts.models import FieldRecord, PassEnd
from webapp.surveys import observations
from webapp.surveys.models import Observation


def _fill(entry: object, values: dict[str, Any]) -> None:
    for field, value in values.items():
        setattr(entry, field, value)


@transaction.atomic
def save_pick(pick: Pick, *, ends_pass: bool, **values: Any) -> bool:
    """False, here and below, when a new entry was there already."""
    lock_farm(pick.farm_id)
    if pick.pk:
        picks.update_pick(pick, **values)
    else:
        _fill(pick, values)
        picks.check_pick(pick)
        if picks.record_picks(pick.farm, [pick]) != [Outcome.STORED]:
            return False
    PassEnd.objects.filter(pick=pick).delete()
    if ends_pass:
        PassEnd.objects.create(pick=pick)
    return True


@transaction.atomic
def finish_pass(block: Block) -> Pick | None:
    """Returns the pick that ends it."""
    lock_farm(block.farm_id)
    if last := block.picks.order_by("day", "id").last():
        PassEnd.objects.get_or_create(pick=last)
        stamp([block.pk])
    return last


@transaction.atomic
def save_record(record: FieldRecord, **values: Any) -> bool:
    was_in = [record.block_id] if record.pk else []
    _fill(record, values)
    lock_farm(record.block.farm_id)
    check_fields(record)
    check_day(record.block.farm, record.day)
    twins = type(record)._default_manager.filter(block=record.block, external_id=record.external_id)
    if not record.pk and twins.exists():
        return False
    record.save()
    stamp([*was_in, record.block_id])
    return True


@transaction.atomic
def remove_record(record: FieldRecord) -> None:
    lock_farm(record.block.farm_id)
    stamp([record.block_id])
    record.delete()


@transaction.atomic
def save_hand_count(count: Observation, **values: Any) -> bool:
    """A corrected count keeps its id and first digest, so that the sheet it came from still imports as a repeat."""
    first_digest = count.digest
    if not count.time_known or (count.pk and count.day != values["day"]):
        values["captured_at"] = None
    if count.bushes != values["bushes"]:
        count.metres = None
    if count.pk:
        observations.remove_observations(Observation.objects.filter(pk=count.pk))
        count.pk = None
    _fill(count, values)
    observations.check_observation(count)
    count.digest = first_digest or count.digest
    return observations.record_observations(count.farm, [count]) == [Outcome.STORED]

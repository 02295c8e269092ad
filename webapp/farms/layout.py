"""Creating, changing and deleting farms, blocks and rows."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, RestrictedError
from django.utils.translation import gettext as _

from webapp.accounts.models import User
from webapp.farms.models import Block, Farm, Membership, Named, Role, Row
from webapp.farms.names import name_key, sort_key, tidy
from webapp.farms.signals import spacing_changed, zone_changed
from webapp.farms.validation import check_fields

MAX_ROWS_AT_ONCE = 2000


def lock_farm(farm_id: int) -> None:
    """Makes other writers to this farm wait until the transaction ends, as SQLite does for all farms.

    Call it first: totals computed beside another writer would miss its observations.
    """
    list(Farm.objects.filter(pk=farm_id).select_for_update(no_key=True).values_list("pk"))


def stamp(block_ids: Iterable[int]) -> None:
    """Marks blocks as having new evidence."""
    Block.objects.filter(pk__in=set(block_ids)).update(evidence_stamp=F("evidence_stamp") + 1)


def stamp_farm(farm: Farm) -> None:
    stamp(farm.blocks.values_list("pk", flat=True))


def prepare(thing: Named) -> None:
    """Tidies the name, derives its keys and checks every field, without a query."""
    thing.name = tidy(thing.name)
    thing.key, thing.sort_key = name_key(thing.name), sort_key(thing.name)
    check_fields(thing)


def _change(thing: Named, changes: dict[str, Any]) -> list[str]:
    """Returns the fields to save: saving them all would write back a stale evidence stamp."""
    for field, value in changes.items():
        setattr(thing, field, value)
    prepare(thing)
    return [*changes, "key", "sort_key"]


@transaction.atomic
def create_farm(*, name: str, timezone: str, owner: User | None, **details: Any) -> Farm:
    """Without an owner the farm belongs to the site's administrators, including those made later."""
    farm = Farm(name=name, timezone=timezone, site_owned=owner is None, **details)
    prepare(farm)
    farm.save()
    owners = [owner] if owner else User.objects.filter(is_administrator=True)
    Membership.objects.bulk_create(Membership(farm=farm, user=user, role=Role.OWNER) for user in owners)
    return farm


@transaction.atomic
def update_farm(farm: Farm, **changes: Any) -> Farm:
    lock_farm(farm.pk)
    before = Farm.objects.get(pk=farm.pk)
    farm.save(update_fields=_change(farm, changes))
    if (farm.timezone, farm.latitude) != (before.timezone, before.latitude):
        stamp_farm(farm)
    if farm.timezone != before.timezone:
        zone_changed.send(Farm, farm=farm, old_zone=before.zone)
    return farm


def _refuse_twin_block(block: Block) -> None:
    if twin := block.farm.blocks.filter(key=block.key).exclude(pk=block.pk).first():
        raise ValidationError({"name": _("There is already a block named “%(name)s”.") % {"name": twin.name}})


@transaction.atomic
def create_block(*, farm: Farm, name: str, **details: Any) -> Block:
    lock_farm(farm.pk)
    block = Block(farm=farm, name=name, **details)
    prepare(block)
    _refuse_twin_block(block)
    block.save()
    return block


@transaction.atomic
def update_block(block: Block, **changes: Any) -> Block:
    lock_farm(block.farm_id)
    fields = _change(block, changes)
    _refuse_twin_block(block)
    block.save(update_fields=fields)
    stamp([block.pk])
    if "plant_spacing_m" in changes:
        spacing_changed.send(Block, block=block)
    return block


def add_rows(
    *, block: Block, first: int, last: int, plants: int | None, length_m: float | None = None, prefix: str = ""
) -> list[Row]:
    """Rows `first` to `last`, all alike. Returns the new ones; those that exist already are left as they are."""
    if not 0 <= first <= last:
        raise ValidationError(_("The last row's number must not be below the first."))
    if last - first >= MAX_ROWS_AT_ONCE:
        raise ValidationError(_("Add at most %(limit)d rows at a time.") % {"limit": MAX_ROWS_AT_ONCE})
    taken = set(block.rows.values_list("key", flat=True))
    names = (f"{prefix}{number}" for number in range(first, last + 1))
    rows = [Row(block=block, name=name, plants=plants, length_m=length_m) for name in names]
    return save_rows(block=block, rows=[row for row in rows if name_key(row.name) not in taken])


@transaction.atomic
def save_rows(*, block: Block, rows: Sequence[Row]) -> list[Row]:
    """Creates the new rows and updates the others, all or nothing."""
    if not rows:
        return []
    lock_farm(block.farm_id)
    stamp([block.pk])
    changed = {row.pk: row for row in rows if row.pk}
    taken = {key for pk, key in block.rows.values_list("pk", "key") if pk not in changed}
    for row in rows:
        row.block = block
        prepare(row)
        if row.key in taken:
            raise ValidationError({"name": _("This block already has a row “%(name)s”.") % {"name": row.name}})
        taken.add(row.key)
    if changed:
        fields = ["name", "key", "sort_key", "plants", "length_m", "cultivar", "geometry"]
        Row.objects.bulk_update(changed.values(), fields, batch_size=100)
    Row.objects.bulk_create([row for row in rows if not row.pk])
    if changed:
        spacing_changed.send(Block, block=block)
    return list(rows)


def update_row(row: Row, **changes: Any) -> Row:
    _change(row, changes)
    return save_rows(block=row.block, rows=[row])[0]


@transaction.atomic
def delete_row(row: Row) -> None:
    lock_farm(row.block.farm_id)
    stamp([row.block_id])
    try:
        row.delete()
    except RestrictedError:
        message = _("Row %(name)s has surveys or picks. Move or remove them first, or set its plants to 0.")
        raise ValidationError(message % {"name": row.name}) from None


@transaction.atomic
def delete_block(block: Block) -> None:
    lock_farm(block.farm_id)
    # In one statement. A cascade would load each to check its row, and a picture's file must still be found by it.
    block.observations.filter(picture="").delete()
    block.picks.all().delete()
    block.delete()


@transaction.atomic
def delete_farm(farm: Farm) -> None:
    """Block by block, so that memory follows the largest block and not the farm."""
    lock_farm(farm.pk)
    for block in farm.blocks.defer("geometry"):
        delete_block(block)
    farm.delete()

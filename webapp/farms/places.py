"""Finding farms, blocks and rows by the names that people type."""

import re
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from webapp.farms.models import Block, Farm, Row
from webapp.farms.names import name_key, tidy

ROW_WORD = re.compile(r"^(?:row|hilera|fila|surco|r)[\s._#-]*(?=\d)", re.IGNORECASE)


def find_farm(name: str) -> Farm:
    """For commands, which act for the whole site. Where two farms share a name, `#ID` tells them apart."""
    number = re.fullmatch(r"#(\d{1,18})", name)
    found = list(Farm.objects.filter(pk=number[1]) if number else Farm.objects.filter(key=name_key(name)))
    if len(found) > 1:
        ids = ", ".join(f"#{farm.pk}" for farm in found)
        raise ValidationError(f"Several farms are named “{name}”. Give one of these in place of the name: {ids}.")
    if not found:
        known = ", ".join(Farm.objects.values_list("name", flat=True)[:20])
        advice = f"The farms are: {known}." if known else "Make it with create_farm."
        raise ValidationError(f"There is no farm named “{name}”. {advice}")
    return found[0]


def row_in_folder_name(name: str) -> str:
    return ROW_WORD.sub("", tidy(name))


class Places:
    """A farm's blocks and rows, loaded once for many look-ups. A device's batch needs only its own block's rows."""

    def __init__(self, farm: Farm) -> None:
        self.blocks = {block.key: block for block in farm.blocks.defer("geometry")}
        self._rows: dict[tuple[int, str], Row] = {}
        self._unread = {block.pk: block for block in self.blocks.values()}

    @property
    def rows(self) -> dict[tuple[int, str], Row]:
        """All of them, by block id and key."""
        self._read(list(self._unread))
        return self._rows

    def _read(self, block_ids: Iterable[int]) -> None:
        if by_id := {pk: self._unread.pop(pk) for pk in block_ids if pk in self._unread}:
            for row in Row.objects.filter(block__in=by_id).order_by():
                row.block = by_id[row.block_id]
                self._rows[row.block_id, row.key] = row

    def block(self, name: str) -> Block:
        if block := self.blocks.get(name_key(name)):
            return block
        raise ValidationError(_("This farm has no block “%(name)s”.") % {"name": name}, "unknown_block")

    def row(self, block: Block, name: str) -> Row:
        self._read([block.pk])
        if row := self._rows.get((block.pk, name_key(name))):
            return row
        message = _("Block %(block)s has no row “%(name)s”.") % {"block": block.name, "name": name}
        raise ValidationError(message, "unknown_row")

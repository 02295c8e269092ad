"""Finding farms, blocks and rows by the names that people type."""

import re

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
    """All of a farm's blocks and rows, loaded once for many look-ups."""

    def __init__(self, farm: Farm) -> None:
        self.blocks = {block.key: block for block in farm.blocks.defer("geometry")}
        self.rows: dict[tuple[int, str], Row] = {}
        by_id = {block.pk: block for block in self.blocks.values()}
        for row in Row.objects.filter(block__in=by_id).order_by():
            row.block = by_id[row.block_id]
            self.rows[row.block_id, row.key] = row

    def block(self, name: str) -> Block:
        if block := self.blocks.get(name_key(name)):
            return block
        raise ValidationError(_("This farm has no block “%(name)s”.") % {"name": name}, "unknown_block")

    def row(self, block: Block, name: str) -> Row:
        if row := self.rows.get((block.pk, name_key(name))):
            return row
        message = _("Block %(block)s has no row “%(name)s”.") % {"block": block.name, "name": name}
        raise ValidationError(message, "unknown_row")

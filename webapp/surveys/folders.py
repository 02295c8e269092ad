"""Reads a photo's block and row from the names of the folders that it was uploaded in."""

from pathlib import PurePosixPath

from webapp.farms.models import Block, Farm, Row
from webapp.farms.names import name_key, tidy
from webapp.farms.places import row_in_folder_name


def place_by_folders(farm: Farm, path: str, block: Block | None, row: Row | None) -> tuple[Block | None, Row | None]:
    """The chosen block and row, made more exact by a path such as "North/Row 03/IMG_1.jpg".

    A subfolder outranks the choice, since one choice cannot fit them all. An outermost folder with a bare number only
    fills a gap: it is as likely to be named after a day.
    """
    for depth, folder in enumerate(PurePosixPath(path).parent.parts):
        outranks = depth > 0 or row_in_folder_name(folder) != tidy(folder)
        named_row = _row(block, folder) if block and (outranks or row is None) else None
        named_block = farm.blocks.filter(key=name_key(folder)).first()
        if named_block and named_block == block and not outranks:
            continue
        # A number may name both a block and a row; with the block known, it is the row.
        if named_row:
            row = named_row
        elif named_block and named_block != block and not (block and folder.isdecimal()):
            block, row = named_block, None
        elif outranks and row_in_folder_name(folder).isdecimal():
            row = None  # a row that the block lacks is left to be sorted, not filed under another
    return block, row


def _row(block: Block, folder: str) -> Row | None:
    whole = block.rows.filter(key=name_key(folder)).first()
    return whole or block.rows.filter(key=name_key(row_in_folder_name(folder))).first()

"""The farm's blocks and rows. A known row takes the file's values; an empty cell changes nothing."""

from collections import Counter, defaultdict
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import ForeignObjectRel, QuerySet
from django.utils.translation import gettext as _

from webapp.farms import layout
from webapp.farms.models import MAX_COVERAGE, Block, ImportBatch, Row
from webapp.farms.names import name_key, tidy
from webapp.farms.places import Places
from webapp.farms.validation import in_words
from webapp.forecasts.models import CurrentForecast, IssuedForecast
from webapp.reports.imports.headings import BLOCK, LENGTHS, ROW_SPELLINGS
from webapp.reports.sheet.columns import Column, squeezed
from webapp.reports.sheet.problems import SheetError, shown
from webapp.reports.sheet.reader import Sheet, Values
from webapp.reports.sheet.table import TOTAL
from webapp.surveys.models import BlockDay, RowDay

MAX_BLOCKS = 2000
MAX_ROWS = 100_000
FAR_FETCHED_LENGTH = 10_000  # of one row, in metres or in feet
ROW_FIELDS = ("plants", "length_m", "cultivar")
BLOCK_FIELDS = ("plant_spacing_m", "row_spacing_m", "habit")
WORKED_OUT = (RowDay, BlockDay, CurrentForecast, IssuedForecast)  # from other records, so nobody's work
HABITS = {"deciduous": "deciduous", "caduco": "deciduous", "evergreen": "evergreen", "siempreverde": "evergreen"}

length = partial(Column, kind="number", units=LENGTHS)
LAYOUTS = [
    [
        BLOCK,
        Column("row", "text", ROW_SPELLINGS, required=True, gaps=True),
        Column(
            "plants",
            "whole",
            ["bushes", "plant count", "number of plants", "plantas", "n plantas", "número de plantas", "arbustos"],
            required=True,
            gaps=True,
            high=1_000_000,
        ),
        Column("cultivar", "text", ["variety", "variedad"]),
        length(
            "length_m",
            spellings=["length", "row length", "largo", "longitud", ""],
            low=0.1,
            high=MAX_COVERAGE,
            far_fetched=FAR_FETCHED_LENGTH,
        ),
        length("plant_spacing_m", spellings=["plant spacing", "distancia entre plantas"], low=0.1, high=10),
        length("row_spacing_m", spellings=["row spacing", "distancia entre hileras"], low=0.3, high=20),
        Column("habit", "text", ["hábito"]),
    ]
]

Numbered = tuple[int, Values]


def load(batch: ImportBatch, sheet: Sheet) -> list[str]:
    if len(sheet.table.numbers) > MAX_ROWS or len(sheet.meanings["block"]) > MAX_BLOCKS:
        reason = _("One file may have at most %(blocks)d blocks and %(rows)d rows.")
        raise SheetError(reason % {"blocks": MAX_BLOCKS, "rows": MAX_ROWS})
    by_block: dict[str, list[Numbered]] = defaultdict(list)
    for number, line in sheet.lines():
        if problem := _problem(line):
            sheet.problems.add(number, problem)
        else:
            line["habit"] = HABITS.get(squeezed(line["habit"] or ""))
            line["cultivar"] = tidy(line["cultivar"] or "") or None
            by_block[name_key(line["block"])].append((number, line))
    places = Places(batch.farm)
    for key, lines in by_block.items():
        if key not in places.blocks and (doubt := _doubt(lines[0][1], by_block.keys() | places.blocks.keys())):
            sheet.problems.add(lines[0][0], doubt)
            continue
        try:
            block = _save_block(batch, sheet, places.blocks.get(key), lines)
            _save_rows(batch, sheet, places, block, lines)
        except ValidationError as error:
            sheet.problems.add(lines[0][0], in_words(error))
    return []


def _problem(line: Values) -> str:
    # Our own export gives every block's habit. Without it, a lone name is more likely a footnote than a bare block.
    if not line["row"] and (not line["habit"] or line["plants"] is not None or line["length_m"] is not None):
        return _("%(column)s is empty.") % {"column": "row"}
    if line["habit"] and squeezed(line["habit"]) not in HABITS:
        return _("habit “%(cell)s” is neither deciduous nor evergreen.") % {"cell": shown(line["habit"])}
    return ""


def _doubt(line: Values, keys: set[str]) -> str:
    """Why a new block may be a slip. Its plants would otherwise go missing from a block's yield, or count twice."""
    name = line["block"]
    if line["habit"]:
        return ""
    if TOTAL.fullmatch(name):
        return _("This looks like a line of totals. Remove it, or add a block of this name on the site first.")
    if name.endswith(".") and name_key(name.rstrip(".")) in keys:
        return _("block “%(cell)s” also appears without the full stop. Spell it one way.") % {"cell": shown(name)}
    return ""


def _agreed(sheet: Sheet, lines: list[Numbered], fields: tuple[str, ...]) -> dict[str, Any]:
    """The values that these lines, all about one row or block, give."""
    values: dict[str, tuple[int, Any]] = {}
    for number, line in lines:
        for field in fields:
            if line[field] is not None and values.setdefault(field, (number, line[field]))[1] != line[field]:
                reason = _("%(column)s differs from line %(line)d, which is about the same place.")
                sheet.problems.add(number, reason % {"column": field, "line": values[field][0]})
    return {field: value for field, (_number, value) in values.items()}


def _remember(batch: ImportBatch, thing: Block | Row, values: dict[str, Any]) -> dict[str, Any]:
    """The values that are news. What they replace is kept for undoing."""
    changes = {field: value for field, value in values.items() if getattr(thing, field) != value}
    if changes:
        batch.changed += 1
        before = {field: getattr(thing, field) for field in changes}
        kind = "block" if isinstance(thing, Block) else "row"
        batch.replaced.append({kind: thing.pk, "before": before, "after": changes})
    return changes


def _save_block(batch: ImportBatch, sheet: Sheet, block: Block | None, lines: list[Numbered]) -> Block:
    values = _agreed(sheet, lines, BLOCK_FIELDS)
    cultivars = Counter(line["cultivar"] for _number, line in lines if line["cultivar"])
    if cultivars and not (block and block.cultivar):
        values["cultivar"] = cultivars.most_common(1)[0][0]
    if block is None:
        batch.added += not any(line["row"] for _number, line in lines)
        return layout.create_block(farm=batch.farm, name=lines[0][1]["block"], batch=batch, **values)
    changes = _remember(batch, block, values)
    return layout.update_block(block, **changes) if changes else block


def _save_rows(batch: ImportBatch, sheet: Sheet, places: Places, block: Block, lines: list[Numbered]) -> None:
    by_row: dict[str, list[Numbered]] = defaultdict(list)
    for number, line in lines:
        if line["row"]:
            by_row[name_key(line["row"])].append((number, line))
    rows = []
    for key, about in by_row.items():
        values = _agreed(sheet, about, ROW_FIELDS)
        row = places.rows.get((block.pk, key))
        if values.get("cultivar") == block.cultivar and not (row and row.cultivar == block.cultivar):
            values["cultivar"] = ""  # so that the row goes on following its block
        if row is None:
            rows.append(Row(block=block, name=about[0][1]["row"], batch=batch, **values))
            batch.added += 1
        elif changes := _remember(batch, row, values):
            rows.append(_changed(row, changes))
        else:
            batch.skipped += 1
    layout.save_rows(block=block, rows=rows)


def _changed(row: Row, values: dict[str, Any]) -> Row:
    for field, value in values.items():
        setattr(row, field, value)
    return row


def undo(batch: ImportBatch) -> None:
    later = batch.farm.imports.filter(kind=batch.kind, pk__gt=batch.pk, undone_at=None, changed__gt=0).first()
    if later:
        reason = _("A later import, “%(name)s”, changed existing rows. Undo that one first.")
        raise ValidationError(reason % {"name": later.file_name})
    layout.stamp_farm(batch.farm)
    in_use = ValidationError(_("Surveys or picks now use blocks or rows from this import. Remove those first."))
    if _has_records(batch.rows.all()):
        raise in_use
    batch.rows.all().delete()
    for block in batch.blocks.filter(rows=None):
        if any(things.exists() for things in (block.picks, block.observations, block.photos)):
            raise in_use
        if not _has_records(Block.objects.filter(pk=block.pk)):
            block.delete()
    places = Places(batch.farm)
    blocks = {block.pk: block for block in places.blocks.values()}
    rows = {row.pk: row for row in places.rows.values()}
    restored = defaultdict(list)
    for change in batch.replaced:
        if changed_block := blocks.get(change.get("block")):
            layout.update_block(changed_block, **_to_put_back(changed_block, change))
        elif row := rows.get(change.get("row")):
            restored[row.block_id].append(_changed(row, _to_put_back(row, change)))
    for block_id, changed in restored.items():
        layout.save_rows(block=blocks[block_id], rows=changed)


def _has_records(places: QuerySet[Block] | QuerySet[Row]) -> bool:
    """Through every relation, so that a new kind of record is safe without a word here."""
    links = (
        field for field in places.model._meta.get_fields(include_hidden=True) if isinstance(field, ForeignObjectRel)
    )
    return any(
        link.field.model._default_manager.filter(**{f"{link.field.name}__in": places}).exists()
        for link in links
        if link.related_model not in WORKED_OUT
    )


def _to_put_back(thing: Block | Row, change: dict[str, Any]) -> dict[str, Any]:
    """What someone has corrected since the import stays."""
    return {field: old for field, old in change["before"].items() if getattr(thing, field) == change["after"][field]}

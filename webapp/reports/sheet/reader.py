"""A file's lines as checked values in metric units."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import time
from functools import partial
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from webapp.reports.formulas import unguard
from webapp.reports.sheet.columns import Column, Layout, Unit
from webapp.reports.sheet.conventions import Conventions, proven_marks
from webapp.reports.sheet.dates import Stamp, When, read_clock, read_stamp
from webapp.reports.sheet.grids import Cell
from webapp.reports.sheet.numbers import Number, is_missing, read_number
from webapp.reports.sheet.problems import CellError, Problems, Unanswered, shown
from webapp.reports.sheet.table import Table, find_table

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

Values = dict[str, Any]  # by column name; None where the cell is empty or the column absent


class Unusable(NamedTuple):
    """Stands in for a cell's value. It is far smaller than the error, of which there may be a million."""

    template: str
    column: Column
    cell: Cell

    @property
    def reason(self) -> str:
        column = self.column
        high = f"{column.high:.10g} {column.units[0].symbol}" if column.units else f"{column.high:.10g}"
        return self.template % {
            "column": column.name,
            "cell": shown(self.cell),
            "low": f"{column.low:.10g}",
            "high": high,
        }


@dataclass
class Sheet:
    table: Table
    names: list[str]
    meanings: dict[str, dict[Cell, Any]]  # each distinct cell's value, or Unusable
    problems: Problems

    def lines(self) -> Iterator[tuple[int, Values]]:
        """The good lines with their numbers. The others go to `problems`."""
        absent = dict.fromkeys(self.names)
        columns = [map(self.meanings[name].__getitem__, cells) for name, cells in self.table.cells.items()]
        for number, *values in zip(self.table.numbers, *columns, strict=True):
            errors = [value.reason for value in values if isinstance(value, Unusable)]
            if number in self.table.overflowing:
                errors = [_("It has more cells than the header. Put quotes around text or numbers with a comma.")]
            if errors:
                self.problems.add(number, " ".join(errors))
            else:
                yield number, absent | dict(zip(self.table.cells, values, strict=True))


def read_sheet(data: bytes, layouts: Sequence[Layout], answers: Mapping[str, str]) -> Sheet:
    """Raises SheetError or Unanswered. The first of the layouts that the file's header fits is used."""
    table = find_table(data, layouts, answers)
    columns = [placed.column for placed in table.header.placed.values()]
    conventions = Conventions(answers, table)
    numbers: dict[str, dict[Cell, Number]] = {}
    for column in columns:
        distinct = table.distinct[column.name]
        if column.kind in ("number", "whole"):
            numbers[column.name] = {cell: number for cell in distinct if (number := read_number(cell))}
            conventions.marks_seen |= proven_marks(numbers[column.name])
        elif column.kind == "date":
            conventions.iso_dates = all(ISO_DATE.match(str(cell)) for cell in distinct)
    meanings = {}
    for column in columns:
        convert = _converter(column, table, conventions, numbers.get(column.name, {}))
        meanings[column.name] = {cell: _meaning(column, cell, convert) for cell in table.distinct[column.name]}
    if conventions.questions:
        raise Unanswered(list(conventions.questions.values()))
    names = [column.name for layout in layouts for column in layout]
    return Sheet(table, names, meanings, Problems(caution=table.caution))


def _converter(
    column: Column, table: Table, conventions: Conventions, numbers: Mapping[Cell, Number]
) -> Callable[[Cell], object]:
    distinct = table.distinct[column.name]
    if column.kind == "text":
        # pandas writes 3.0 for row 3 as soon as one cell of the column is empty.
        floats = all(re.fullmatch(r"(\d+\.0)?", str(cell)) for cell in distinct)
        return partial(_text, column, floats)
    if column.kind == "time":
        return _clock
    if column.kind == "date":
        stamps = {cell: stamp for cell in distinct if (stamp := read_stamp(cell))}
        order = conventions.date_order(column, stamps)
        conventions.day_first = order == "day" and not conventions.iso_dates
        return partial(_when, stamps, order)
    unit = table.units[column.name]
    if column.units and unit is None and any(not number.unit for number in numbers.values()):
        unit = conventions.unit(column)
    return partial(_quantity, column, numbers, conventions.decimal_mark(column, numbers), unit)


def _meaning(column: Column, cell: Cell, convert: Callable[[Cell], object]) -> object:
    optional = not column.required or column.gaps
    if cell == "":
        return None if optional else Unusable(_("%(column)s is empty."), column, cell)
    try:
        return convert(cell)
    except CellError as error:
        if optional and column.kind != "text" and is_missing(cell):
            return None
        return Unusable(str(error), column, cell)


def _text(column: Column, floats: bool, cell: Cell) -> str:
    text = str(cell).removesuffix(".0") if floats or isinstance(cell, float) else str(cell)
    text = unicodedata.normalize("NFC", re.sub(r"[\t\r\n]+", " ", unguard(text))).strip()
    if len(text) > column.high:
        raise CellError(_("%(column)s “%(cell)s” is longer than %(high)s characters."))
    if CONTROL.search(text):
        raise CellError(_("%(column)s “%(cell)s” has an invisible control character. Type it again."))
    return text


def _clock(cell: Cell) -> time:
    if (clock := read_clock(cell)) is None:
        raise CellError(_("%(column)s “%(cell)s” is not a time of day. Write it like 14:30."))
    return clock


def _when(stamps: Mapping[Cell, Stamp], order: str, cell: Cell) -> When:
    if cell not in stamps:
        raise CellError(_("%(column)s “%(cell)s” is not a date with a year. Write it like 2026-07-31."))
    if order not in stamps[cell].readings:
        raise CellError(_("%(column)s “%(cell)s” has day and month the other way round from the lines above."))
    return When(stamps[cell].readings[order], stamps[cell].clock)


def _quantity(column: Column, numbers: Mapping[Cell, Number], mark: str, unit: Unit | None, cell: Cell) -> float:
    number = numbers.get(cell)
    if number is None or (number.unit and number.unit not in column.units_by_spelling):
        raise CellError(_("%(column)s “%(cell)s” is not a number."))
    value = number.readings[mark] if mark in number.readings else next(iter(number.readings.values()))
    if unit := column.units_by_spelling.get(number.unit, unit):
        value = unit.to_metric(value)
    if value < 0 <= column.low:
        raise CellError(_("%(column)s “%(cell)s” is negative."))
    if not column.low <= value <= column.high:
        raise CellError(_("%(column)s “%(cell)s” is not between %(low)s and %(high)s."))
    if column.kind != "whole":
        return value + 0.0  # without the sign of a negative zero
    if not value.is_integer():
        raise CellError(_("%(column)s “%(cell)s” is not a whole number."))
    return int(value)

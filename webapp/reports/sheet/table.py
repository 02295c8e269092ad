"""Finds the table in a file and gathers its cells by column."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from django.utils.translation import gettext as _

from webapp.reports.sheet.columns import Header, Layout, Unit, as_header, squeezed
from webapp.reports.sheet.grids import MAX_COLUMNS, BadQuoting, Cell, Grid, grids_of
from webapp.reports.sheet.numbers import is_missing
from webapp.reports.sheet.problems import Question, SheetError, Unanswered

LINES_ABOVE_HEADER = 50
MAX_DISTINCT_CELLS = 2_000_000  # memory follows these, since a value that repeats is kept and read once
TOTAL = re.compile(r"(?:grand |sub-?)?(?:total(?:s|es)?|suma?)\b", re.IGNORECASE)


@dataclass
class Table:
    """`cells[name][i]` stood on line `numbers[i]`. `distinct[name]` has each of its cells once, in order."""

    header: Header
    separator: str
    units: dict[str, Unit | None]
    cells: dict[str, list[Cell]]
    distinct: dict[str, dict[Cell, Cell]]
    caution: str
    numbers: list[int] = field(default_factory=list)
    overflowing: set[int] = field(default_factory=set)
    totals: int = 0

    def first_line(self, name: str, cell: Cell) -> int:
        return self.numbers[self.cells[name].index(cell)]


def find_table(data: bytes, layouts: Sequence[Layout], answers: Mapping[str, str]) -> Table:
    found = [(grid, *_best_header(grid, layouts)) for grid in grids_of(data)]
    worksheets = {grid.worksheet: grid.worksheet for grid, _line, header in found if not header.missing}
    if len(worksheets) > 1:
        if answers.get("sheet") not in worksheets:
            raise Unanswered([Question("sheet", _("Several worksheets have such a table. Which one?"), worksheets)])
        found = [each for each in found if each[0].worksheet == answers["sheet"]]
    if not any(header.placed for _grid, _line, header in found):
        needed = ", ".join(column.name for column in layouts[0] if column.required)
        reason = _(
            "No header was found in the first %(lines)d lines. The file must be CSV or xlsx, with these columns: "
            "%(columns)s."
        )
        raise SheetError(reason % {"lines": LINES_ABOVE_HEADER, "columns": needed})
    grid, line, header = max(found, key=lambda each: _fit(each[2]))
    header.check(line, grid.caution)
    return _gather(grid, line, header)


def _fit(header: Header) -> tuple[bool, int]:
    return not header.missing, len(header.placed)


def _best_header(grid: Grid, layouts: Sequence[Layout]) -> tuple[int, Header]:
    best = 0, as_header([], layouts[0])
    with suppress(BadQuoting):
        for number, cells in islice(grid.lines(), LINES_ABOVE_HEADER + 1):
            for layout in layouts:
                header = as_header(cells, layout)
                if not header.missing:
                    return number, header
                if _fit(header) > _fit(best[1]):
                    best = number, header
    return best


def _gather(grid: Grid, header_line: int, header: Header) -> Table:
    names = list(header.placed)
    indexes = [placed.position for placed in header.placed.values()]
    headings = [str(header.cells[index]).strip() for index in indexes]
    units = {name: placed.unit for name, placed in header.placed.items()}
    table = Table(
        header, grid.separator, units, {name: [] for name in names}, {name: {} for name in names}, grid.caution
    )
    width = len(header.cells)
    for number, line in grid.lines():
        if number <= header_line or not line:
            continue
        if len(line) < width:
            line = [*line, *[""] * (width - len(line))]
        cells = [cell.strip() if isinstance(cell := line[index], str) else cell for index in indexes]
        if cells.count("") == len(cells) or cells == headings or (not table.numbers and _took_units(table, cells)):
            continue
        if _is_total(header, cells):
            table.totals += 1
            continue
        if width < MAX_COLUMNS and any(str(cell).strip() for cell in line[width:]):
            table.overflowing.add(number)
        table.numbers.append(number)
        for name, cell in zip(names, cells, strict=True):
            table.cells[name].append(table.distinct[name].setdefault(cell, cell))
        if sum(map(len, table.distinct.values())) > MAX_DISTINCT_CELLS:
            reason = _("The file has over %(limit)s different values. Split it into smaller files.")
            raise SheetError(reason % {"limit": f"{MAX_DISTINCT_CELLS:,}"})
    return table


def _took_units(table: Table, cells: list[Cell]) -> bool:
    """Whether the line is a row of units under the header, which then count as the headings' own."""
    if any(char.isdigit() for cell in cells for char in str(cell)):
        return False
    columns = [placed.column for placed in table.header.placed.values()]
    given = {
        column.name: column.units_by_spelling.get(squeezed(str(cell)))
        for column, cell in zip(columns, cells, strict=True)
        if column.units and not is_missing(cell)
    }
    if not given:
        return all(map(is_missing, cells))
    if any(unit is None or table.units[name] not in (None, unit) for name, unit in given.items()):
        return False
    table.units.update(given)
    return True


def _is_total(header: Header, cells: list[Cell]) -> bool:
    """A line that says “total” and lacks what a real line has, so that a block may still be called Total."""
    if not any(TOTAL.match(cell) for cell in cells if isinstance(cell, str)):
        return False
    by_name = dict(zip(header.placed, cells, strict=True))
    if "date" in by_name:
        return by_name["date"] == "" or bool(TOTAL.match(str(by_name["date"])))
    names = [
        name for name, (column, _index, _unit) in header.placed.items() if column.required and column.kind == "text"
    ]
    return any(by_name[name] == "" for name in names)

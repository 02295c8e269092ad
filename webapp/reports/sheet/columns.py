"""What a table's columns are, and which heading in a file means which."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from django.utils.translation import gettext as _

from webapp.farms import units
from webapp.reports.sheet.grids import MAX_COLUMNS, Cell
from webapp.reports.sheet.problems import SheetError, shown

LONGEST_HEADING = 100
BRACKETED = re.compile(r"\(.*?\)|\[.*?\]")


@lru_cache(maxsize=4096)
def squeezed(text: str) -> str:
    """Letters and digits alone, without case or accents: “Semi-Ripe ” and “semi_ripe” are the same word."""
    text = unicodedata.normalize("NFKD", text.replace("º", "")).casefold()
    return "".join(char for char in text if char.isalnum() or char == "%")


@dataclass(frozen=True)
class Unit:
    scale: units.Unit
    spellings: str

    @property
    def symbol(self) -> str:
        return self.scale.symbol

    def to_metric(self, value: float) -> float:
        return value if self.scale.size == 1 else round(self.scale.to_metric(value), 4)


@dataclass(frozen=True)
class Column:
    """`spellings` are other headings, best first; an empty one lets a bare unit head the column."""

    name: str
    kind: Literal["text", "number", "whole", "date", "time"]
    spellings: Sequence[str] = ()
    required: bool = False
    gaps: bool = False  # a required column whose cells may be empty
    low: float = 0
    high: float = 100  # for text, the length
    far_fetched: float = math.inf  # allowed, but never what a number like 12.345 is meant as
    units: Sequence[Unit] = ()
    usual_unit: bool = False  # the first unit goes without saying

    @cached_property
    def units_by_spelling(self) -> dict[str, Unit]:
        return {spelling: unit for unit in self.units for spelling in unit.spellings.split()}

    @cached_property
    def headings(self) -> dict[str, tuple[int, Unit | None]]:
        """Every heading that means this column, with its rank and the unit it gives."""
        found = {squeezed(self.name): (0, self.units[0] if self.units else None)}
        for spelling in self.spellings:
            for suffix, unit in [*self.units_by_spelling.items(), ("", None)]:
                found.setdefault(squeezed(spelling) + suffix, (len(found), unit))
        found.pop("", None)
        return found

    def match(self, heading: str) -> tuple[int, Unit | None] | None:
        if exact := self.headings.get(squeezed(heading)):
            return exact
        # What is in brackets beside a quantity may be a unit that we do not know, so it is never dropped.
        return None if self.units else self.headings.get(squeezed(BRACKETED.sub("", heading)))


Layout = Sequence[Column]


class Placed(NamedTuple):
    column: Column
    position: int
    unit: Unit | None


@dataclass
class Header:
    cells: Sequence[Cell]
    placed: Mapping[str, Placed]
    missing: list[str]
    doubled: list[str] = field(default_factory=list)

    @property
    def ignored(self) -> list[str]:
        used = {placed.position for placed in self.placed.values()}
        return [shown(cell) for index, cell in enumerate(self.cells) if index not in used and str(cell).strip()]

    def check(self, line: int, caution: str) -> None:
        if self.missing:
            reason = _("Line %(line)d looks like the header, but it has no column for: %(missing)s. It has: %(found)s.")
            found = ", ".join(shown(cell) for cell in self.cells if cell != "")
            reason %= {"line": line, "missing": ", ".join(self.missing), "found": found}
            raise SheetError(f"{reason} {caution}".strip())
        if self.doubled:
            reason = _("Line %(line)d has two columns headed “%(heading)s”. Remove or rename one.")
            raise SheetError(reason % {"line": line, "heading": self.doubled[0]})


def as_header(cells: Sequence[Cell], layout: Layout) -> Header:
    """The line read as if it were the header."""
    cells = cells[:MAX_COLUMNS]
    free = {i: cell for i, cell in enumerate(cells) if isinstance(cell, str) and 0 < len(cell) <= LONGEST_HEADING}
    placed, doubled = {}, []
    for column in layout:
        matches = sorted((match[0], i, match[1]) for i, cell in free.items() if (match := column.match(cell)))
        if matches:
            rank, index, unit = matches[0]
            if len(matches) > 1 and matches[1][0] == rank:
                doubled.append(shown(free[index]))
            placed[column.name] = Placed(column, index, unit)
            del free[index]
    missing = [column.name for column in layout if column.required and column.name not in placed]
    return Header(cells, placed, missing, doubled)

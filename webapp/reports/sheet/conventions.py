"""Settles what a file's doubtful cells mean from its other cells, or else has the question to ask."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from webapp.reports.sheet.columns import Column, Unit, squeezed
from webapp.reports.sheet.dates import ORDERS, Stamp
from webapp.reports.sheet.grids import Cell
from webapp.reports.sheet.numbers import Number
from webapp.reports.sheet.problems import Question, shown
from webapp.reports.sheet.table import Table

QUESTIONS = ("first", "decimal", "unit", "sheet")
DECIMAL_MARKS = {"point": ".", "comma": ","}
FAR_FETCHED = 100_000  # kilograms in one weighing, bushes in one count or metres in one row


@dataclass
class Conventions:
    """Where a method adds a question, what it returns only lets reading go on to find the other questions."""

    answers: Mapping[str, str]
    table: Table
    marks_seen: set[str] = field(default_factory=set)
    iso_dates: bool = True
    day_first: bool = False
    questions: dict[str, Question] = field(default_factory=dict)

    def date_order(self, column: Column, stamps: Mapping[Cell, Stamp]) -> str:
        proofs = [next(iter(stamp.readings)) for stamp in stamps.values() if len(stamp.readings) == 1]
        if proofs:
            return proofs[0]  # a later date in the other order is then refused, by line
        if self.answers.get("first") in ORDERS:
            return self.answers["first"]
        for cell, stamp in stamps.items():
            if stamp.ambiguous:
                text = _("Line %(line)d has the date “%(cell)s”. Does the day or the month come first?")
                choices = {order: date_format(day, "j F Y") for order, day in stamp.readings.items()}
                self._ask("first", text % self._about(column, cell), choices)
                break
        return ORDERS[0]

    def decimal_mark(self, column: Column, numbers: Mapping[Cell, Number]) -> str:
        """The decimal mark of this column's cells that read like 1.234 or 1,234."""
        doubtful = [cell for cell, number in numbers.items() if number.ambiguous]
        if not doubtful:
            return "."
        if answer := DECIMAL_MARKS.get(self.answers.get("decimal", "")):
            return answer
        proven = proven_marks(numbers) or self.marks_seen
        if len(proven) == 1:
            return next(iter(proven))
        marks = {mark for cell in doubtful for mark in DECIMAL_MARKS.values() if mark in str(cell)}
        if not proven and len(marks) == 1 and (mark := self._only_sense(column, marks.pop(), numbers, doubtful)):
            return mark
        cell = doubtful[0]
        text = _("Line %(line)d has “%(cell)s” under %(column)s. Is the decimal mark a point or a comma?")
        choices = {name: _in_words(numbers[cell].readings[mark]) for name, mark in DECIMAL_MARKS.items()}
        self._ask("decimal", text % self._about(column, cell), choices)
        return "."

    def _only_sense(self, column: Column, mark: str, numbers: Mapping[Cell, Number], doubtful: list[Cell]) -> str:
        """The decimal mark, if anything settles it, where `mark` is the only one in the doubtful cells."""
        as_thousands = max(abs(value) for cell in doubtful for value in numbers[cell].readings.values())
        if column.kind == "whole" and column.high >= 1000:
            # A count has no decimals, and spreadsheets pair these thousands marks with these separators.
            return {(",", ","): ".", (".", ";"): ","}.get((mark, self.table.separator), "")
        if as_thousands > min(column.high, column.far_fetched):
            return mark
        if (mark, self.table.separator) == (".", ",") and self.iso_dates and as_thousands >= FAR_FETCHED:
            return mark  # a script's 812.345 is not 812 tonnes
        if any(not number.ambiguous and 100 <= min(number.readings.values()) < 1000 for number in numbers.values()):
            return ""  # beside 850, 1.234 looks like a thousand and more
        return mark if mark == self._usual_mark() else ""

    def _usual_mark(self) -> str:
        """The decimal mark that goes with the way the file is written, if any."""
        if self.table.separator == ";":  # which spreadsheets use where the comma is taken
            return ","
        # Google Sheets puts commas between cells in every country, so headings and dates must look English too.
        header = self.table.header
        block = header.placed.get("block")
        english = block is not None and squeezed(str(header.cells[block.position])) == "block"
        return "." if self.table.separator == "," and english and not self.day_first else ""

    def unit(self, column: Column) -> Unit:
        """The unit of a column whose heading gives none."""
        if column.usual_unit:
            return column.units[0]
        if answer := column.units_by_spelling.get(self.answers.get("unit", "").lower()):
            return answer
        heading = self.table.header.cells[self.table.header.placed[column.name].position]
        text = _("The file does not give the unit of “%(heading)s”. Which is it?") % {"heading": shown(heading)}
        self._ask("unit", text, {unit.spellings.split()[0]: unit.symbol for unit in column.units})
        return column.units[0]

    def _about(self, column: Column, cell: Cell) -> dict[str, object]:
        return {"line": self.table.first_line(column.name, cell), "cell": shown(cell), "column": column.name}

    def _ask(self, name: str, text: str, choices: dict[str, str]) -> None:
        self.questions.setdefault(name, Question(name, text, choices))


def proven_marks(numbers: Mapping[Cell, Number]) -> set[str]:
    return {next(iter(number.readings)) for number in numbers.values() if len(number.readings) == 1}


def _in_words(value: float) -> str:
    """Rounded, so that the choice itself has no mark to misread."""
    if abs(value) >= 1000:
        return f"{value:.0f}"
    return _("about %(number)d") % {"number": round(value)}

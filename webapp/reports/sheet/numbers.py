"""Numbers with either decimal mark, thousands marks, and perhaps a unit typed beside them."""

import re
import unicodedata
from typing import NamedTuple

from webapp.reports.sheet.columns import squeezed
from webapp.reports.sheet.grids import Cell

LONGEST_NUMBER = 60
MISSING = {"", "na", "nd", "sd", "nan", "null", "none"}  # squeezed, so also n/a, s/d, #N/A and a dash
NUMBER = re.compile(r"(?P<sign>[+-]?) ?(?P<digits>[0-9.,' ]*[0-9][.,]?)(?P<exponent>[eE][+-]?[0-9]{1,3})?(?P<unit>\D*)")
# The thousands marks that go with each decimal mark.
FORMS = {
    ".": re.compile(r"(?P<whole>[0-9]*|[1-9][0-9]{0,2}(?:[,' ][0-9]{3})+)(?:\.(?P<fraction>[0-9]*))?"),
    ",": re.compile(r"(?P<whole>[0-9]*|[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+)(?:,(?P<fraction>[0-9]*))?"),
}
TYPOGRAPHY = str.maketrans("−–’º", "--'°")


class Number(NamedTuple):
    """A cell's value under each decimal mark that can explain it."""

    point: float | None
    comma: float | None
    unit: str = ""

    @property
    def readings(self) -> dict[str, float]:
        return {mark: value for mark, value in ((".", self.point), (",", self.comma)) if value is not None}

    @property
    def ambiguous(self) -> bool:
        return self.point is not None and self.comma is not None and self.point != self.comma


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and len(cell) < LONGEST_NUMBER and squeezed(cell) in MISSING


def read_number(cell: Cell) -> Number | None:
    if isinstance(cell, float):
        return Number(cell, cell)
    if len(cell) > LONGEST_NUMBER:
        return None
    match = NUMBER.fullmatch(unicodedata.normalize("NFKC", cell.translate(TYPOGRAPHY)).lstrip("'"))
    if not match or match["unit"].strip().startswith(("-", "+")):
        return None
    readings = {}
    for mark, form in FORMS.items():
        if parts := form.fullmatch(match["digits"]):
            whole = re.sub(r"\D", "", parts["whole"])
            readings[mark] = float(f"{match['sign']}{whole}.{parts['fraction'] or 0}{match['exponent'] or ''}")
    if match["exponent"] and len(set(readings.values())) > 1:  # nobody groups thousands before an exponent
        readings = {mark: value for mark, value in readings.items() if mark in match["digits"]}
    return Number(readings.get("."), readings.get(","), squeezed(match["unit"])) if readings else None

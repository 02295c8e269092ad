"""The ways in which a file's bytes can be laid out as lines of cells."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from bs4 import UnicodeDammit
from django.utils.translation import gettext as _

from webapp.reports.sheet.problems import SheetError, shown

MIB = 2**20
MAX_BYTES = 100 * MIB
MAX_LINES = 600_000  # room for the whole export of a farm with 500,000 observations
MAX_COLUMNS = 200  # NOAA's widest daily export has about 130
MAX_CSV_CELLS = 20_000_000
MAX_UNPACKED_BYTES = 64 * MIB
# openpyxl's memory follows the number of XML tags, not bytes. A filled cell is four, so this is 500,000 cells.
MAX_TAGS = 2_000_000
MAX_LAYOUT_TAGS = 200_000  # styles and the like, of which each tag becomes a large object
MAX_WORKSHEETS = 200

ENCODINGS = ["utf-8", "cp1252"]  # the second is what Excel writes in English and Spanish
SEPARATORS = ",;\t|"
ACCENTED_WORD = re.compile(r'(?<![^\s,;|"])[^\s,;|"]*?[^\x00-\x7f][^\s,;|"]*', re.ASCII)
ZIP = b"PK\x03\x04"
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # .xls, and .xlsx with a password

Cell = str | float  # a float is a number that a workbook stored as one, so its decimal mark is beyond doubt
Lines = Iterator[tuple[int, Sequence[Cell]]]


@dataclass(frozen=True)
class Grid:
    """A worksheet, or a text split at one separator. `lines()` starts from the top at each call."""

    lines: Callable[[], Lines]
    separator: str = ""
    worksheet: str = ""
    caution: str = ""  # for whoever imports it, whether that works or not


class BadQuoting(SheetError):
    """Expected when a text is split at the wrong separator."""


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise SheetError(_("The file is over %(limit)d MB. Split it into smaller files.") % {"limit": MAX_BYTES / MIB})


def grids_of(data: bytes) -> list[Grid]:
    check_size(len(data))
    if data.startswith(COMPOUND_FILE):
        raise SheetError(_("This is an old .xls workbook, or it has a password. Save it as plain .xlsx or CSV."))
    return _worksheets(data) if data.startswith(ZIP) else _splittings(data)


def _too_long() -> SheetError:
    return SheetError(
        _("The file has over %(limit)s lines. Split it into smaller files.") % {"limit": f"{MAX_LINES:,}"}
    )


def _splittings(data: bytes) -> list[Grid]:
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise _too_long()
    if sum(data.count(separator.encode()) for separator in SEPARATORS) > MAX_CSV_CELLS:
        raise SheetError(_("The file has over %(limit)s cells. Split it.") % {"limit": f"{MAX_CSV_CELLS:,}"})
    decoded = UnicodeDammit(data, user_encodings=ENCODINGS)
    # As UTF-8 again, since a StringIO would take four bytes for each character.
    text = (decoded.unicode_markup or "").encode(errors="replace")
    if not text or text.isspace():
        raise SheetError(_("The file is empty."))
    caution = _about_accents(decoded)
    return [Grid(partial(_split, text, separator), separator, caution=caution) for separator in SEPARATORS]


def _about_accents(decoded: UnicodeDammit) -> str:
    """Only a person can tell older encodings apart: a Mac's “ñ” is the byte of Windows' dash."""
    if (decoded.original_encoding or "").startswith("utf") and not decoded.contains_replacement_characters:
        return ""
    found = islice(ACCENTED_WORD.finditer(decoded.unicode_markup or ""), 100)
    words = list(dict.fromkeys(f"“{shown(word[0])}”" for word in found))[:3]
    text = _(
        "The file is not saved as UTF-8, so its accents may be misread. They came out as in %(words)s. "
        "If that is wrong, save it as CSV UTF-8 or xlsx and import that instead."
    )
    return text % {"words": ", ".join(words)} if words else ""


def _split(text: bytes, separator: str) -> Lines:
    stream = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        reason = _("Line %(line)d has a quotation mark that is out of place or never closed, or a very long cell.")
        raise BadQuoting(reason % {"line": number}) from error


@contextmanager
def _damage_reported() -> Iterator[None]:
    # openpyxl has no error type of its own for a damaged workbook: it lets through whatever its parts raise.
    try:
        yield
    except SheetError:
        raise
    except Exception as error:
        raise SheetError(_("This is not an xlsx workbook, or it is damaged. Save it again as .xlsx or CSV.")) from error


def _worksheets(data: bytes) -> list[Grid]:
    import openpyxl  # a tenth of a second that only workbooks should cost

    with _damage_reported(), warnings.catch_warnings(action="ignore"):
        _refuse_bombs(data)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return [Grid(partial(_worksheet_lines, sheet), worksheet=sheet.title) for sheet in visible[:MAX_WORKSHEETS]]


def _refuse_bombs(data: bytes) -> None:
    too_large = SheetError(_("The workbook is too large to open. Save the sheet as CSV, which can be far longer."))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise too_large
        tags = 0
        for part in parts:
            with archive.open(part) as stream:
                in_part = stream.read(part.file_size).count(b"<")
            tags += in_part
            is_layout = part.filename.endswith(("styles.xml", "workbook.xml", "Types].xml", ".rels"))
            if tags > MAX_TAGS or (is_layout and in_part > MAX_LAYOUT_TAGS):
                raise too_large


def _worksheet_lines(sheet: Any) -> Lines:
    with _damage_reported():
        sheet.reset_dimensions()  # some programs declare A1:A1, which would hide the data
        for number, values in enumerate(sheet.iter_rows(max_col=MAX_COLUMNS, values_only=True), 1):
            if number > 2**20:  # Excel's last line
                raise _too_long()
            empty = values.count(None) == len(values)
            yield number, () if empty else ["" if value is None else _cell(value) for value in values]


def _cell(value: object) -> Cell:
    # str() spells dates, times and durations in ISO form.
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else str(value)

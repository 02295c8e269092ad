"""Dates and times of day in the spellings of English- and Spanish-speaking farms."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import NamedTuple

from webapp.reports.sheet.grids import Cell

LONGEST_DATE = 60
ORDERS = ("day", "month")  # which comes first
SERIAL_EPOCH = date(1899, 12, 30)  # day 0 of Excel's and LibreOffice's numbering
SERIALS = range(25_569, 73_051)  # 1970 to 2099; a smaller number is more likely a mistake than a date
CENTURY_PIVOT = 69  # POSIX's rule for two-digit years
MONTH_NAMES = (
    "january jan enero ene",
    "february feb febrero",
    "march mar marzo",
    "april apr abril abr",
    "may mayo",
    "june jun junio",
    "july jul julio",
    "august aug agosto ago",
    "september sep sept septiembre setiembre set",
    "october oct octubre",
    "november nov noviembre",
    "december dec diciembre dic",
)
MONTHS = {name: month for month, names in enumerate(MONTH_NAMES, 1) for name in names.split()}
FILLERS = re.compile(
    r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
    r"|lun(?:es)?|martes|mie(?:rcoles)?|jue(?:ves)?|vie(?:rnes)?|sab(?:ado)?|dom(?:ingo)?|del?|of|st|nd|rd|th|t"
)
CLOCK = re.compile(
    r"(?<![0-9])(?P<hour>[0-9]{1,2})(?:[:h](?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2})(?:[.,](?P<part>[0-9]+))?)?"
    r"|(?= ?[ap]\.? ?m))"
    r" ?(?:(?P<half>[ap])\.? ?m\.?|h|hrs?\.?)?"
    r" ?(?:(?P<utc>z|utc)|(?P<sign>[+-])(?P<hours>[0-9]{2}):?(?P<minutes>[0-9]{2})?)?$"
)


class Stamp(NamedTuple):
    """A cell's day under each order of day and month that can explain it, and its time if it has one."""

    readings: dict[str, date]
    clock: time | None = None

    @property
    def ambiguous(self) -> bool:
        return len(set(self.readings.values())) > 1


class When(NamedTuple):
    day: date
    clock: time | None


def read_stamp(cell: Cell) -> Stamp | None:
    text = _plain(cell)
    if re.fullmatch(r"[0-9]{5}(?:[.,][0-9]+)?", text):
        return _serial(float(text.replace(",", ".")))
    clock = None
    if match := CLOCK.search(text):
        text, clock = text[: match.start()], _clock(match)
        if clock is None:
            return None
    words = [word for word in re.findall(r"[0-9]+|[^\W0-9]+", text) if not FILLERS.fullmatch(word)]
    readings = {}
    for order, (year, month, day) in _arrangements(words).items():
        with suppress(ValueError, OverflowError):
            readings[order] = date(_year(year), MONTHS.get(month) or int(month), int(day))
    # Spreadsheets and databases write midnight beside a date that never had a time.
    return Stamp(readings, None if clock == time(0) else clock) if readings else None


def read_clock(cell: Cell) -> time | None:
    text = _plain(cell)
    if re.fullmatch(r"0[.,][0-9]{3,}", text) or (isinstance(cell, float) and 0 <= cell < 1):
        return _share_of_day(float(text.replace(",", ".")))
    match = CLOCK.match(text)
    return _clock(match) if match else None


def _plain(cell: Cell) -> str:
    text = str(cell).removesuffix(".0")
    if len(text) > LONGEST_DATE:
        return ""
    return "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char)).lower()


def _arrangements(words: list[str]) -> dict[str, tuple[str, str, str]]:
    match words:
        case [digits] if len(digits) == 8:
            return dict.fromkeys(ORDERS, (digits[:4], digits[4:6], digits[6:]))
        case [year, month, day] if len(year) == 4 and year.isdigit():
            return dict.fromkeys(ORDERS, (year, month, day))
        case [first, second, year] if first in MONTHS:
            return dict.fromkeys(ORDERS, (year, first, second))
        case [first, second, year] if second in MONTHS:
            return dict.fromkeys(ORDERS, (year, second, first))
        case [first, second, year]:
            return {"day": (year, second, first), "month": (year, first, second)}
    return {}


def _year(digits: str) -> int:
    year = int(digits)
    if len(digits) == 2:
        return year + (1900 if year >= CENTURY_PIVOT else 2000)
    if not 1800 <= year <= 2200:
        raise ValueError(digits)
    return year


def _serial(days: float) -> Stamp | None:
    if int(days) not in SERIALS:
        return None
    day = SERIAL_EPOCH + timedelta(days=int(days))
    return Stamp(dict.fromkeys(ORDERS, day), _share_of_day(days % 1) if days % 1 else None)


def _share_of_day(share: float) -> time:
    seconds = min(round(share * 86_400), 86_399)
    return datetime.fromtimestamp(seconds, UTC).time()


def _clock(match: re.Match[str]) -> time | None:
    hour = int(match["hour"])
    if match["half"]:
        if hour > 12:
            return None
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    try:
        zone = UTC if match["utc"] else None
        if match["sign"]:
            offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
            zone = timezone(-offset if match["sign"] == "-" else offset)
        microseconds = int((match["part"] or "").ljust(6, "0")[:6])
        return time(hour, int(match["minute"] or 0), int(match["second"] or 0), microseconds, zone)
    except ValueError:
        return None

"""Daily low and high temperatures, from a line a day or from readings through the day."""

from collections import defaultdict
from dataclasses import replace
from datetime import date, time
from functools import partial
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from webapp.farms.entries import Outcome
from webapp.farms.models import ImportBatch, WeatherDay
from webapp.farms.validation import in_words
from webapp.farms.weather import check_weather, record_weather
from webapp.reports.imports.entries import moment_of
from webapp.reports.imports.headings import CELSIUS, DATE, FAHRENHEIT, TIME
from webapp.reports.sheet.columns import Column
from webapp.reports.sheet.problems import SheetError
from webapp.reports.sheet.reader import Sheet

QUARTERS = 4  # a day needs a reading in each six hours, or its low or its high may have been missed


def _spellings(*extremes: str) -> list[str]:
    forms = (
        "t {}",
        "temp {}",
        "{} temp",
        "temperature {}",
        "{} temperature",
        "temperature 2m {}",
        "temperatura {}",
        "{}",
    )
    return [form.format(extreme) for form in forms for extreme in extremes]


temperature = partial(Column, kind="number", required=True, gaps=True, low=-60, high=60, units=[CELSIUS, FAHRENHEIT])
DAY = replace(DATE, spellings=[*DATE.spellings, "timestamp", "time"])
LAYOUTS = [
    [
        DAY,
        temperature("tmin_c", spellings=_spellings("min", "minimum", "low", "mínima")),
        temperature("tmax_c", spellings=_spellings("max", "maximum", "high", "hi", "máxima")),
        TIME,
    ],
    [
        DAY,
        temperature(
            "temperature_c",
            spellings=["temperature", "temperature 2m", "temp", "air temperature", "air temp", "temperatura"],
        ),
        TIME,
    ],
]


class Reading(NamedTuple):
    line: int
    clock: time | None
    low: float | None
    high: float | None


def load(batch: ImportBatch, sheet: Sheet) -> list[str]:
    by_day = _readings(batch, sheet)
    # A daily file may stamp each line with one time of day; only several times show readings through the day.
    through_day = any(len({reading.clock for reading in readings}) > 1 for readings in by_day.values())
    if by_day and not through_day and "temperature_c" in sheet.meanings:
        raise SheetError(_("The file has one temperature a day. It needs a low and a high, or hourly readings."))
    days = []
    for day, readings in by_day.items():
        known = [reading for reading in readings if reading.low is not None and reading.high is not None]
        if not through_day:
            _refuse_disagreement(sheet, known)
        elif len({(reading.clock or time(0)).hour * QUARTERS // 24 for reading in known}) < QUARTERS:
            continue
        if known:
            low, high = min(reading.low or 0 for reading in known), max(reading.high or 0 for reading in known)
            days.append(WeatherDay(farm=batch.farm, day=day, tmin_c=low, tmax_c=high))
            try:
                check_weather(days[-1])
            except ValidationError as error:
                sheet.problems.add(known[0].line, in_words(error))
    if sheet.problems.count:
        return []
    if by_day and not days:
        raise SheetError(_("No day in the file has both its lowest and its highest temperature."))
    # A fetched day that comes back in an export is not the farm's own record of it.
    stored = set(batch.farm.weather.values_list("day", "tmin_c", "tmax_c"))
    outcomes = record_weather(
        batch.farm, [day for day in days if (day.day, day.tmin_c, day.tmax_c) not in stored], batch
    )
    batch.added, batch.changed = outcomes.count(Outcome.STORED), outcomes.count(Outcome.CONFLICT)
    batch.skipped = len(days) - batch.added - batch.changed
    gaps = len(by_day) - len(days)
    note = ngettext(
        "%(count)d day was left out because temperatures are missing.",
        "%(count)d days were left out because temperatures are missing.",
        gaps,
    )
    return [note % {"count": gaps}] if gaps else []


def _readings(batch: ImportBatch, sheet: Sheet) -> dict[date, list[Reading]]:
    by_day = defaultdict(list)
    single = "temperature_c" in sheet.meanings
    for number, line in sheet.lines():
        moment = moment_of(batch.farm, line)
        if single:
            day, low, high = moment.date() if moment else line["date"].day, line["temperature_c"], line["temperature_c"]
        else:  # a day's summary belongs to the day it names, even when stamped midnight UTC
            day, low, high = line["date"].day, line["tmin_c"], line["tmax_c"]
        by_day[day].append(Reading(number, moment.time() if moment else None, low, high))
    return by_day


def _refuse_disagreement(sheet: Sheet, readings: list[Reading]) -> None:
    for reading in readings[1:]:
        if (reading.low, reading.high) != (readings[0].low, readings[0].high):
            reason = _("Line %(line)d has other temperatures for the same day. Import one station at a time.")
            sheet.problems.add(reading.line, reason % {"line": readings[0].line})

"""A farm's daily temperatures: one line a day, from the best source that has it."""

import datetime as dt
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from webapp.farms.entries import Outcome
from webapp.farms.layout import lock_farm, stamp_farm
from webapp.farms.models import Farm, ImportBatch, WeatherDay
from webapp.farms.validation import check_fields

RANK: dict[str, int] = {WeatherDay.Source.OUTLOOK: 0, WeatherDay.Source.OPEN_METEO: 1, WeatherDay.Source.FARM: 2}
VALUES = ["tmin_c", "tmax_c", "source", "batch_id"]
MAX_DAYS_AHEAD = 16  # the longest daily weather forecast


def check_weather(day: WeatherDay) -> None:
    check_fields(day)
    if day.tmin_c > day.tmax_c:
        raise ValidationError(_("The lowest temperature is above the highest."))
    if day.day > day.farm.today() + dt.timedelta(MAX_DAYS_AHEAD):
        raise ValidationError(_("%(day)s is in the future.") % {"day": day.day.isoformat()}, "future")


def _reading(day: WeatherDay) -> tuple[float, float, str]:
    return round(day.tmin_c, 2), round(day.tmax_c, 2), day.source


@transaction.atomic
def record_weather(farm: Farm, days: Sequence[WeatherDay], batch: ImportBatch | None = None) -> list[Outcome]:
    """Here a conflict replaces the stored day, and the batch keeps the old values for an undo."""
    lock_farm(farm.pk)
    known = {day.day: day for day in farm.weather.all()}
    writes: dict[dt.date, WeatherDay] = {}
    outcomes = []
    for day in days:
        day.farm, day.batch = farm, batch
        old = known.get(day.day)
        if old and (RANK[old.source] > RANK[day.source] or _reading(old) == _reading(day)):
            outcomes.append(Outcome.DUPLICATE)
            continue
        if old and batch and day.day not in writes:
            batch.replaced.append({"day": old.day.isoformat()} | {name: getattr(old, name) for name in VALUES})
        outcomes.append(Outcome.CONFLICT if old else Outcome.STORED)
        known[day.day] = writes[day.day] = day
    if writes:
        WeatherDay.objects.bulk_create(
            writes.values(), update_conflicts=True, unique_fields=["farm", "day"], update_fields=VALUES
        )
        stamp_farm(farm)
        if batch:
            batch.save(update_fields=["replaced"])
    return outcomes


@transaction.atomic
def undo_weather(batch: ImportBatch) -> None:
    """Days that a later import has replaced stay as they are now."""
    lock_farm(batch.farm_id)
    undone = {old.pk: old for old in batch.farm.imports.filter(kind=batch.kind, undone_at__isnull=False)}
    earlier = {pk: {line["day"]: line for line in old.replaced} for pk, old in (undone | {batch.pk: batch}).items()}
    restored = []
    for day in batch.weather.values_list("day", flat=True):
        line = earlier[batch.pk].get(day.isoformat())
        while line and line["batch_id"] in undone:
            line = earlier[line["batch_id"]].get(line["day"])
        if line:
            restored.append(WeatherDay(farm_id=batch.farm_id, **line))
    batch.weather.all().delete()
    WeatherDay.objects.bulk_create(restored)
    stamp_farm(batch.farm)

"""Which surveys the map and the heat map show: one measure from one source, over some days, in one block or all."""

import datetime as dt
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db import models
from django.db.models import Count, Max, QuerySet
from django.utils.translation import gettext_lazy as _

from webapp.agronomy.season import STALE_DAYS
from webapp.farms.models import Block
from webapp.surveys.models import BlockDay, Source


class Measure(models.TextChoices):
    RIPE = "ripe", _("Ripe share")
    LOAD = "load", _("Berries per bush")


class Reading(NamedTuple):
    """One line of a row's or a block's totals. Model instances would cost ten times as much to make."""

    place: int
    day: dt.date
    samples: int
    ripe_pct: float | None
    per_bush: float | None

    def value(self, measure: str) -> float | None:
        return self.ripe_pct if measure == Measure.RIPE else self.per_bush


def readings(totals: QuerySet[Any], place: str) -> list[Reading]:
    seen = models.F("immature") + models.F("semi_ripe") + models.F("ripe")
    per_bush = models.F("immature_per_bush") + models.F("semi_ripe_per_bush") + models.F("ripe_per_bush")
    return [
        Reading(pk, day, samples, round(100 * ripe / berries, 1) if berries else None, load and round(load, 1))
        for pk, day, samples, ripe, berries, load in totals.values_list(place, "day", "samples", "ripe", seen, per_bush)
    ]


def sources_of(totals: QuerySet[BlockDay]) -> dict[Source, dt.date]:
    """Each one's newest day. First comes the one in most use, so that one hand count does not take over a page."""
    found = list(totals.order_by().values_list("source").annotate(newest=Max("day"), surveys=Count("*")))
    newest = max((day for _source, day, _surveys in found), default=dt.date.min)
    found.sort(key=lambda each: ((newest - each[1]).days > STALE_DAYS, -each[2], each[0]))
    return {Source(source): day for source, day, _surveys in found}


@dataclass(frozen=True)
class Lens:
    block: Block | None
    measure: Measure
    source: Source
    since: dt.date
    until: dt.date

    @property
    def lookup(self) -> dict[str, Any]:
        return {"source": self.source, "day__range": (self.since, self.until)}

    @property
    def query(self) -> str:
        return urlencode(vars(self) | {"block": self.block.pk if self.block else ""})

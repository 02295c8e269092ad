"""Which surveys the map and the heat map show: one measure from one source, over some days, in one block or all."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db import models
from django.db.models import Count, F, Max, Min, QuerySet
from django.db.models.functions import Cast, NullIf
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


FORMULAS: dict[str, Any] = {
    Measure.RIPE: Cast(100 * F("ripe"), models.FloatField()) / NullIf(F("immature") + F("semi_ripe") + F("ripe"), 0),
    Measure.LOAD: F("immature_per_bush") + F("semi_ripe_per_bush") + F("ripe_per_bush"),
}
DECIMALS = 1


def readings(totals: QuerySet[Any], place: str) -> list[Reading]:
    lines = totals.values_list(place, "day", "samples", FORMULAS[Measure.RIPE], FORMULAS[Measure.LOAD])
    return [
        Reading(pk, day, samples, ripe and round(ripe, DECIMALS), load and round(load, DECIMALS))
        for pk, day, samples, ripe, load in lines
    ]


def figures(totals: QuerySet[Any], place: str, measure: str) -> list[tuple[int, dt.date, float]]:
    """Place, day and the unrounded measure where it is known, for charts that read more surveys than they draw.

    Each place's days are in order.
    """
    # As text, and each day parsed once: making a date for every line took longer than the query.
    lines = totals.order_by("block_id", "day").values_list(place, Cast("day", models.TextField()), FORMULAS[measure])
    parsed = cache(dt.date.fromisoformat)
    return [(pk, parsed(day), value) for pk, day, value in lines if value is not None]


class Span(NamedTuple):
    """All of one block's surveys from one source."""

    block_id: int
    source: str
    first: dt.date
    last: dt.date
    surveys: int


def spans_of(blocks: Iterable[Block]) -> list[Span]:
    grouped = BlockDay.objects.filter(block__in=blocks).values_list("block", "source")
    return [Span(*line) for line in grouped.annotate(first=Min("day"), last=Max("day"), surveys=Count("*"))]


def sources_of(spans: Iterable[Span]) -> dict[Source, dt.date]:
    """Each one's newest day. First comes the one in most use, so that one hand count does not take over a page."""
    last: dict[str, dt.date] = {}
    surveys = Counter[str]()
    for span in spans:
        last[span.source] = max(span.last, last.get(span.source, span.last))
        surveys[span.source] += span.surveys
    newest = max(last.values(), default=dt.date.min)
    order = sorted(last, key=lambda source: ((newest - last[source]).days > STALE_DAYS, -surveys[source], source))
    return {Source(source): last[source] for source in order}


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

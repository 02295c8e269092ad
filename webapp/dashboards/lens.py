"""Which surveys the map and the heat map show: one measure from one source, over some days, in one block or all."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django import forms
from django.db import models
from django.db.models import Count, Max, QuerySet
from django.utils.translation import gettext_lazy as _

from webapp.agronomy.season import STALE_DAYS
from webapp.farms.form_fields import DayInput
from webapp.farms.models import Block, Farm
from webapp.surveys.models import BlockDay, Source

YEARS = range(1900, 2200)  # so that date arithmetic cannot overflow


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


class LensForm(forms.Form):
    """What is not asked for follows the newest survey, so that a page is never empty for want of a filter."""

    block = forms.ChoiceField(label=_("Block"), required=False)
    measure = forms.ChoiceField(label=_("Colour by"), required=False, choices=Measure.choices)
    source = forms.ChoiceField(label=_("Source"), required=False, choices=Source.choices)
    since = forms.DateField(label=_("From"), required=False, widget=DayInput())
    until = forms.DateField(label=_("To"), required=False, widget=DayInput())

    def __init__(self, farm: Farm, asked: Mapping[str, Any], *, days: int) -> None:
        super().__init__({name: asked.get(name, "") for name in self.base_fields})
        self.blocks = list(farm.blocks.defer("geometry"))
        fields: dict[str, Any] = self.fields
        fields["block"].choices = [("", _("All blocks")), *((block.pk, block.name) for block in self.blocks)]
        self.full_clean()
        answers = self.cleaned_data
        block = next((block for block in self.blocks if str(block.pk) == answers.get("block")), None)
        sources = sources_of(BlockDay.objects.filter(block__in=[block] if block else self.blocks))
        self.surveyed = bool(sources)
        source = Source(answers["source"]) if answers.get("source") in sources else next(iter(sources), Source.PHOTO)
        until = answers.get("until") or sources.get(source) or farm.today()
        since = answers.get("since") or until - dt.timedelta(days)
        if since > until:
            since, until = (since, since) if not answers.get("until") else (until, since)
        self.lens = Lens(block, Measure(answers.get("measure") or Measure.RIPE), source, since, until)
        fields["source"].choices = [(each.value, each.label) for each in sources or [source]]
        self.data = {**self.data, "source": source.value}

    def clean(self) -> None:
        for name in ("since", "until"):
            if (day := self.cleaned_data.get(name)) and day.year not in YEARS:
                self.add_error(name, self.fields[name].error_messages["invalid"])

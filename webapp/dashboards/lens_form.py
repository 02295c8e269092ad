"""The filter above the map and the heat map."""

import datetime as dt
from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from webapp.dashboards.lens import Lens, Measure, sources_of, spans_of
from webapp.farms.form_fields import DayInput
from webapp.farms.models import Farm
from webapp.surveys.models import Source

YEARS = range(1900, 2200)  # so that date arithmetic cannot overflow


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
        sources = sources_of(spans_of([block] if block else self.blocks))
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

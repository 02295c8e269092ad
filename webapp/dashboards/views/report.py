"""The farm on paper: its plan, its blocks and the agronomist's notes, under today's date."""

import datetime as dt
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from webapp.dashboards.attention import concerns_of
from webapp.dashboards.models import Note
from webapp.dashboards.selectors import blocks_with_latest
from webapp.dashboards.timeline import Timeline
from webapp.dashboards.week import ThisWeek
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.form_fields import DayInput
from webapp.farms.models import Farm
from webapp.forecasts.views.common import posted
from webapp.forecasts.wording import KG_CAUTIONS

NOTES_GO_BACK = dt.timedelta(days=30)
MOST_NOTES = 200
WEEKS_LISTED = 6


class NoteForm(forms.ModelForm[Note]):
    class Meta:
        model = Note
        fields = ["block", "day", "text"]
        labels = {"block": gettext_lazy("Block")}
        widgets = {"day": DayInput(), "text": forms.Textarea({"rows": 3})}

    def __init__(self, data: Any, *, note: Note) -> None:
        super().__init__(data, instance=note)
        block: Any = self.fields["block"]
        block.queryset, block.empty_label = note.farm.blocks.defer("geometry"), _("The whole farm")

    def clean_day(self) -> dt.date:
        day: dt.date = self.cleaned_data["day"]
        if day > self.instance.farm.today():
            raise forms.ValidationError(_("That date is in the future."))
        return day


class SinceForm(forms.Form):
    since = forms.DateField(label=gettext_lazy("Notes from"), required=False, widget=DayInput())


def _to_notes(note: Note) -> HttpResponse:
    """Far enough back to show this one."""
    query = {"since": note.day.isoformat()} if note.day < note.farm.today() - NOTES_GO_BACK else None
    return HttpResponseRedirect(reverse("dashboards:report", args=[note.farm_id], query=query))


@farm_view(Ability.VIEW)
def report(request: FarmRequest, farm: Farm) -> HttpResponse:
    form = NoteForm(posted(request, Ability.REVIEW), note=Note(farm=farm, day=farm.today(), author=request.user))
    if form.is_valid():
        # A second tap on a slow connection adds nothing.
        if not farm.notes.filter(author=request.user, **form.cleaned_data).exists():
            form.save()
        messages.success(request, _("The note is in the report."))
        return _to_notes(form.instance)
    asked = SinceForm(request.GET)
    since = (asked.is_valid() and asked.cleaned_data["since"]) or farm.today() - NOTES_GO_BACK
    notes = farm.notes.filter(day__gte=since).select_related("block", "author").defer("block__geometry")
    week = ThisWeek(farm)
    forecasts = {each.block.pk: each.forecast for each in week.forecasts}
    context = {
        "farm": farm,
        "form": form,
        "since": since,
        "since_form": SinceForm(initial={"since": since}),
        "notes": notes[:MOST_NOTES],
        "unlisted": max(notes.count() - MOST_NOTES, 0),
        "week": week,
        "weeks": week.weeks[:WEEKS_LISTED],
        "timeline": Timeline(week),
        "concerns": concerns_of(farm, week.forecasts),
        "lines": [
            (block, latest, said := forecasts.get(block.pk), said and KG_CAUTIONS.get(said.kg_basis))
            for block, _size, latest in blocks_with_latest(farm)
        ],
    }
    return render(request, "dashboards/report.html", context)


@farm_view(Ability.REVIEW)
def edit_note(request: FarmRequest, farm: Farm, note_id: int) -> HttpResponse:
    """A note carries its author's name, so nobody else rewords it. An owner may delete it."""
    note = get_object_or_404(farm.notes, pk=note_id)
    own = note.author_id == request.user.pk
    if not own and (Ability.OWN not in request.abilities or (request.POST and "delete" not in request.POST)):
        raise PermissionDenied
    if "delete" in request.POST:
        note.delete()
        messages.success(request, _("The note was deleted."))
        return _to_notes(note)
    form = NoteForm(request.POST or None, note=note)
    if form.is_valid():
        return _to_notes(form.save())
    return render(request, "dashboards/edit_note.html", {"farm": farm, "form": form, "note": note, "own": own})

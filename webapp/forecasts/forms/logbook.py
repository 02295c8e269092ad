"""Picks, losses, sample picks and hand counts, as typed in the field."""

from typing import Any, ClassVar

from django import forms
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from webapp.farms.entries import digest_of
from webapp.farms.form_fields import DayInput, MeasureField, PlaceForm
from webapp.farms.models import MAX_COVERAGE, Farm, Pick, new_id
from webapp.farms.picks import remove_picks
from webapp.farms.units import weight_unit
from webapp.forecasts import logbook
from webapp.forecasts.forms.fields import PercentField
from webapp.forecasts.models import Loss, SamplePick
from webapp.surveys.models import Observation, Source
from webapp.surveys.observations import MAX_BERRIES, remove_observations

BERRIES_WEIGHED = 100


class EntryForm(PlaceForm):
    """Logs a new entry, or corrects `entry`."""

    tucked_away: ClassVar[tuple[str, ...]] = ()  # fields that most entries leave empty

    day = forms.DateField(label=_("Date"), widget=DayInput)
    ticket = forms.CharField(widget=forms.HiddenInput, initial=new_id, max_length=40)

    def __init__(self, data: Any, *, farm: Farm, entry: Any = None, initial: dict[str, Any] | None = None) -> None:
        kept = {name: getattr(entry, name) for name in self.base_fields if hasattr(entry, name)}
        super().__init__(data, farm=farm, initial={"day": farm.today()} | (initial or {}) | kept)
        self.entry = entry
        block: Any = self.fields["block"]
        block.required, block.empty_label = True, gettext("Choose…")
        self.fields["day"].widget.attrs["max"] = farm.today().isoformat()
        self.adapt()
        self.order_fields(self.field_order)

    def adapt(self) -> None:
        """Adds the fields that depend on the farm's units."""

    def kept(self, name: str) -> Any:
        return getattr(self.entry, name, None)

    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name not in self.tucked_away]

    def other_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.tucked_away]

    def other_fields_in_use(self) -> bool:
        return any(field.errors or field.value() for field in self.other_fields())

    def answers(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name != "ticket"}

    def identity(self) -> dict[str, Any]:
        """A repeat has the same ticket and answers. Back and other answers, on the old ticket, is a new entry."""
        content = (repr(getattr(value, "pk", value)) for value in self.cleaned_data.values())
        return {"external_id": f"form-{digest_of(*content)}"}

    def save(self, **author: Any) -> bool:
        raise NotImplementedError

    def delete(self) -> None:
        logbook.remove_record(self.entry)


class PickForm(EntryForm):
    field_order = ["block", "kg", "day", "ends_pass"]
    tucked_away = ("row", "time", "berry_g", "pass_number")

    ends_pass = forms.BooleanField(label=_("This finishes the pass through the block"), required=False)
    time = forms.TimeField(
        label=_("Time"),
        required=False,
        widget=forms.TimeInput({"type": "time"}, format="%H:%M"),
        help_text=_("Tells which came first on a day with a survey."),
    )
    berry_g = forms.FloatField(label=_("One berry (g)"), required=False, min_value=0.1, max_value=25)
    pass_number = forms.IntegerField(
        label=_("Pass number"),
        required=False,
        min_value=1,
        max_value=366,
        help_text=_("Without it, picks on consecutive days are one pass."),
    )

    def adapt(self) -> None:
        self.initial["ends_pass"] = hasattr(self.entry, "pass_end")
        self.fields["kg"] = MeasureField(
            label=gettext("Weight"), unit=weight_unit(self.farm), limits=(0, 10_000_000), metric=self.kept("kg")
        )

    def save(self, **author: Any) -> bool:
        return logbook.save_pick(self.entry or Pick(farm=self.farm, **self.identity(), **author), **self.answers())

    def delete(self) -> None:
        remove_picks(Pick.objects.filter(pk=self.entry.pk))


class LossForm(EntryForm):
    field_order = ["block", "share", "day", "cause", "ripe_only"]

    cause = forms.ChoiceField(label=_("Cause"), choices=Loss.Cause.choices)
    ripe_only = forms.TypedChoiceField(
        label=_("Which fruit"),
        choices=[(True, _("Only ripe fruit")), (False, _("Fruit of every stage"))],
        coerce=lambda answer: answer == "True",
    )

    def adapt(self) -> None:
        del self.fields["row"]
        self.initial.pop("row", None)
        self.fields["share"] = PercentField(label=gettext("Lost"), limits=(0.001, 1), share=self.kept("share"))

    def save(self, **author: Any) -> bool:
        return logbook.save_record(self.entry or Loss(**self.identity(), **author), **self.answers())


class SampleForm(EntryForm):
    field_order = ["block", "row", "day", "bushes", "kg", "hundred_g"]

    bushes = forms.FloatField(label=_("Bushes picked"), min_value=0.1, max_value=MAX_COVERAGE)
    hundred_g = forms.FloatField(label=_("100 berries (g)"), required=False, min_value=10, max_value=2500)

    def adapt(self) -> None:
        row: Any = self.fields["row"]
        row.required = True
        row.widget.choices = [("", gettext("Choose…")), *row.widget.choices[1:]]
        if berry_g := self.kept("berry_g"):
            self.initial["hundred_g"] = round(BERRIES_WEIGHED * berry_g, 3)
        self.fields["kg"] = MeasureField(
            label=gettext("Ripe fruit"), unit=weight_unit(self.farm), limits=(0.01, 10_000), metric=self.kept("kg")
        )

    def save(self, **author: Any) -> bool:
        answers = self.answers()
        hundred_g = answers.pop("hundred_g")
        sample = self.entry or SamplePick(**self.identity(), **author)
        return logbook.save_record(sample, berry_g=hundred_g and hundred_g / BERRIES_WEIGHED, **answers)


class HandCountForm(EntryForm):
    field_order = ["block", "row", "day", "bushes"]

    bushes = forms.FloatField(label=_("Whole bushes"), required=False, min_value=0.01, max_value=MAX_COVERAGE)
    immature = forms.IntegerField(label=_("Immature"), min_value=0, max_value=MAX_BERRIES)
    semi_ripe = forms.IntegerField(label=_("Semi-ripe"), min_value=0, max_value=MAX_BERRIES)
    ripe = forms.IntegerField(label=_("Ripe"), min_value=0, max_value=MAX_BERRIES)

    def save(self, **author: Any) -> bool:
        count = self.entry or Observation(farm=self.farm, source=Source.HAND, **self.identity(), **author)
        if not self.entry and self.cleaned_data["day"] == self.farm.today():
            count.captured_at = timezone.now()
        return logbook.save_hand_count(count, **self.answers())

    def delete(self) -> None:
        remove_observations(Observation.objects.filter(pk=self.entry.pk))

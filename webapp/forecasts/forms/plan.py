"""What the manager expects of a block, and changes to the plan."""

import datetime as dt
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from webapp.farms.form_fields import DayInput, MeasureField
from webapp.farms.models import Farm
from webapp.farms.units import weight_unit
from webapp.forecasts.models import MAX_NOTE_LENGTH, Expectation, PlanEdit
from webapp.forecasts.wording import METHODS, day_text

YEAR = dt.timedelta(days=365)
HARVEST_LENGTH = dt.timedelta(days=60)  # a start up to this long ago may still be this season's
LONGEST_BREAK = dt.timedelta(days=60)


class PlanDayField(forms.DateField):
    def __init__(self, *, label: str, first: dt.date, last: dt.date, **options: Any) -> None:
        self.first, self.last = first, last
        super().__init__(label=label, widget=DayInput({"min": first.isoformat(), "max": last.isoformat()}), **options)

    def validate(self, value: dt.date | None) -> None:
        super().validate(value)
        if value and not self.first <= value <= self.last:
            limits = {"first": day_text(self.first), "last": day_text(self.last)}
            raise ValidationError(gettext("Choose a day from %(first)s to %(last)s.") % limits)


class ExpectationForm(forms.Form):
    def __init__(self, data: Any, *, farm: Farm, expected: Expectation | None) -> None:
        super().__init__(data)
        today = farm.today()
        self.fields["start"] = PlanDayField(
            label=gettext("First pick"),
            first=today - HARVEST_LENGTH,
            last=today + YEAR,
            initial=expected and expected.start,
        )
        self.fields["kg"] = MeasureField(
            label=gettext("The block's whole season"),
            unit=weight_unit(farm),
            limits=(1, 100_000_000),
            metric=expected.kg if expected else None,
            required=False,
        )


class ChangePickForm(forms.Form):
    action = forms.ChoiceField(
        label=_("This pick"),
        widget=forms.RadioSelect,
        choices=[
            ("follow", _("Follows the forecast")),
            ("move", _("Is on a day that I choose")),
            ("skip", _("Is skipped: its fruit waits for the next")),
            ("end", _("Is off, and so are all after it")),
        ],
    )
    method = forms.ChoiceField(
        label=_("Picked"), required=False, choices=[("", _("As the block's rule says")), *METHODS.items()]
    )

    def __init__(self, data: Any, *, farm: Farm, edit: PlanEdit, day: dt.date | None) -> None:
        action = "end" if edit.end else "skip" if edit.skip else "move" if edit.move_to else "follow"
        super().__init__(data, initial={"action": action, "method": edit.method, "move_to": edit.move_to or day})
        if self["action"].value() == "move" or not self.is_bound:
            first = farm.today()
            self.fields["move_to"] = PlanDayField(label=gettext("Day"), first=first, last=first + YEAR)
        else:
            self.fields["move_to"] = forms.CharField(label=gettext("Day"), widget=DayInput, required=False)

    def changes(self) -> dict[str, Any]:
        action = self.cleaned_data["action"]
        return {
            "move_to": self.cleaned_data["move_to"] if action == "move" else None,
            "skip": action == "skip",
            "end": action == "end",
            "method": self.cleaned_data["method"],
        }


class BlockOutForm(forms.Form):
    def __init__(self, data: Any, *, farm: Farm) -> None:
        super().__init__(data)
        first, last = farm.today(), farm.today() + YEAR
        self.fields["first"] = PlanDayField(label=gettext("From"), first=first, last=last)
        self.fields["last"] = PlanDayField(label=gettext("To"), first=first, last=last, required=False)
        self.fields["block"] = forms.ModelChoiceField(
            farm.blocks.defer("geometry"), label=gettext("Where"), required=False, empty_label=gettext("The whole farm")
        )
        self.fields["reason"] = forms.CharField(label=gettext("Why"), required=False, max_length=MAX_NOTE_LENGTH)

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if first := answers.get("first"):
            answers["last"] = answers.get("last") or first
            if answers["last"] < first:
                self.add_error("last", gettext("The last day must not be before the first."))
            elif answers["last"] - first >= LONGEST_BREAK:
                too_long = gettext("Block out at most %(days)d days. To stop for the season, end the block's picks.")
                self.add_error("last", too_long % {"days": LONGEST_BREAK.days})
        return answers

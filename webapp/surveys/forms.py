import datetime as dt
from typing import Any, TypedDict

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from webapp.farms.form_fields import SHOWN_DECIMALS, DayInput, PlaceForm
from webapp.farms.models import Farm
from webapp.farms.units import FOOT, length_unit
from webapp.surveys.galleries import STATUSES
from webapp.surveys.models import Photo

BUSHES, LENGTH, UNKNOWN = "bushes", "length", "unknown"


class Coverage(TypedDict):
    bushes: float | None
    metres: float | None


class PhotoForm(PlaceForm):
    """Where and when photos were taken, and how much of the row each shows."""

    date = forms.DateField(label=_("Date taken"), required=False, widget=DayInput())
    shows = forms.ChoiceField(label=_("Each photo shows"))
    amount = forms.FloatField(
        label=_("How many"),
        min_value=0.1,
        max_value=1000,
        initial=1,
        required=False,
        widget=forms.NumberInput({"inputmode": "decimal"}),
    )

    def __init__(self, *args: Any, farm: Farm, bushes: float | None = None, metres: float | None = None, **more: Any):
        super().__init__(*args, farm=farm, **more)
        unit = length_unit(farm)
        shows: Any = self.fields["shows"]
        shows.choices = [
            ("", gettext("Choose…")),
            (BUSHES, gettext("Whole bushes")),
            (LENGTH, gettext("Feet of row") if unit == FOOT else gettext("Metres of row")),
            (UNKNOWN, gettext("Close-ups, or not sure")),
        ]
        self.fields["date"].widget.attrs["max"] = farm.today().isoformat()
        if amount := (unit.from_metric(metres) if metres else bushes):
            self.initial = {"shows": LENGTH if metres else BUSHES, **self.initial}
            self.initial["amount"] = f"{round(amount, SHOWN_DECIMALS):g}"

    def clean(self) -> dict[str, Any]:
        answers = super().clean()
        if answers.get("shows") in (BUSHES, LENGTH) and not answers.get("amount") and not self.has_error("amount"):
            self.add_error("amount", _("Say how much of the row each photo shows."))
        return answers

    def coverage(self) -> Coverage:
        shows, amount = self.cleaned_data["shows"], self.cleaned_data["amount"]
        return {
            "bushes": amount if shows == BUSHES else None,
            "metres": length_unit(self.farm).to_metric(amount) if shows == LENGTH else None,
        }


class UploadForm(PhotoForm):
    file = forms.FileField(allow_empty_file=True)  # reading it says what is wrong, in a grower's words
    path = forms.CharField(required=False, max_length=1000)
    taken_at = forms.DateTimeField(required=False)  # noted by the page, for a photo taken inside it


class ChangeForm(PhotoForm):
    """For several photos at once: what is left empty stays as it is."""

    photos = forms.ModelMultipleChoiceField(
        Photo.objects.none(), error_messages={"required": _("Tick at least one photo.")}
    )

    def __init__(self, *args: Any, farm: Farm, **options: Any) -> None:
        super().__init__(*args, farm=farm, **options)
        fields: dict[str, Any] = self.fields
        fields["photos"].queryset = farm.photos.all()
        fields["block"].empty_label = gettext("No change")
        fields["row"].widget.choices[0] = ("", gettext("No change"))
        fields["shows"].required = False
        fields["shows"].choices = [("", gettext("No change")), *fields["shows"].choices[1:]]


class FilterForm(PlaceForm):
    date = forms.DateField(label=_("Date taken"), required=False, widget=DayInput())
    status = forms.ChoiceField(
        label=_("Show"),
        required=False,
        choices=[("", _("All photos")), *((name, label) for name, (label, _lookup) in STATUSES.items())],
    )

    def __init__(self, *args: Any, farm: Farm) -> None:
        super().__init__(*args, farm=farm)
        fields: dict[str, Any] = self.fields
        fields["block"].empty_label = gettext("All blocks")
        fields["row"].widget.choices[0] = ("", gettext("All rows"))

    def photos(self) -> QuerySet[Photo]:
        if not self.is_valid():
            return self.farm.photos.none()
        asked = self.cleaned_data
        lookups = {"block": asked["block"], "row": asked["row"], "day": asked["date"]}
        photos = self.farm.photos.filter(**{name: value for name, value in lookups.items() if value})
        return photos.filter(STATUSES[asked["status"]][1]) if asked["status"] else photos


class GroupingForm(forms.Form):
    DEFAULT_PAUSE_S = 120  # longer than from bush to bush, shorter than from one sampled row to the next

    pause = forms.TypedChoiceField(
        label=_("New group after a pause of"),
        coerce=int,
        choices=[
            (30, _("30 seconds")),
            (60, _("1 minute")),
            (120, _("2 minutes")),
            (300, _("5 minutes")),
            (1800, _("30 minutes")),
        ],
    )

    def __init__(self, asked: Any) -> None:
        super().__init__({"pause": asked.get("pause", self.DEFAULT_PAUSE_S)})

    def chosen(self) -> dt.timedelta:
        return dt.timedelta(seconds=self.cleaned_data["pause"] if self.is_valid() else self.DEFAULT_PAUSE_S)

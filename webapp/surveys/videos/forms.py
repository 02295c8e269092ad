from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, QuerySet
from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from webapp.farms.form_fields import SHOWN_DECIMALS, DayInput, PlaceForm
from webapp.farms.models import MAX_COVERAGE, Farm, Row
from webapp.farms.units import FOOT, length_unit
from webapp.surveys.forms import BUSHES, LENGTH, UNKNOWN
from webapp.surveys.models import Observation, Stretch, Video
from webapp.surveys.videos import listing
from webapp.surveys.videos.corrections import MAX_STRETCHES
from webapp.surveys.videos.stretches import Coverage

WHOLE_ROW, HEADLAND = "row", "headland"


class CoverageForm(forms.Form):
    """How much of each row the footage shows."""

    farm: Farm
    shows = forms.ChoiceField(label=_("Of each row, the video shows"))
    amount = forms.FloatField(
        label=_("How many"),
        min_value=0.1,
        max_value=MAX_COVERAGE,
        required=False,
        widget=forms.NumberInput({"inputmode": "decimal"}),
    )

    def offer_coverage(self) -> None:
        shows: Any = self.fields["shows"]
        shows.choices = [
            ("", gettext("Choose…")),
            (WHOLE_ROW, gettext("Whole row")),
            (BUSHES, gettext("Bushes")),
            (LENGTH, gettext("Feet of row") if length_unit(self.farm) == FOOT else gettext("Metres of row")),
            (UNKNOWN, gettext("Not sure")),
        ]

    def clean_amount(self) -> float | None:
        amount: float | None = self.cleaned_data["amount"]
        if self.cleaned_data.get("shows") in (BUSHES, LENGTH) and not amount:
            raise forms.ValidationError(_("Say how much of the row the video shows."))
        return amount

    def coverage(self) -> Coverage:
        shows, amount = self.cleaned_data["shows"], self.cleaned_data["amount"]
        metres = length_unit(self.farm).to_metric(amount) if shows == LENGTH else None
        return Coverage(shows == WHOLE_ROW, amount if shows == BUSHES else None, metres)


def coverage_answers(coverage: Coverage, farm: Farm) -> dict[str, Any]:
    """What someone would have chosen and typed."""
    if coverage.metres:
        return {"shows": LENGTH, "amount": round(length_unit(farm).from_metric(coverage.metres), SHOWN_DECIMALS)}
    shows = WHOLE_ROW if coverage.whole_row else BUSHES if coverage.bushes else UNKNOWN
    return {"shows": shows, "amount": coverage.bushes}


class VideoForm(PlaceForm, CoverageForm):
    date = forms.DateField(label=_("Date filmed"), required=False, widget=DayInput())

    def __init__(self, *args: Any, farm: Farm, **options: Any) -> None:
        super().__init__(*args, farm=farm, **options)
        self.offer_coverage()
        fields: dict[str, Any] = self.fields
        fields["block"].empty_label = gettext("Decide later")
        fields["row"].widget.choices[0] = ("", gettext("Decide later"))
        fields["date"].widget.attrs["max"] = farm.today().isoformat()


class OfferForm(VideoForm):
    name = forms.CharField(max_length=1000)
    size = forms.IntegerField(min_value=0)
    probe = forms.FileField(allow_empty_file=True)


class DateForm(forms.Form):
    day = forms.DateField(label=_("Date filmed"), widget=DayInput())
    time = forms.TimeField(label=_("Started at"), required=False, widget=forms.TimeInput({"type": "time"}, "%H:%M"))


class PartForm(CoverageForm):
    """One line of the timeline's editor."""

    start = forms.FloatField(min_value=0)
    row = forms.RegexField(rf"^(\d{{1,18}}|{HEADLAND})$", required=False)

    def __init__(self, *args: Any, farm: Farm, **options: Any) -> None:
        super().__init__(*args, **options)
        self.farm = farm
        self.offer_coverage()


def posted_parts(posted: QueryDict) -> list[dict[str, str]]:
    names = ("start", "block", "row", "shows", "amount")
    lines = zip(*(posted.getlist(name)[: MAX_STRETCHES + 1] for name in names), strict=False)
    return [dict(zip(names, line, strict=True)) for line in lines]


def stretches_from(parts: list[dict[str, str]], farm: Farm) -> list[Stretch]:
    lines, named = [], {"", HEADLAND}
    for part in parts:  # coverage is asked only where a row first appears
        lines.append(PartForm(part | {"shows": UNKNOWN, "amount": ""} if part["row"] in named else part, farm=farm))
        named.add(part["row"])
    for number, line in enumerate(lines, start=1):
        if not line.is_valid():
            problem = next(iter(line.errors.values()))[0]
            raise forms.ValidationError(_("Part %(number)d: %(problem)s") % {"number": number, "problem": problem})
    chosen = [line.cleaned_data["row"] for line in lines]
    ids = [int(row) for row in chosen if row.isdecimal()]
    rows = Row.objects.filter(block__farm=farm).select_related("block").in_bulk(ids)
    if not rows.keys() >= set(ids):
        raise forms.ValidationError(_("One of these rows no longer exists. Choose again."))
    return [
        Stretch(
            start_s=round(line.cleaned_data["start"], 3),
            row=rows[int(row)] if row.isdecimal() else None,
            headland=row == HEADLAND,
            **line.coverage()._asdict(),
        )
        for line, row in zip(lines, chosen, strict=True)
    ]


class VideoFilter(forms.Form):
    row = forms.IntegerField(min_value=1, max_value=2**62, required=False)
    day = forms.DateField(required=False)
    unsettled = forms.BooleanField(required=False)

    def narrow(self, videos: QuerySet[Video]) -> QuerySet[Video]:
        if not self.is_valid():
            return videos.none()
        if place := {name: value for name in ("row", "day") if (value := self.cleaned_data[name])}:
            videos = videos.filter(Exists(Observation.objects.filter(video=OuterRef("pk"), **place)))
        return listing.unsettled(videos) if self.cleaned_data["unsettled"] else videos

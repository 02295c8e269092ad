"""What the forms of every app share: days, measures in the farm's units, and a block with one of its rows."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import formats
from django.utils.translation import gettext_lazy as _

from webapp.farms.models import Block, Farm, Row
from webapp.farms.units import Unit, number_text

SHOWN_DECIMALS = 3
MEASURE_DECIMALS = 2  # with three, 132.277 reads as thousands in Spanish
THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?P<mark>[.,])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d*)?")


@contextmanager
def errors_into(form: forms.BaseForm) -> Iterator[None]:
    """Shows a service's refusal on the form: beside its field where the form has one, otherwise at the top."""
    try:
        yield
    except ValidationError as error:
        for name, problems in error.update_error_dict({}).items():
            form.add_error(name if name in form.fields else None, ValidationError(problems))


class DayInput(forms.DateInput):
    """The browser's own date picker, which speaks ISO in every language."""

    input_type = "date"

    def __init__(self, attrs: dict[str, Any] | None = None) -> None:
        super().__init__(attrs, format="%Y-%m-%d")


def plain_number(typed: str) -> str:
    """Without thousands marks, and with a decimal point."""
    text = "".join(typed.split())
    if THOUSANDS_OR_DECIMALS.fullmatch(text):
        if formats.get_format("DECIMAL_SEPARATOR") == ".":
            return text.replace(",", "")
        # Chile and Mexico read the two marks in opposite ways.
        problem = _("%(number)s can be read in two ways. Write it with no thousands mark, or with fewer decimals.")
        raise ValidationError(problem % {"number": text})
    if grouped := IN_THOUSANDS.fullmatch(text):
        text = text.replace(grouped["mark"], "")
    return text.replace(",", ".")


class MeasureField(forms.FloatField):
    """Typed in `unit` and cleaned to metric. `metric` (the stored value) and `limits` are metric too."""

    widget = forms.TextInput  # a browser's number input can drop a comma unseen, which makes 12,5 into 125

    def __init__(
        self, *, label: str, unit: Unit, limits: tuple[float, float], metric: float | None = None, **options: Any
    ) -> None:
        self.unit, self.limits, self.metric = unit, limits, metric
        shown = None if metric is None else round(unit.from_metric(metric), MEASURE_DECIMALS)
        super().__init__(label=f"{label} ({unit.symbol})", initial=shown, **options)
        self.widget.attrs |= {"inputmode": "decimal", "autocomplete": "off"}

    def to_python(self, value: Any) -> Any:
        return super().to_python(plain_number(value) if isinstance(value, str) else value)

    def clean(self, value: Any) -> float | None:
        typed: float | None = super().clean(value)
        if typed is None:
            return None
        if typed == self.initial:
            return self.metric  # converting a rounded figure back would change it on every save
        low, high = self.limits
        if not low <= self.unit.to_metric(typed) <= high:
            limits = {"low": number_text(self.unit.from_metric(low), 2), "high": self.unit.text(high)}
            raise ValidationError(_("Enter a value from %(low)s to %(high)s.") % limits)
        return self.unit.to_metric(typed)


class PlaceForm(forms.Form):
    """A block and, if known, a row of it. The page needs `rows_by_block(farm)` as the JSON script "rows-by-block"."""

    block = forms.ModelChoiceField(
        Block.objects.none(), label=_("Block"), required=False, empty_label=_("Not sorted yet")
    )
    row = forms.ModelChoiceField(
        Row.objects.none(),
        label=_("Row"),
        required=False,
        empty_label=_("Not known"),
        widget=forms.Select({"data-rows-of": "block"}),
    )

    def __init__(self, *args: Any, farm: Farm, **options: Any) -> None:
        super().__init__(*args, **options)
        self.farm = farm
        block: Any = self.fields["block"]
        row: Any = self.fields["row"]
        block.queryset = farm.blocks.all()
        row.queryset = Row.objects.filter(block__farm=farm)
        # A farm has thousands of rows; the browser lists those of the chosen block.
        chosen = self["row"].value()
        row.widget.choices = [("", row.empty_label), *([(chosen, "…")] if chosen else [])]

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if answers.get("row") and answers["row"].block != answers.get("block"):
            self.add_error("row", _("That row is not in the chosen block."))
        return answers


def rows_by_block(farm: Farm) -> dict[int, list[tuple[int, str]]]:
    rows = defaultdict(list)
    for block_id, row_id, name in Row.objects.filter(block__farm=farm).values_list("block", "pk", "name"):
        rows[block_id].append((row_id, name))
    return dict(rows)

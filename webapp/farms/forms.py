from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from webapp.farms.form_fields import MeasureField
from webapp.farms.models import MAX_COVERAGE, Block, Farm, Role, Row
from webapp.farms.names import MAX_NAME_LENGTH, name_key
from webapp.farms.units import length_unit
from webapp.farms.zones import zone_names

MAX_ROW_NUMBER = 1_000_000


def _zone_choices() -> list[tuple[str, str]]:
    return [("", gettext("Choose…")), *((name, name.replace("_", " ")) for name in zone_names())]


class FarmForm(forms.Form):
    name = forms.CharField(label=_("Farm name"), max_length=MAX_NAME_LENGTH)
    timezone = forms.ChoiceField(
        label=_("Time zone"),
        choices=_zone_choices,
        widget=forms.Select({"data-guess-zone": ""}),
        help_text=_("Where the farm is. It decides which day a photo or a pick belongs to."),
    )
    weight_unit = forms.ChoiceField(label=_("Weight"), choices=Farm.Weight.choices)
    area_unit = forms.ChoiceField(label=_("Area and length"), choices=Farm.Area.choices)
    temperature_unit = forms.ChoiceField(label=_("Temperature"), choices=Farm.Temperature.choices)


class BlockForm(forms.Form):
    name = forms.CharField(label=_("Block name"), max_length=MAX_NAME_LENGTH)
    cultivar = forms.CharField(label=_("Cultivar"), max_length=MAX_NAME_LENGTH, required=False)
    habit = forms.ChoiceField(label=_("Habit"), choices=Block.Habit.choices)
    season_start_month = forms.TypedChoiceField(
        label=_("Season starts in"),
        choices=[("", _("Midwinter")), *(Block._meta.get_field("season_start_month").choices or [])],
        coerce=int,
        empty_value=None,
        required=False,
    )

    def __init__(self, data: Any, *, block: Block) -> None:
        super().__init__(data, initial={name: getattr(block, name) for name in self.base_fields})
        unit = length_unit(block.farm)
        self.fields["plant_spacing_m"] = MeasureField(
            label=gettext("Between plants"), unit=unit, limits=(0.1, 10), metric=block.plant_spacing_m, required=False
        )
        self.fields["row_spacing_m"] = MeasureField(
            label=gettext("Between rows"), unit=unit, limits=(0.3, 20), metric=block.row_spacing_m, required=False
        )


def _length_field(farm: Farm, metric: float | None = None) -> MeasureField:
    return MeasureField(
        label=gettext("Length"), unit=length_unit(farm), limits=(0.1, MAX_COVERAGE), metric=metric, required=False
    )


class RowRangeForm(forms.Form):
    first = forms.IntegerField(label=_("First row"), min_value=0, max_value=MAX_ROW_NUMBER, initial=1)
    last = forms.IntegerField(label=_("Last row"), min_value=0, max_value=MAX_ROW_NUMBER)
    plants = forms.IntegerField(label=_("Plants in each row"), min_value=0)

    def __init__(self, data: Any, *, farm: Farm, **options: Any) -> None:
        super().__init__(data, **options)
        self.fields["length_m"] = _length_field(farm)


class RowForm(forms.Form):
    name = forms.CharField(label=_("Row name or number"), max_length=MAX_NAME_LENGTH)
    plants = forms.IntegerField(label=_("Plants"), min_value=0, required=False)
    cultivar = forms.CharField(
        label=_("Cultivar"), max_length=MAX_NAME_LENGTH, required=False, help_text=_("If it is not the block's.")
    )

    def __init__(self, data: Any, *, row: Row, farm: Farm) -> None:
        super().__init__(data, initial={name: getattr(row, name) for name in self.base_fields})
        self.fields["length_m"] = _length_field(farm, row.length_m)


class ConfirmNameForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))

    def __init__(self, data: Any, *, name: str) -> None:
        super().__init__(data)
        self.expected = name
        self.fields["name"].label = gettext("To confirm, type “%(name)s”") % {"name": name}

    def clean_name(self) -> str:
        if name_key(self.cleaned_data["name"]) != name_key(self.expected):
            raise ValidationError(_("That is not its name. Nothing was deleted."))
        return self.expected


class RoleForm(forms.Form):
    role = forms.ChoiceField(label=_("Role"), choices=Role.choices, initial=Role.SCOUT)


class InvitationForm(RoleForm):
    email = forms.EmailField(label=_("Email"), max_length=254, required=False)

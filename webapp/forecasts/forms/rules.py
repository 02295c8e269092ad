"""A block's pick rule and assumptions, and the farm's work rates."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from webapp.agronomy.rules import RULE_LIMITS, Method, Rates, Rules
from webapp.farms.form_fields import MeasureField
from webapp.farms.models import Farm
from webapp.farms.units import number_text, weight_unit
from webapp.forecasts.forms.fields import PercentField
from webapp.forecasts.wording import METHODS

WHEN_TO_PICK = {
    "hand_start_share": _("First hand pick: crop turned blue"),
    "hand_interval_days": _("Days between hand picks"),
    "machine_start_share": _("First machine pick: crop turned blue"),
    "machine_interval_days": _("Days between machine picks"),
    "worth_picking_share": _("Worth a pick: crop hanging ripe"),
    "opens_share": _("Window opens: of the best day's ripe fruit"),
    "hang_days": _("Window closes: days after the best day"),
}
ASSUMPTIONS = {
    "berry_g": _("Berry weight at the first pick (g)"),
    "berry_shrink_share": _("Berries shrink with each pick by"),
    "berries_per_seen": _("Berries on a bush for each one in its photo"),
    "picked_share": _("Ripe fruit that one pass takes"),
    "daily_loss_share": _("Ripe fruit lost each day"),
    "spread_days": _("Spread of ripening (days)"),
    "semi_ripe_days": _("Days from semi-ripe to ripe"),
    "skew": _("Evenness of ripening (1 is even; less has a long tail)"),
}


class RulesForm(forms.Form):
    method = forms.ChoiceField(label=_("This block is picked"), choices=list(METHODS.items()))
    everywhere = forms.BooleanField(label=_("Use all of these for every block of the farm"), required=False)

    def __init__(self, data: Any, *, rules: Rules) -> None:
        super().__init__(data, initial={"method": rules.method})
        for name, label in (WHEN_TO_PICK | ASSUMPTIONS).items():
            value, default, (low, high) = getattr(rules, name), getattr(Rules(), name), RULE_LIMITS[name]
            share = name.endswith("_share")
            hint = gettext("Default: %(value)s") % {"value": number_text(100 * default if share else default, 2)}
            if share:
                self.fields[name] = PercentField(label=str(label), limits=(low, high), share=value, help_text=hint)
            else:
                kind: Any = forms.IntegerField if isinstance(default, int) else forms.FloatField
                self.fields[name] = kind(label=label, min_value=low, max_value=high, initial=value, help_text=hint)

    def when_to_pick(self) -> list[forms.BoundField]:
        return [self[name] for name in ("method", *WHEN_TO_PICK)]

    def assumptions(self) -> list[forms.BoundField]:
        return [self[name] for name in ASSUMPTIONS]

    def rules(self) -> Rules:
        numbers = {name: self.cleaned_data[name] for name in WHEN_TO_PICK | ASSUMPTIONS}
        return Rules(method=Method(self.cleaned_data["method"]), **numbers)


class RatesForm(forms.Form):
    crew_size = forms.IntegerField(label=_("Pickers in the crew"), required=False, min_value=0, max_value=100_000)
    machine_hours_per_day = forms.FloatField(
        label=_("Machine-hours a day"), required=False, min_value=0, max_value=2400
    )

    def __init__(self, data: Any, *, rates: Rates, farm: Farm) -> None:
        super().__init__(data, initial={name: asdict(rates)[name] for name in self.base_fields})
        weights = {
            "picker_kg_per_day": (gettext("A picker's day"), 2000),
            "machine_kg_per_hour": (gettext("A machine's hour"), 50_000),
            "crate_kg": (gettext("A crate"), 1000),
        }
        for name, (label, most) in weights.items():
            self.fields[name] = MeasureField(
                label=label, unit=weight_unit(farm), limits=(0.1, most), metric=getattr(rates, name)
            )
        shares = {"hand_fresh_share": gettext("Picked by hand"), "machine_fresh_share": gettext("Picked by machine")}
        for name, label in shares.items():
            self.fields[name] = PercentField(label=label, limits=(0, 1), share=getattr(rates, name))

"""How each stage looks. A stage has a shape as well as a colour, for print and for colour-blind readers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class StageStyle:
    label: "StrOrPromise"
    colour: str  # the same as in css/base.css
    symbol: str  # Plotly's marker.symbol
    dash: str  # Plotly's line.dash
    pattern: str  # Plotly's marker.pattern.shape, for bars


STAGE_STYLES = {
    "immature": StageStyle(_("Immature"), "#7cae3a", "triangle-up", "dot", "."),
    "semi_ripe": StageStyle(_("Semi-ripe"), "#d6528d", "diamond", "dash", "/"),
    "ripe": StageStyle(_("Ripe"), "#343ca3", "circle", "solid", ""),
}

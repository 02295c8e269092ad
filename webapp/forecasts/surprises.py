"""Passes that weigh far more or less than was forecast. A slip in a weight would steer every forecast after it."""

import datetime as dt

from django.utils.translation import gettext as _

from webapp.agronomy.results import LoggedPass, Range
from webapp.agronomy.seasons import QUIET_DAYS
from webapp.farms.models import Block
from webapp.farms.units import weight_unit
from webapp.forecasts import stored, wording

# Judgement: pounds for kilograms (2.2 times) lie beyond it once a block is calibrated, and an ordinary miss does not.
FAR_OUTSIDE = 1.5  # times P90, or below P10


def surprise(block: Block, logged: LoggedPass, *, complete: bool = False) -> str:
    """A warning, or nothing. Only a pass that the grower calls complete can be too light."""
    expected = _forecasts_for(block, logged)
    if not expected:
        return ""
    if logged.kg > FAR_OUTSIDE * max(kg.p90 for kg in expected):
        text = _("The pass of %(days)s comes to %(weight)s, far above the %(range)s that was forecast.")
    elif complete and logged.kg < min(kg.p10 for kg in expected) / FAR_OUTSIDE:
        text = _("The pass of %(days)s comes to %(weight)s, far below the %(range)s that was forecast.")
    else:
        return ""
    unit = weight_unit(block.farm)
    words = {
        "days": wording.span_text(logged.first_day, logged.last_day),
        "weight": unit.text(logged.kg),
        "range": f"{wording.kg_span(expected[-1], block.farm)}\N{NO-BREAK SPACE}{unit.symbol}",
    }
    advice = _("Check the weights and their unit, because the forecast follows them.")
    return f"{text % words} {advice}"


def _forecasts_for(block: Block, logged: LoggedPass) -> list[Range]:
    """From the last forecast that knew nothing of the pass: later ones have already followed its weight.

    Where passes were logged late, it knew nothing of the ones before either, and may have expected this fruit under
    their numbers. Theirs then come first, and the pass's own is last.
    """
    days = (logged.first_day - dt.timedelta(QUIET_DAYS), logged.first_day)
    newest_first = block.issued_forecasts.filter(as_of__range=days).reverse().values_list("said", flat=True)
    for said in map(stored.join, newest_first.iterator(chunk_size=10)):
        if not said.passes or said.passes[-1].last_day < logged.first_day:
            own = next((index for index, pick in enumerate(said.picks) if pick.number >= logged.number), None)
            return [] if own is None else [pick.kg for pick in said.picks[: own + 1] if pick.kg]
    return []

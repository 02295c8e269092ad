"""The one thing that would narrow a forecast, and where it is done."""

from typing import NamedTuple

from django.urls import reverse
from django.utils.translation import gettext as _

from webapp.agronomy.results import Forecast, Step
from webapp.farms.access import Ability
from webapp.farms.models import Block
from webapp.forecasts.wording import day_text


class NextStep(NamedTuple):
    text: str
    action: str
    url: str
    ability: Ability


def next_step(block: Block, forecast: Forecast) -> NextStep | None:
    def in_farm(view: str) -> str:
        return f"{reverse(view, args=[block.farm_id])}?block={block.pk}"

    def survey(text: str) -> NextStep:
        return NextStep(text, _("Add photos"), in_farm("surveys:upload"), Ability.SURVEY)

    def log_pick(text: str) -> NextStep:
        return NextStep(text, _("Log a pick"), in_farm("forecasts:picks"), Ability.LOG_PICKS)

    match forecast.step:
        case Step.NONE:
            return None
        case Step.SURVEY:
            return survey(_("Photograph a few bushes in several rows."))
        case Step.SURVEY_AT_COLOUR:
            return survey(_("Survey the block when the first berries show colour."))
        case Step.SURVEY_AGAIN:
            return survey(_("Survey again in a few days, to measure how fast the block is turning."))
        case Step.SET_EXPECTATION:
            text = _("Say when you expect the harvest to start, and how much. Surveys take over once there is colour.")
            url = reverse("forecasts:expectation", args=[block.farm_id, block.pk])
            return NextStep(text, _("Set the expected harvest"), url, Ability.PLAN)
        case Step.ENTER_PLANTS:
            text = _("Enter the number of plants in each row, to get weights.")
            url = reverse("farms:rows", args=[block.farm_id, block.pk])
            return NextStep(text, _("Enter plants"), url, Ability.MANAGE)
        case Step.ENTER_BUSHES:
            text = _("Say how many bushes each photo shows, to get weights.")
            return NextStep(text, _("Open the photos"), in_farm("surveys:photos"), Ability.SURVEY)
        case Step.WEIGH_SAMPLE:
            text = _("Photograph a few marked bushes, then pick and weigh their ripe fruit. That narrows the weights.")
            return NextStep(text, _("Log a sample pick"), in_farm("forecasts:samples"), Ability.LOG_PICKS)
        case Step.FINISH_PASS:
            return log_pick(_("Log the rest of this pass. It calibrates the weights once it is finished."))
        case Step.LOG_PICKS:
            return log_pick(_("Log what each pick weighs. Every finished pass narrows the weights."))
        case Step.EXPLAIN_MISSING:
            before, after = forecast.ripe_missing or (forecast.as_of, forecast.as_of)
            text = _("Ripe fruit went missing between %(before)s and %(after)s. Was it picked or lost?")
            words = {"before": day_text(before), "after": day_text(after)}
            url = f"{in_farm('forecasts:picks')}&day={missing_day(forecast)}"
            return NextStep(text % words, _("It was picked"), url, Ability.LOG_PICKS)


def missing_day(forecast: Forecast) -> str:
    """A first guess for the form: midway between the two surveys."""
    if not forecast.ripe_missing:
        return ""
    before, after = forecast.ripe_missing
    return (before + (after - before) / 2).isoformat()

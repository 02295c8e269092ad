"""Where the manager tells the forecast what it cannot see."""

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from webapp.agronomy.rules import Rates, Rules
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.models import Block, Farm
from webapp.forecasts import planning
from webapp.forecasts.evidence import rules_of
from webapp.forecasts.forms.plan import BlockOutForm, ChangePickForm, ExpectationForm
from webapp.forecasts.forms.rules import RatesForm, RulesForm
from webapp.forecasts.models import PlanEdit
from webapp.forecasts.plans import rates_of
from webapp.forecasts.selectors import block_forecast, standing_edits
from webapp.forecasts.views.common import posted, saved


def _block_page(block: Block) -> str:
    return reverse("dashboards:block", args=[block.farm_id, block.pk])


@farm_view(Ability.PLAN)
def rules(request: FarmRequest, farm: Farm, block_id: int) -> HttpResponse:
    block = get_object_or_404(farm.blocks, pk=block_id)
    if "reset" in request.POST:
        planning.set_rules(farm, [block], Rules())
        return saved(request, _("This block is back on the default rule."), _block_page(block))
    form = RulesForm(request.POST or None, rules=rules_of(block))
    if form.is_valid():
        blocks = list(farm.blocks.only("farm")) if form.cleaned_data["everywhere"] else [block]
        planning.set_rules(farm, blocks, form.rules())
        return saved(request, _("Rule saved."), _block_page(block))
    return render(request, "forecasts/rules.html", {"farm": farm, "farm_block": block, "form": form})


@farm_view(Ability.PLAN)
def expectation(request: FarmRequest, farm: Farm, block_id: int) -> HttpResponse:
    block = get_object_or_404(farm.blocks, pk=block_id)
    if "withdraw" in request.POST:
        planning.set_expectation(block, start=None, kg=None)
        return saved(request, _("The expected harvest was withdrawn."), _block_page(block))
    expected = block.expectations.last()
    form = ExpectationForm(request.POST or None, farm=farm, expected=expected)
    if form.is_valid():
        planning.set_expectation(block, **form.cleaned_data)
        return saved(request, _("Expected harvest saved."), _block_page(block))
    context = {"farm": farm, "farm_block": block, "form": form, "expected": expected}
    return render(request, "forecasts/expectation.html", context)


@farm_view(Ability.PLAN)
def change_pick(request: FarmRequest, farm: Farm, block_id: int, number: int) -> HttpResponse:
    block = get_object_or_404(farm.blocks, pk=block_id)
    if not 1 <= number <= planning.MOST_PICKS:
        raise Http404
    forecast = block_forecast(block).forecast
    pick = next((pick for pick in forecast.picks if pick.number == number), None) if forecast else None
    edits = standing_edits(block, forecast) if forecast else []
    edit = next((edit for edit in edits if edit.number == number), PlanEdit())
    back = reverse("forecasts:plan", args=[farm.pk]) if "plan" in request.GET else _block_page(block)
    if "undo" in request.POST:
        planning.change_pick(block, number)
        return saved(request, _("The pick follows the forecast again."), back)
    form = ChangePickForm(request.POST or None, farm=farm, edit=edit, day=pick.day.p50 if pick else None)
    if form.is_valid():
        planning.change_pick(block, number, **form.changes())
        return saved(request, _("Plan changed. Weights and crews follow."), back)
    context = {"farm": farm, "farm_block": block, "form": form, "number": number, "pick": pick, "back": back}
    return render(request, "forecasts/change_pick.html", context)


@farm_view(Ability.PLAN)
def rates(request: FarmRequest, farm: Farm) -> HttpResponse:
    form = RatesForm(request.POST or None, rates=rates_of(farm), farm=farm)
    if form.is_valid():
        planning.set_rates(farm, Rates(**form.cleaned_data))
        return saved(request, _("Crew and rates saved."), reverse("forecasts:plan", args=[farm.pk]))
    return render(request, "forecasts/rates.html", {"farm": farm, "form": form})


@farm_view(Ability.VIEW)
def blocked_days(request: FarmRequest, farm: Farm) -> HttpResponse:
    form = BlockOutForm(posted(request, Ability.PLAN), farm=farm)
    if form.is_valid():
        planning.block_out(farm, **form.cleaned_data)
        return saved(request, _("Blocked out. Picks move off those days."), request.path)
    spans = farm.blocked_days.filter(last__gte=farm.today()).select_related("block")
    return render(request, "forecasts/blocked_days.html", {"farm": farm, "form": form, "spans": spans})


@farm_view(Ability.PLAN)
@require_POST
def free_days(request: FarmRequest, farm: Farm, span_id: int) -> HttpResponse:
    planning.free_days(get_object_or_404(farm.blocked_days, pk=span_id))
    url = reverse("forecasts:blocked_days", args=[farm.pk])
    return saved(request, _("Those days are open for picking again."), url)

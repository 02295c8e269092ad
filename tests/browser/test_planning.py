import re

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.forecasts.made_up import give_forecast
from tests.forecasts.seasons import grow
from webapp.agronomy.results import KgBasis
from webapp.agronomy.rules import Rates
from webapp.farms import layout
from webapp.forecasts import planning
from webapp.forecasts.models import SamplePick
from webapp.forecasts.refresh import refresh_farm


@pytest.mark.parametrize("width", [390, 1280])
def test_a_manager_logs_a_pick_and_changes_the_plan(visit, live_server, owner, farm, width):
    block = grow(farm, "<a href=/x>x</a>", first_pick=-7, picks=False)
    refresh_farm(farm)
    visitor = visit(live_server.url, width=width, user=owner)
    page = visitor.open(reverse("dashboards:block", args=[farm.pk, block.pk]))
    expect(page.locator("#decision")).to_contain_text("Weights are rough")
    visitor.check()

    visitor.open(f"{reverse('forecasts:picks', args=[farm.pk])}?block={block.pk}")
    page.get_by_label("Weight (kg)").fill("450")
    page.get_by_label("This finishes the pass").check()
    page.get_by_role("button", name="Log the pick").dblclick()
    expect(page.get_by_text("Today: 450 kg in 1 entry.")).to_be_visible()
    visitor.check()

    # The page says that a forecast is coming, and shows it unasked once the worker is done.
    visitor.open(reverse("dashboards:block", args=[farm.pk, block.pk]))
    expect(page.get_by_text("being brought up to date")).to_be_visible()
    refresh_farm(farm)
    expect(page.locator("#decision")).to_contain_text("calibrated by this block's own picks")

    visitor.open(reverse("forecasts:plan", args=[farm.pk]))
    visitor.check()
    page.get_by_role("link", name="Change pick 2 of").click()
    expect(page.get_by_label("Day", exact=True)).to_be_hidden()
    page.get_by_label("Is skipped").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Plan changed.")).to_be_visible()
    refresh_farm(farm)
    expect(page.get_by_role("link", name="Change pick 2 of")).to_have_count(0)

    visitor.open(reverse("forecasts:packer", args=[farm.pk]))
    visitor.check()


def test_the_plan_prints_on_one_page(visit, live_server, owner, farm):
    visitor = visit(live_server.url, user=owner)
    for blocks in (12, 24, 50):
        for number in range(farm.blocks.count(), blocks):
            block = layout.create_block(farm=farm, name=f"Block {number} by the old packhouse")
            give_forecast(block, days_ahead=range(number % 7, 56, 7), kg=12_000, kg_basis=KgBasis.ROUGH)
        planning.set_rates(farm, Rates(crew_size=5))
        page = visitor.open(reverse("forecasts:plan", args=[farm.pk]))
        sheets = len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter")))  # shorter than A4
        assert sheets == 1, blocks


def test_a_decimal_comma_is_never_dropped(visit, live_server, owner, farm, block, rows):
    page = visit(live_server.url, width=390, user=owner).open(
        f"{reverse('forecasts:samples', args=[farm.pk])}?block={block.pk}"
    )
    page.get_by_label("Row", exact=True).select_option(str(rows[0].pk))
    page.get_by_label("Bushes picked").press_sequentially("1,5")
    page.get_by_label("Ripe fruit (kg)").press_sequentially("2,5")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert list(SamplePick.objects.values_list("bushes", "kg")) == [(1.5, 2.5)]

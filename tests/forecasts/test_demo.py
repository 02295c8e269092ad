import io

from django.core.management import call_command
from django.urls import reverse

from tests.conftest import PASSWORD
from webapp.accounts.models import User
from webapp.agronomy.results import KgBasis, Status
from webapp.farms.access import farms_of
from webapp.farms.models import Farm
from webapp.forecasts.models import IssuedForecast
from webapp.forecasts.selectors import current_forecasts
from webapp.reports.exports.plan_tables import PLAN_TABLES


def test_the_demo_has_every_state_and_a_past_and_goes_to_a_later_administrator(db, client):
    for _ in range(2):
        call_command("demo", stdout=io.StringIO(), stderr=io.StringIO())
    administrator = User.objects.create_superuser("first@example.org", PASSWORD)
    farm = farms_of(administrator).get()
    forecasts = current_forecasts(farm)
    assert {each.forecast.status for each in forecasts} == set(Status)
    assert {KgBasis.ROUGH, KgBasis.CULTIVAR, KgBasis.PICKS} <= {each.forecast.kg_basis for each in forecasts}

    client.force_login(administrator)
    record = client.get(reverse("forecasts:track_record", args=[farm.pk])).context["record"]
    assert min(record.day.count, record.kg.count, record.season.count) >= 3
    for each in forecasts:
        assert "Simulated farm." in client.get(reverse("dashboards:block", args=[farm.pk, each.block.pk])).text
    for kind, (columns, _lines) in PLAN_TABLES.items():
        lines = client.get(reverse("dashboards:plan_table", args=[farm.pk, kind])).getvalue().decode().splitlines()
        assert {line.count(",") for line in lines} == {len(columns) - 1}


def test_the_button_makes_one_farm_and_leaves_its_forecasts_to_the_worker(client, farm, owner, teammate):
    client.force_login(teammate)
    assert client.post(reverse("forecasts:demo")).status_code == 403
    client.force_login(owner)
    assert client.post(reverse("forecasts:demo")).url == client.post(reverse("forecasts:demo")).url
    assert Farm.objects.get(simulated=True) in farms_of(owner)
    assert not IssuedForecast.objects.exists()

import re
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from tests.devices.items import item, post
from webapp.devices.tokens import holder_of


def test_a_token_is_shown_once_stored_hashed_and_revoked(client, owner, farm):
    client.force_login(owner)
    url = reverse("devices:list", args=[farm.pk])
    response = client.post(url, {"name": "Cart"})
    token = re.search(r'id="token">(.*?)<', response.text)[1]
    device = holder_of(token)
    assert "no-store" in response["Cache-Control"]
    assert token not in str(list(farm.devices.values())) + client.get(url).text
    assert "Revoked" in client.post(reverse("devices:device", args=[farm.pk, device.pk]), follow=True).text
    assert holder_of(token) is None


def test_the_page_shows_what_a_device_last_reported(client, owner, farm, cart):
    slow = timezone.now() - timedelta(hours=3, minutes=5)
    post(cart, [], device={"backlog": 4321, "model": "<b>v2</b>", "clock": slow.isoformat()})
    assert post(cart, [item()], device={"backlog": -1}).json()["results"][0]["status"] == "stored"
    client.force_login(owner)
    url = reverse("devices:list", args=[farm.pk])
    page = client.get(url).text
    assert all(text in page for text in ("4,321", "&lt;b&gt;v2", "3\xa0hours behind"))
    assert "Silent" not in page
    farm.devices.update(last_contact_at=timezone.now() - timedelta(days=4))
    assert "Silent" in client.get(url).text


def test_the_reference_is_public_and_covers_the_schema(client, db):
    page, schema = client.get(reverse("api:docs")).text, client.get(reverse("api:openapi-json")).json()
    assert all(path in page for path in schema["paths"])
    assert "observations[].counts.semi_ripe" in page

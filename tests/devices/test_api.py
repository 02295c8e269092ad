import hashlib
import json
from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.base import ContentFile
from django.db import OperationalError
from django.urls import reverse
from django.utils import timezone

from tests.devices.items import item, post, statuses
from tests.photos import jpeg
from tests.reports.sheets import export, lines_of, load, tally
from webapp.devices import auth, schemas, sync, tokens
from webapp.surveys.models import DetectorModel, RowDay


def test_a_retry_is_a_duplicate_and_a_reused_id_a_conflict(cart, farm):
    first = item()
    answer = post(cart, [first]).json()
    assert answer["results"] == [{"id": first["id"], "status": "stored", "reason": None}]
    assert abs(datetime.fromisoformat(answer["server_time"]) - timezone.now()) < timedelta(minutes=1)
    respelled = first | {"id": first["id"].upper(), "block": "north", "row": 3, "captured_at": "2025-07-01T16:30:00Z"}
    second = item()
    again = [first, respelled, first | {"bushes": 2}, second, second]
    assert statuses(cart, again) == ["duplicate", "duplicate", "conflict", "stored", "duplicate"]
    assert (RowDay.objects.get().samples, RowDay.objects.get().ripe_per_bush) == (2, 31)
    assert tally(load(farm, "counts", export(farm, "counts"))) == (0, 0, 2)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"row": "99"}, "no row “99”"),
        ({"block": "Nor\0th"}, "no block"),
        ({"counts": {"immature": -1, "semi_ripe": 0, "ripe": 0}}, "counts.immature"),
        ({"counts": {"immature": True, "semi_ripe": 0, "ripe": 0}}, "must be a number"),
        ({"counts": {"immature": 1, "ripe": 0}}, "counts.semi_ripe"),
        ({"counts": None}, "counts or berries"),
        ({"berries": [{"stage": "ripe"}]}, "disagree"),
        ({"captured_at": "1970-01-01T00:00:09Z"}, "before 2020"),
        ({"captured_at": "0001-01-01T00:00:00+14:00"}, "before 2020"),
        ({"captured_at": (timezone.now() + timedelta(hours=26)).isoformat()}, "future"),
        ({"captured_at": "2025-07-01T09:30:00"}, "timezone"),
        ({"bushes": float("nan")}, "bushes"),
        ({"model": "\ud800"}, "model"),
        ({"id": "7"}, "UUID"),
        ({"latitude": 45}, "go together"),
    ],
)
def test_a_bad_item_is_rejected_alone_and_can_be_corrected(cart, changes, cause):
    good = item()
    rejected, odd, stored = post(cart, [good | changes, "text", item()]).json()["results"]
    assert [each["status"] for each in (rejected, odd, stored)] == ["rejected", "rejected", "stored"]
    assert cause in rejected["reason"]
    assert statuses(cart, [good]) == ["stored"]


def test_berries_are_counted_and_the_day_is_the_farms(cart, farm):
    berries = [{"stage": "ripe", "box": [1, 2, 3, 4], "score": 0.9}, {"stage": "ripe"}, {"stage": "immature"}]
    evening = item(counts=None, berries=berries, captured_at="2025-07-02T03:00:00Z", latitude=0, longitude=0)
    assert statuses(cart, [evening]) == ["stored"]
    seen = farm.observations.get()
    assert (seen.day.isoformat(), seen.immature, seen.semi_ripe, seen.ripe) == ("2025-07-01", 1, 0, 2)
    assert (seen.berries, seen.camera, seen.latitude) == (berries, "Cart", None)


def test_unknown_fields_are_named_and_the_counts_are_kept(cart, farm):
    counts = {"immature": 0, "semi_ripe": 0, "ripe": 2}
    nested = item(position={"latitude": 45.5, "longitude": -122.7})
    newer = item(counts=counts | {"overripe": 1}, berries=[{"stage": "ripe", "mm": 14}] * 2)
    flat = item(latitude=45.5, longitude=-122.7)
    results = post(cart, [nested, newer, flat, nested, item(**{"ñ\0" * 500: 1})]).json()["results"]
    assert [each["status"] for each in results] == ["stored", "stored", "stored", "duplicate", "stored"]
    first, second, third, again, odd = (each["reason"] for each in results)
    assert '"position". A position is latitude and longitude' in first
    assert second == 'Unknown fields were left out: "counts.overripe", "berries[].mm".'
    assert (third, again) == (None, first)
    assert odd.isprintable()
    assert len(odd) < 300
    assert farm.observations.get(external_id=flat["id"]).latitude == 45.5


def test_a_token_opens_one_farm_until_revoked(cart, connect, other_farm, client, owner):
    stranger = connect(farm=other_farm)
    assert statuses(stranger, [item()]) == ["rejected"]
    assert stranger.get("/api/v1/blocks").json()["blocks"] == []
    assert [row["name"] for row in cart.get("/api/v1/blocks").json()["blocks"][0]["rows"]] == ["1", "2", "3"]
    tokens.revoke(cart.device)
    client.force_login(owner)
    assert post(cart, [item()]).status_code == post(client, [item()]).status_code == 401


def test_read_only_tokens_read_the_tables_and_devices_do_not(cart, connect, farm):
    script = connect("Script", read_only=True)
    post(cart, [item()])
    assert post(script, [item()]).status_code == cart.get("/api/v1/ripeness").status_code == 403

    def table(name, **filters):
        return json.loads(script.get(f"/api/v1/{name}", filters).getvalue())["results"]

    (line,) = table("ripeness", block="north", source="device")
    assert (line["date"], line["ripe_per_bush"], line["ripe_pct"]) == ("2025-07-01", 31, 12.16)
    assert table("ripeness", until="2025-06-30") == []
    assert [len(table("forecast", until=day)) for day in ("2025-07-02", "9999-12-31", "0001-01-01")] == [1, 1, 1]
    assert script.get("/api/v1/ripeness", {"block": "Nowhere"}).status_code == 400
    assert [list(line) for line in table("forecast")] == [list(line) for line in lines_of(export(farm, "forecast"))]


@pytest.mark.parametrize("body", ["", "{", "[]", '{"observations": 3}', "[" * 100_000], ids=lambda body: body[:20])
def test_a_body_of_the_wrong_shape_gets_400(cart, body):
    response = cart.post("/api/v1/observations", body, content_type="application/json")
    assert response.status_code == 400
    assert response.json()["detail"]


def test_too_much_gets_413(cart, farm):
    assert post(cart, [item()] * (schemas.MAX_ITEMS + 1)).status_code == 413
    assert post(cart, [item()], padding="x" * auth.MAX_BATCH_BYTES).status_code == 413
    assert not farm.observations.exists()


def test_too_often_gets_429_until_the_next_minute(cart, connect, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_REQUESTS_PER_MINUTE", 2)
    now = datetime(2026, 1, 1, 9, 0, 45, tzinfo=UTC)
    monkeypatch.setattr(timezone, "now", lambda: now)
    answers = [post(cart, []) for _ in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert answers[2]["Retry-After"] == "15"
    assert post(connect("Pole"), []).status_code == 200
    now += timedelta(seconds=15)
    assert [post(cart, []).status_code for _ in range(3)] == [200, 200, 429]


def test_an_outage_asks_for_a_retry(cart, monkeypatch):
    def down(*_arguments):
        raise OperationalError("database is locked")

    monkeypatch.setattr(sync, "record_observations", down)
    response = post(cart, [item()])
    assert (response.status_code, response["Retry-After"]) == (503, "10")


def test_a_picture_is_attached_once_and_shown_to_the_farm(cart, connect, farm, client, owner):
    sent, picture = item(), jpeg(1).getvalue()
    url = f"/api/v1/observations/{sent['id']}/picture"
    assert cart.put(url, picture).status_code == 404
    post(cart, [sent])
    assert connect("Pole").put(url, picture).status_code == 404
    assert cart.put(url, b"<script>").status_code == 422
    assert [cart.put(url, picture).json()["status"] for _ in range(2)] == ["stored", "duplicate"]
    assert cart.put(url, jpeg(2).getvalue()).status_code == 409
    client.force_login(owner)
    shown = reverse("devices:picture", args=[farm.pk, farm.observations.get().pk])
    assert shown in client.get(reverse("devices:device", args=[farm.pk, cart.device.pk])).text
    assert client.get(shown).getvalue() == picture


@pytest.mark.parametrize("own", [True, False], ids=["the farm's own", "the starter"])
def test_the_active_model_downloads_with_its_checksum(cart, farm, own):
    if own:
        sha256 = hashlib.sha256(b"onnx").hexdigest()
        details = {"name": "Ours", "sha256": sha256, "manifest": {"sha256": sha256}, "active": True}
        DetectorModel.objects.create(farm=farm, onnx=ContentFile(b"onnx", "ours.onnx"), **details)
    about, file = cart.get("/api/v1/model").json(), cart.get("/api/v1/model/file").getvalue()
    assert (about["name"] == "Ours") == own
    assert about["sha256"] == about["manifest"]["sha256"] == hashlib.sha256(file).hexdigest()
    assert about["size"] == len(file)

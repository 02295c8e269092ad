"""Against a stand-in on loopback that answers as Open-Meteo's documentation says. The real host is never called."""

import datetime as dt
import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

import pytest
from django.urls import reverse

from webapp.farms.models import WeatherDay
from webapp.farms.weather import record_weather
from webapp.forecasts import open_meteo
from webapp.forecasts.models import WeatherFeed
from webapp.forecasts.open_meteo import fetch_due
from webapp.forecasts.refresh import refresh_farm
from webapp.forecasts.selectors import block_forecast


def refusal(status, reason):
    return status, json.dumps({"error": True, "reason": reason})


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        self.server.asked.append({"path": address.path, "key": self.headers["X-Api-Key"], **query})
        status, body = self.server.reply or self.answer(query)
        if status is None:
            return  # the connection closes with no answer
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.end_headers()
        self.wfile.write(body.encode())

    def answer(self, query):
        past, ahead = int(query["past_days"]), int(query["forecast_days"])
        if past > 92 or ahead > 16 or abs(float(query["latitude"])) > 90:
            return refusal(400, "Out of the allowed range")
        today = dt.datetime.now(ZoneInfo(query["timezone"])).date()
        days = [str(today + dt.timedelta(offset)) for offset in range(-past, ahead)]
        values = {"temperature_2m_max": 24.5, "temperature_2m_min": 11.0}
        # The oldest days are beyond what its models keep, and come as nulls.
        daily = {name: [None] * 10 + [values[name]] * (len(days) - 10) for name in query["daily"].split(",")}
        return 200, json.dumps({"timezone": query["timezone"], "daily": {"time": days, **daily}})

    def log_message(self, *_):
        pass


@pytest.fixture
def service(settings, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), StandIn)
    server.asked, server.reply = [], None
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(open_meteo, "FREE_URL", f"http://127.0.0.1:{server.server_port}/free")
    monkeypatch.setattr(open_meteo, "CUSTOMER_URL", f"http://127.0.0.1:{server.server_port}/customer")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    settings.OPEN_METEO_URL = ""
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def page(signed_in, farm):
    def post(**answers):
        data = {"latitude": 45.123456, "longitude": -122.98765} | answers
        return signed_in.post(reverse("forecasts:weather", args=[farm.pk]), data, follow=True)

    post.read = lambda: signed_in.get(reverse("forecasts:weather", args=[farm.pk])).text
    return post


def test_nothing_is_sent_before_opting_in_or_after_opting_out(service, page, farm, travel):
    fetch_due()
    assert service.asked == []
    page(api_key="secret")
    fetch_due()
    page(stop="")
    travel(days=1)
    fetch_due()
    assert len(service.asked) == 1
    assert set(farm.weather.values_list("source", flat=True)) == {"open_meteo"}
    assert not WeatherFeed.objects.exists()


def test_days_are_stored_with_credit_and_without_nulls_or_overwriting_the_farms_own(service, page, farm):
    yesterday = farm.today() - dt.timedelta(1)
    record_weather(farm, [WeatherDay(day=yesterday, tmin_c=5, tmax_c=15)])
    assert "Weather data by" not in page().text
    fetch_due()
    fetch_due()
    (asked,) = service.asked
    assert (asked["path"], asked["key"], asked["latitude"], asked["longitude"]) == ("/free", None, "45.12", "-122.99")
    counts = {source: farm.weather.filter(source=source).count() for source in WeatherDay.Source.values}
    assert counts == {"farm": 1, "open_meteo": 81, "outlook": 16}
    assert farm.weather.get(day=yesterday).tmax_c == 15
    assert (farm.weather.last().tmin_c, farm.weather.last().tmax_c) == (11, 24.5)
    assert 'Weather data by <a href="https://open-meteo.com/"' in page.read()


def test_a_key_goes_to_the_customer_host_and_is_kept_but_never_shown(service, page):
    for answers in ({"api_key": "s3cret"}, {}, {"forget_key": "on"}):
        assert "s3cret" not in page(**answers).text
        fetch_due()
    assert [(each["path"], each["key"]) for each in service.asked] == [*[("/customer", "s3cret")] * 2, ("/free", None)]


@pytest.mark.parametrize("reply", [None, refusal(401, "The key s3cret is invalid."), (None, "")])
def test_a_key_is_in_no_log_or_error(service, page, caplog, reply):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "httpx")
    service.reply = reply
    mistakes = page(api_key="s3cret", latitude=95).text + page(api_key="s3cret é").text
    page(api_key="s3cret")
    fetch_due()
    assert service.asked[0]["key"] == "s3cret"
    assert "/customer" in caplog.text or "No weather" in caplog.text
    assert "s3cret" not in mistakes + page.read() + caplog.text


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (refusal(400, "Latitude must be in range of -90 to 90°."), "refused"),
        (refusal(400, "The supplied API key is invalid."), "key"),
        (refusal(401, "API key required."), "key"),
        (refusal(403, "Not in this plan."), "key"),
        (refusal(429, "Daily API request limit exceeded."), "busy"),
        (refusal(503, "The service is overloaded"), "busy"),
        ((502, "<html>Bad gateway</html>"), "unreachable"),
        ((None, ""), "unreachable"),
        ((200, "<html>Sign in to this network</html>"), "garbled"),
        ((200, '{"daily": {"time": ["2026-07-01"], "temperature_2m_max": [], "temperature_2m_min": []}}'), "garbled"),
    ],
)
def test_an_outage_is_explained_retried_and_never_blocks_a_forecast(service, page, block, travel, reply, problem):
    page()
    service.reply = reply
    fetch_due()
    fetch_due()
    assert (len(service.asked), WeatherFeed.objects.get().problem) == (1, problem)
    assert "Forecasts carry on" in page.read()
    refresh_farm(block.farm)
    assert block_forecast(block).forecast

    service.reply = None
    travel(hours=1)
    fetch_due()
    assert (WeatherFeed.objects.get().problem, block.farm.weather.exists()) == ("", True)

"""Daily temperatures from Open-Meteo, for farms that opted in. Forecasts only read what was stored, never wait."""

import datetime as dt
import logging
import time
from contextlib import suppress

import httpx
import pydantic
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from webapp.farms import layout
from webapp.farms.models import Farm, WeatherDay
from webapp.farms.weather import check_weather, record_weather
from webapp.forecasts.models import WeatherFeed

logger = logging.getLogger(__name__)
Problem = WeatherFeed.Problem

FREE_URL = "https://api.open-meteo.com/v1/forecast"
CUSTOMER_URL = "https://customer-api.open-meteo.com/v1/forecast"
PAST_DAYS, FORECAST_DAYS = 92, 16  # the most that it gives
POSITION_DECIMALS = 2  # about 1 km: as fine as its grids, and no finer
TIMEOUT_S = 5  # the same worker counts photos
MAX_ANSWER_BYTES = 2**20  # a real one is 3 kB
FETCH_EVERY, RETRY_AFTER = dt.timedelta(hours=12), dt.timedelta(minutes=30)
REFUSALS = {400: Problem.REFUSED, 401: Problem.KEY, 403: Problem.KEY, 429: Problem.BUSY, 503: Problem.BUSY}


class Daily(pydantic.BaseModel):
    time: list[dt.date]
    temperature_2m_min: list[float | None]
    temperature_2m_max: list[float | None]


class Answer(pydantic.BaseModel):
    daily: Daily


class NoWeather(Exception):
    """Its argument is the `Problem`."""


@transaction.atomic
def opt_in(farm: Farm, *, latitude: float, longitude: float, api_key: str) -> None:
    layout.update_farm(farm, fetch_weather=True, latitude=latitude, longitude=longitude)
    fresh = {"api_key": api_key, "due_at": timezone.now(), "fetched_at": None, "problem": ""}
    WeatherFeed.objects.update_or_create(farm=farm, defaults=fresh)


@transaction.atomic
def opt_out(farm: Farm) -> None:
    """Past days stay. The key goes, and so do predictions, which would never be brought up to date."""
    layout.update_farm(farm, fetch_weather=False)
    WeatherFeed.objects.filter(farm=farm).delete()
    farm.weather.filter(source=WeatherDay.Source.OUTLOOK).delete()
    layout.stamp_farm(farm)


def fetch_due() -> bool:
    """A chore: one farm a turn."""
    now = timezone.now()
    due = WeatherFeed.objects.filter(farm__fetch_weather=True, due_at__lte=now)
    feed = due.select_related("farm").order_by("due_at").first()
    if feed is None:
        return False
    # Settings saved meanwhile move `due_at` again, and this turn's result is then dropped.
    claimed = WeatherFeed.objects.filter(pk=feed.pk, due_at=now + RETRY_AFTER)
    if due.filter(pk=feed.pk, due_at=feed.due_at).update(due_at=now + RETRY_AFTER):
        try:
            days = _days(feed.farm, _ask(feed))
        except NoWeather as error:
            logger.warning("No weather for farm %d: %s.", feed.pk, error)
            claimed.update(problem=error.args[0])
        else:
            with transaction.atomic():
                layout.lock_farm(feed.pk)
                if claimed.update(problem="", fetched_at=now, due_at=now + FETCH_EVERY):
                    record_weather(feed.farm, days)
    return due.exists()


def _ask(feed: WeatherFeed) -> bytes:
    farm = feed.farm
    if farm.latitude is None or farm.longitude is None:
        raise NoWeather(Problem.REFUSED)
    url = settings.OPEN_METEO_URL or (CUSTOMER_URL if feed.api_key else FREE_URL)
    query: dict[str, str | float] = {
        "latitude": round(farm.latitude, POSITION_DECIMALS),
        "longitude": round(farm.longitude, POSITION_DECIMALS),
        "daily": "temperature_2m_max,temperature_2m_min",
        "timezone": farm.timezone,
        "past_days": PAST_DAYS,
        "forecast_days": FORECAST_DAYS,
    }
    headers = {"X-Api-Key": feed.api_key} if feed.api_key else {}  # in the address it would end up in logs
    body, deadline = b"", time.monotonic() + 2 * TIMEOUT_S
    try:
        with httpx.stream("GET", url, params=query, headers=headers, timeout=TIMEOUT_S) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_ANSWER_BYTES or time.monotonic() > deadline:
                    raise NoWeather(Problem.GARBLED)
    except httpx.HTTPError:
        raise NoWeather(Problem.UNREACHABLE) from None
    if response.status_code == httpx.codes.BAD_REQUEST and b"api key" in body.lower():
        raise NoWeather(Problem.KEY)
    if response.status_code != httpx.codes.OK:
        raise NoWeather(REFUSALS.get(response.status_code, Problem.UNREACHABLE))
    return body


def _days(farm: Farm, body: bytes) -> list[WeatherDay]:
    """A day with a missing or impossible value is left out: missing weather is not a cold day."""
    try:
        daily = Answer.model_validate_json(body).daily
        readings = list(zip(daily.time, daily.temperature_2m_min, daily.temperature_2m_max, strict=True))
    except ValueError:
        raise NoWeather(Problem.GARBLED) from None
    days, today = [], farm.today()
    for day, low, high in readings:
        if low is not None and high is not None:
            source = WeatherDay.Source.OPEN_METEO if day < today else WeatherDay.Source.OUTLOOK
            reading = WeatherDay(farm=farm, day=day, tmin_c=low, tmax_c=high, source=source)
            with suppress(ValidationError):
                check_weather(reading)
                days.append(reading)
    if not days:
        raise NoWeather(Problem.GARBLED)
    return days

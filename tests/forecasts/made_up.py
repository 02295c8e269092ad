"""Forecasts that cost nothing to make, for tests of what is done with them."""

import datetime as dt

import numpy as np
from django.utils import timezone

from webapp.agronomy.results import (
    ComingPick,
    DateBasis,
    DayRange,
    Forecast,
    KgBasis,
    PickDraws,
    Range,
    Status,
    Window,
)
from webapp.agronomy.rules import Method
from webapp.farms.models import Block
from webapp.forecasts import stored, track_record
from webapp.forecasts.models import CurrentForecast

SPREAD = np.linspace(0.75, 1.25, 21)  # P10 is 0.8 of the middle and P90 is 1.2


def around(day):
    return DayRange(day - dt.timedelta(1), day, day + dt.timedelta(1))


def made_up(as_of, *, days_ahead=(3, 10), kg=1900, **fields):
    """Hand picks of about `kg` each, with windows from the day before to two days after."""
    picks, draws = [], []
    for number, ahead in enumerate(days_ahead, start=1):
        window = Window(*(around(as_of + dt.timedelta(ahead + offset)) for offset in (-1, 0, 2)))
        picks.append(ComingPick(number, window, kg and Range(0.8 * kg, kg, 1.2 * kg), Method.HAND, 1))
        draws.append(PickDraws(number, Method.HAND, (ahead,) * len(SPREAD), kg and tuple((kg * SPREAD).tolist())))
    usual = {
        "status": Status.TRACKING,
        "date_basis": DateBasis.SURVEYS,
        "kg_basis": KgBasis.PICKS if kg else KgBasis.NONE,
        "picks": tuple(picks),
        "draws": tuple(draws),
        "season_kg": kg and Range(*(share * kg * len(picks) for share in (0.8, 1, 1.2))),
    }
    return Forecast(as_of, **(usual | fields))


def give_forecast(block, **fields):
    """Stores and issues one as the block's current forecast, as a worker would."""
    forecast = made_up(block.farm.today(), **fields)
    summary, detail, draws = stored.split(forecast)
    current = {
        "stamp": Block.objects.get(pk=block.pk).evidence_stamp,
        "expires_at": timezone.now() + dt.timedelta(1),
        "made_at": timezone.now(),
        "format": stored.FORMAT,
        "summary": summary,
        "detail": detail,
        "draws": draws,
    }
    CurrentForecast.objects.update_or_create(block=block, defaults=current)
    track_record.issue(block, forecast, timezone.now())
    return forecast

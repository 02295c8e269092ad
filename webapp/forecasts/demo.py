"""A simulated farm in mid-season. Its dates hang on today's, so it is the same farm on any day of the year."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from django.db import transaction
from django.utils import timezone

from webapp.accounts.models import User
from webapp.agronomy.evidence import Evidence
from webapp.agronomy.rules import Method, Rates, Rules
from webapp.agronomy.simulator import Orchard, simulate, simulate_evergreen
from webapp.farms import layout
from webapp.farms.models import Block, Farm, Pick, WeatherDay
from webapp.farms.picks import check_pick, record_picks
from webapp.farms.weather import record_weather
from webapp.forecasts import planning
from webapp.forecasts.demo_positions import lay_out
from webapp.forecasts.models import CurrentForecast, Loss
from webapp.surveys.models import Observation, Source
from webapp.surveys.observations import check_observation, record_observations

NAME = "Demo farm"
NORTHERN_SUMMER = range(4, 10)
ORCHARD = Orchard(rows=10, plants_per_row=220, photos_per_row=3)
PLANT_SPACING_M, ROW_SPACING_M = 0.9, 3.0
WEATHER_DAYS = 110
CREW = 24


@transaction.atomic
def create_demo_farm(owner: User | None = None) -> Farm:
    """Only the evidence: forecasts, past ones too, follow as on any farm. With no owner it is the administrators'."""
    zone = "America/Los_Angeles" if timezone.now().month in NORTHERN_SUMMER else "America/Santiago"
    farm = layout.create_farm(name=NAME, timezone=zone, owner=owner, simulated=True, photo_bushes=1)
    today = farm.today()

    def day(offset: int) -> dt.date:
        return today + dt.timedelta(offset)

    def season(seed: int, first_pick: int, orchard: Orchard = ORCHARD) -> Evidence:
        return simulate(seed, day(first_pick), orchard).evidence

    # With picks behind them: finished, well into the harvest, in the middle of a pass, and evergreen.
    _plant(farm, "Creek", "Duke", season(1, -52), replay_from=day(-64))
    home = _plant(farm, "Home", "Duke", season(2, -11), replay_from=day(-22))
    _plant(farm, "Roadside", "Bluecrop", season(3, -7, replace(ORCHARD, pass_days=2)), replay_from=day(-18))
    _plant(farm, "Tunnels", "Ventura", simulate_evergreen(4, today).evidence, replay_from=day(-27))
    Loss.objects.create(block=home, day=day(-2), cause=Loss.Cause.BIRDS, share=0.05)

    # About to start: borrowing Duke's calibration, uncalibrated and for the machine, and seen only once.
    _plant(farm, "Barn", "Duke", season(5, 3))
    hill = _plant(farm, "Hill", "Draper", season(6, 0), logged=False)
    planning.set_rules(farm, [hill], Rules(method=Method.MACHINE))
    _plant(farm, "Pond", "Liberty", season(12, 2), surveyed=lambda seen: seen > day(-7))

    # Months off: with and without the manager's word, and never surveyed.
    east = _plant(farm, "East", "Aurora", season(13, 28))
    planning.set_expectation(east, start=day(27), kg=7000)
    _plant(farm, "Windbreak", "Elliott", season(9, 28))
    _plant(farm, "Nursery", "Calypso", season(10, 28), surveyed=lambda _seen: False)

    # In need of attention: not visited for weeks, and stripped of ripe fruit without a word.
    _plant(farm, "Far field", "Legacy", season(11, -19), surveyed=lambda seen: seen < day(-14))
    _plant(farm, "Woods", "Reka", _stripped(season(8, -4), day(-1)), logged=False)

    lay_out(farm)
    record_weather(farm, _mild_summer(today))
    planning.block_out(farm, block=None, first=day(9), last=day(9), reason="Packhouse closed")
    planning.set_rates(farm, Rates(crew_size=CREW, machine_hours_per_day=10))
    return farm


def _plant(
    farm: Farm,
    name: str,
    cultivar: str,
    evidence: Evidence,
    *,
    surveyed: Callable[[dt.date], bool] = lambda _day: True,
    logged: bool = True,
    replay_from: dt.date | None = None,
) -> Block:
    today = farm.today()
    block = layout.create_block(
        farm=farm,
        name=name,
        cultivar=cultivar,
        habit=Block.Habit.EVERGREEN if evidence.evergreen else Block.Habit.DECIDUOUS,
        plant_spacing_m=PLANT_SPACING_M,
        row_spacing_m=ROW_SPACING_M,
        season_start_month=(today.month + 5) % 12 + 1,  # half a year away, so that no page cuts this season in two
    )
    plants = int(evidence.plants["1"] or 0)
    added = layout.add_rows(
        block=block, first=1, last=len(evidence.plants), plants=plants, length_m=round(plants * PLANT_SPACING_M)
    )
    rows = {row.name: row for row in added}
    counts = [
        Observation(
            farm=farm,
            block=block,
            row=rows[seen.row],
            day=seen.day,
            source=Source.PHOTO,
            model="simulated",
            bushes=seen.bushes,
            immature=int(seen.immature),
            semi_ripe=int(seen.semi_ripe),
            ripe=int(seen.ripe),
        )
        for seen in evidence.observations
        if seen.day <= today and surveyed(seen.day)
    ]
    picks = [
        Pick(farm=farm, block=block, day=pick.day, kg=pick.kg)
        for pick in evidence.picks
        if logged and pick.day <= today
    ]
    for count in counts:
        check_observation(count)
    for pick in picks:
        check_pick(pick)
    record_observations(farm, counts)
    record_picks(farm, picks)
    CurrentForecast.objects.create(block=block, replay_from=replay_from)
    return block


def _stripped(evidence: Evidence, day: dt.date) -> Evidence:
    """With a survey on `day` that finds the bushes as the one before did, but for most of the ripe fruit."""
    before = [seen for seen in evidence.observations if seen.day < day]
    again = [replace(seen, day=day, ripe=seen.ripe // 10) for seen in before if seen.day == before[-1].day]
    return replace(evidence, observations=before + again)


def _mild_summer(today: dt.date) -> Sequence[WeatherDay]:
    """Near the constant 19 °C at which the simulator ripens its fruit."""
    rng = np.random.default_rng(0)
    means, swings = rng.normal(19, 1, WEATHER_DAYS).tolist(), rng.uniform(4, 8, WEATHER_DAYS).tolist()
    return [
        WeatherDay(day=today - dt.timedelta(ago), tmin_c=round(mean - swing, 1), tmax_c=round(mean + swing, 1))
        for ago, (mean, swing) in enumerate(zip(means, swings, strict=True), start=1)
    ]

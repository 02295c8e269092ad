"""The ripening clock: days, stretched by heat where there is weather."""

import math
from dataclasses import dataclass
from datetime import date

import numpy as np

from webapp.agronomy.evidence import Evidence
from webapp.agronomy.ranges import Floats

BASE_C, CAP_C = 7.0, 25.0  # a convention, not a cultivar's measured thresholds
USUAL_DAYS = 21  # before as-of or first colour; their mean heat is one day on the clock
LEAST_KNOWN_DAYS = 7
LEAST_USUAL_HEAT = 2.0  # degree days a day; fruit does not ripen in less, so such weather is not this block's
REACH_DAYS = 1000  # either side of as-of


@dataclass(frozen=True)
class Clock:
    """Reads 0 on the as-of date. A day of usual heat adds 1."""

    days: Floats  # ordinals
    readings: Floats
    uses_weather: bool

    def at(self, days: Floats) -> Floats:
        return np.asarray(np.interp(days, self.days, self.readings))

    def day_of(self, readings: Floats) -> Floats:
        return np.asarray(np.interp(readings, self.readings, self.days))


def clock_of(evidence: Evidence, as_of: date, first_colour: date | None) -> Clock:
    """Missing days take the heat of the known days around them, never zero. Far ahead, days are usual."""
    today = as_of.toordinal()
    days = np.arange(today - REACH_DAYS, today + REACH_DAYS, dtype=float)
    plain = Clock(days, days - today, uses_weather=False)
    if first_colour is None:
        return plain
    since = first_colour.toordinal() - USUAL_DAYS
    heat = {
        each.day.toordinal(): min(max((each.tmin_c + each.tmax_c) / 2, BASE_C), CAP_C) - BASE_C
        for each in [*evidence.weather, *(each for each in evidence.outlook if each.day > as_of)]
        if each.tmin_c is not None and each.tmax_c is not None and each.day.toordinal() >= since
    }
    past = [value for day, value in heat.items() if day <= today]
    if len(past) < LEAST_KNOWN_DAYS or (usual := float(np.mean(past))) < LEAST_USUAL_HEAT:
        return plain
    known = np.array(sorted(heat))
    paces = np.array([heat[day] for day in known]) / usual
    nearness = np.exp(-0.5 * ((days[:, None] - known) / 5) ** 2)
    pace = (nearness @ paces + 1) / (nearness.sum(axis=1) + 1)
    inside = (known >= days[0]) & (known <= days[-1])
    pace[known[inside] - int(days[0])] = paces[inside]
    readings = np.cumsum(np.maximum(pace, 0.05))
    return Clock(days, readings - readings[REACH_DAYS], uses_weather=True)


def weather_drift(days_ahead: float) -> float:
    """SD in days that coming weather adds to a date: 1.7 at 14 days and 5.3 at 90, over 20 seasons at Chillán."""
    fortnights = max(days_ahead, 0) / 14
    return 1.7 * min(fortnights, math.pow(fortnights, 0.61))

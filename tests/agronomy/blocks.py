"""Noise-free blocks whose right answers can be worked out by hand."""

import math
from dataclasses import replace
from datetime import date, timedelta

from webapp.agronomy.evidence import Evidence, Observation, Pick

START = date(2026, 7, 6)  # a Monday, and the first day with a quarter of the crop turned
PLANTS = {"1": 250, "2": 250, "3": 250, "4": 250}
BERRIES, CROP_KG = 1500, 3000  # on a bush; on the block, at 2 g


def day(offset):
    return START + timedelta(offset)


def turned(offset):
    return (1 + (0.25**-0.3 - 1) * math.exp(-(offset + 0.5) / 5.5)) ** (-1 / 0.3)


def ripe(offset, picked=()):
    share = turned(offset)
    for each in picked:
        share -= 0.9 * ripe(each, [earlier for earlier in picked if earlier < each])
    return share


def pass_kg(number):
    return 0.9 * ripe(7 * number - 7, range(0, 7 * number - 7, 7)) * CROP_KG * 0.93 ** (number - 1)


def picks(count):
    return [Pick(day(7 * index), pass_kg(index + 1)) for index in range(count)]


def survey(offset, picked=(), visibility=0.2, rows=PLANTS, photos=4, lead=0, **fields):
    immature, semi = 1 - turned(offset + lead + 3), turned(offset + lead + 3) - turned(offset + lead)
    swapped = 0 if fields.get("source") == "hand" else 0.03 * immature - 0.25 * semi
    shares = (immature - swapped, semi + swapped, ripe(offset + lead, picked))
    counts = [round(BERRIES * visibility * share) for share in shares]
    return [Observation(day(offset), row, *counts, **{"bushes": 1, **fields}) for row in rows for _ in range(photos)]


def block(*observations, **fields):
    return Evidence(
        **{"block": "North", "plants": PLANTS, **fields},
        observations=[each for group in observations for each in group],
    )


def coloured(**fields):
    """Two surveys with colour, the later 3 days before the first pick."""
    return block(survey(-10), survey(-3), **fields)


def picked_twice(**fields):
    return block(survey(-10), survey(-3), survey(4, [0]), **{"picks": picks(2), **fields})


def shifted(evidence, days):
    def move(records):
        return [replace(each, day=each.day + timedelta(days)) for each in records]

    return replace(evidence, observations=move(evidence.observations), picks=move(evidence.picks))


def width(kg):
    return kg.p90 / kg.p10

"""Simulated seasons, stored as a farm's records."""

import datetime as dt

from webapp.agronomy.simulator import Orchard, simulate
from webapp.farms import layout
from webapp.farms.picks import log_pick
from webapp.surveys.models import Observation
from webapp.surveys.observations import check_observation, record_observations

SMALL = Orchard(rows=3, photos_per_row=3)


def grow(farm, name, *, first_pick, cultivar="Duke", picks=True, seed=2):
    """A block with its records up to today. Seed 2 is surveyed on each pick's morning."""
    today = farm.today()
    evidence = simulate(seed, today + dt.timedelta(first_pick), SMALL).evidence
    block = layout.create_block(farm=farm, name=name, cultivar=cultivar)
    rows = {row.name: row for row in layout.add_rows(block=block, first=1, last=3, plants=SMALL.plants_per_row)}
    counts = [
        Observation(
            farm=farm,
            block=block,
            row=rows[seen.row],
            day=seen.day,
            source="photo",
            bushes=1,
            immature=seen.immature,
            semi_ripe=seen.semi_ripe,
            ripe=seen.ripe,
        )
        for seen in evidence.observations
        if seen.day <= today
    ]
    for count in counts:
        check_observation(count)
    record_observations(farm, counts)
    for pick in evidence.picks:
        if picks and pick.day <= today:
            log_pick(block=block, day=pick.day, kg=pick.kg)
    return block

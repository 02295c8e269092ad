"""How fast observations are checked, stored and totalled, in device-sized batches of simulated counts.

python -m benchmarks.observations [--observations N]; DATABASE_URL must name a scratch database if it is set.
"""

import argparse
import datetime as dt
import os
import random
import tempfile
import time

import django

BLOCKS, ROWS, PHOTOS_PER_ROW, BATCH = 50, 40, 4, 1000


def measure(total: int) -> None:
    from webapp.commands import migrate
    from webapp.farms import layout
    from webapp.surveys.models import Observation
    from webapp.surveys.observations import check_observation, record_observations

    migrate()
    farm = layout.create_farm(name="Benchmark", timezone="America/Santiago", owner=None, simulated=True)
    blocks = [layout.create_block(farm=farm, name=f"B{number}") for number in range(BLOCKS)]
    rows = [row for block in blocks for row in layout.add_rows(block=block, first=1, last=ROWS, plants=120)]
    dice, first_day = random.Random(0), dt.datetime(2022, 1, 1, 15, tzinfo=dt.UTC)
    wall, cpu = time.perf_counter(), time.process_time()
    for start in range(0, total, BATCH):
        batch = []
        for number in range(start, min(total, start + BATCH)):
            day, place = divmod(number // PHOTOS_PER_ROW, len(rows))
            counts = {stage: dice.randrange(200) for stage in ("immature", "semi_ripe", "ripe")}
            where = {"farm": farm, "block": rows[place].block, "row": rows[place]}
            batch.append(Observation(**where, **counts, source="device", captured_at=first_day + dt.timedelta(day)))
            check_observation(batch[-1])
        record_observations(farm, batch)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{farm.observations.count():,} stored: {total / wall:,.0f} a second ({total / cpu:,.0f} per CPU second)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--observations", type=int, default=50_000)
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"BLUECAST_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "webapp.settings"}
        django.setup()
        measure(parser.parse_args().observations)

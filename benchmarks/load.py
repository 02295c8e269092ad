"""People browsing, devices syncing and an upload, all at once, on the Compose set-up run as plain processes.

python -m benchmarks.load [--seconds 40] [--people 20] [--devices 50] [--observations 500000] [--photo FILE]

Then photos a minute with one worker and with two. The farm is simulated, and so is the 12-megapixel photo unless one is
given. It needs Linux and the programs of tests/services.yml, and exits with 1 on any server error. The clients share
the machine's cores with the site.
"""

import argparse
import html
import io
import itertools
import os
import random
import re
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import django
import httpx
import numpy as np
from PIL import ExifTags, Image

from detection.inference.cores import usable_cores
from detection.painter import paint_bush
from tests.devices.items import item
from tests.grower import EMAIL, PASSWORD, Grower
from tests.site import children, wait_until
from tests.stack import Stack

READING_S, SYNC_EVERY_S, ITEMS_IN_A_SYNC, PHOTO_EVERY_S = 8, 10, 10, 1  # a cart takes a picture a second
PHOTOS_TIMED = 12  # for each worker
SERVICES = ["site", "worker", "worker 2", "forecast-worker", "video-worker", "scheduler"]


def painted_photo():
    """Painted at half the size, which is four times quicker."""
    half = Image.fromarray(paint_bush(0, width=2016, height=1512, berries=200, berry_px=36)[0])
    tags = Image.Exif()
    tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = (
        f"{datetime.now(UTC) - timedelta(1):%Y:%m:%d} 00:00:00"
    )
    half.resize((4032, 3024)).save(file := io.BytesIO(), "JPEG", quality=95, exif=tags)
    return file.getvalue()


def plant(stack, options):
    """The farm, its pages and its devices' tokens."""
    os.environ |= stack.env | {"DJANGO_SETTINGS_MODULE": "webapp.settings"}
    django.setup()
    from django.db import connection
    from django.urls import reverse

    from benchmarks.large_farm import build
    from webapp.accounts.models import User
    from webapp.commands import migrate
    from webapp.devices.tokens import add_device

    migrate()
    farm = build(User.objects.create_superuser(EMAIL, PASSWORD), observations=options.observations)
    connection.cursor().execute("VACUUM ANALYZE")
    rows = [block.rows.select_related("block").first() for block in farm.blocks.all()]
    tokens = [add_device(farm=farm, name=f"Load {number}")[1] for number in range(options.devices)]
    wide = ["dashboards:farm"] * 3 + ["dashboards:blocks", "dashboards:map", "dashboards:heat_map", "forecasts:plan"]
    pages = [reverse(view, args=[farm.pk]) for view in [*wide, "forecasts:picks", "surveys:photos", "surveys:upload"]]
    pages += [reverse("dashboards:block", args=[farm.pk, row.block_id]) for row in rows[:6]]
    pages += [reverse("dashboards:row", args=[farm.pk, row.pk]) for row in rows[:3]]
    [(size,)] = stack.sql("SELECT pg_database_size(current_database())")
    count = farm.observations.count()
    print(
        f"Simulated farm: {count:,} observations, {size / 10**6:.0f} MB in PostgreSQL ({size / count:.0f} bytes each)"
    )
    return farm.pk, rows, pages, tokens


def family(pid):
    return [pid, *(descendant for child in children(pid) for descendant in family(child))]


def usage(pids):
    """Memory in MB, with shared pages divided among their users, and seconds of CPU so far."""
    megabytes = seconds = 0
    for pid in pids:
        try:
            megabytes += int(re.search(r"Pss:\s*(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) / 1000
            ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
            seconds += sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
        except (OSError, TypeError):  # it has just ended
            continue
    return megabytes, seconds


class Crowd:
    def __init__(self, client, farm, rows, photo):
        self.client, self.farm, self.rows, self._photo = client, farm, rows, photo
        self._serial = itertools.count()
        self.latencies, self.errors = defaultdict(list), Counter()

    def timed(self, kind, request, *arguments, **options):
        started = time.perf_counter()
        try:
            response = request(*arguments, **options).raise_for_status()
        except httpx.HTTPError as error:
            self.errors[f"{kind}: {str(error).splitlines()[0]}"] += 1
            return ""
        self.latencies[kind].append(time.perf_counter() - started)
        return response.text

    def browse(self, pages, chance):
        page = self.timed("page", self.client.get, chance.choice(pages))
        for chart in re.findall(r'data-chart="([^"]+)"', page):
            self.timed("chart", self.client.get, html.unescape(chart))

    def sync(self, token, row):
        where = {"block": row.block.name, "row": row.name, "captured_at": datetime.now(UTC).isoformat()}
        batch = {"observations": [item(**where) for _item in range(ITEMS_IN_A_SYNC)]}
        bearer = {"Authorization": f"Bearer {token}"}
        answer = self.timed("sync", self.client.post, "/api/v1/observations", json=batch, headers=bearer)
        if answer and answer.count('"stored"') != ITEMS_IN_A_SYNC:
            self.errors[f"sync: {answer[:200]}"] += 1

    def upload(self):
        """Bytes after a photo's end make it another file, and change no pixel."""
        content, row = self._photo + str(next(self._serial)).encode(), self.rows[0]
        answer = self.timed("upload", self.client.upload, self.farm, row.block_id, row.pk, content)
        if '"refused"' in answer:
            self.errors[f"upload: {answer}"] += 1


def repeat(action, every_s, seconds, seed):
    """At a set pace, so that a slow site is not given less to do."""
    chance, started = random.Random(seed), time.monotonic()
    due = chance.uniform(0, every_s)
    while due < seconds and time.monotonic() - started < 2 * seconds:
        time.sleep(max(0, started + due - time.monotonic()))
        action(chance)
        due += every_s


def all_at_once(stack, crowd, pages, tokens, options):
    actors = [(lambda chance: crowd.browse(pages, chance), READING_S)] * options.people
    actors += [(lambda _chance: crowd.upload(), 3 * PHOTO_EVERY_S)] * 3
    for token, row in zip(tokens, itertools.cycle(crowd.rows)):
        actors.append((lambda _chance, token=token, row=row: crowd.sync(token, row), SYNC_EVERY_S))
    processes = {name: process.pid for name, process in stack.running.items()} | {
        "postgres": stack.postgres.process.pid
    }
    before = {name: usage(family(pid)) for name, pid in processes.items()}
    started = time.monotonic()
    with ThreadPoolExecutor(len(actors)) as pool:
        acting = [pool.submit(repeat, *actor, options.seconds, seed) for seed, actor in enumerate(actors)]
        time.sleep(options.seconds / 2)
        families, peaks = {name: family(pid) for name, pid in processes.items()}, Counter()
        while not all(actor.done() for actor in acting):
            peaks |= Counter({name: usage(pids)[0] for name, pids in families.items()})
            time.sleep(2)
    for actor in acting:
        actor.result()
    elapsed = time.monotonic() - started
    print(f"{options.people} people, {options.devices} devices and an upload: {elapsed:.0f} s, {usable_cores()} cores")
    for kind, seconds in sorted(crowd.latencies.items()):
        median, p95 = 1000 * np.percentile(seconds, [50, 95])
        print(f"  {kind:8} {len(seconds):5} requests   median {median:6.0f} ms   p95 {p95:6.0f} ms")
    for name, pids in families.items():
        print(f"  {name:16} {peaks[name]:5.0f} MB {(usage(pids)[1] - before[name][1]) / elapsed:6.2f} cores")
    print(f"  {'all':16} {sum(peaks.values()):5.0f} MB")


def photos_a_minute(stack, crowd, workers, photos):
    """From a full queue, after each worker's first photo, which loads the model."""
    unfinished = "SELECT count(*) FROM surveys_analysis WHERE state IN ('waiting', 'running')"
    wanted = (photos + 1) * len(workers)
    for _photo in range(wanted + len(workers) - stack.sql(unfinished)[0][0]):
        crowd.upload()
    since = datetime.now(UTC)
    counted = "SELECT finished_at FROM surveys_analysis WHERE finished_at > ? AND attempts > 0 ORDER BY finished_at"
    stack.up(*workers)
    wait_until(lambda: len(stack.sql(counted, since)) >= wanted, seconds=600, pause=0.5)
    stack.down(*workers)
    ends = [end for (end,) in stack.sql(counted, since)[len(workers) - 1 : wanted]]
    rate = 60 * (len(ends) - 1) / (ends[-1] - ends[0]).total_seconds()
    print(f"{len(workers)} of the one-core workers: {rate:.0f} photos a minute")


def main(options):
    photo = options.photo.read_bytes() if options.photo else painted_photo()
    with tempfile.TemporaryDirectory() as scratch, Stack(scratch, durable=True) as stack:
        farm, rows, pages, tokens = plant(stack, options)
        stack.up(*SERVICES)
        with Grower(stack.url, limits=httpx.Limits(max_connections=None)) as client:
            crowd = Crowd(client.sign_in(), farm, rows, photo)
            for page in set(pages):  # compiles the templates
                client.download(page)
            all_at_once(stack, crowd, pages, tokens, options)
            stack.down("worker", "worker 2", "forecast-worker")
            for workers in (["worker"], ["worker", "worker 2"]):
                photos_a_minute(stack, crowd, workers, options.photos)
        failed = stack.sql("SELECT failure FROM surveys_analysis WHERE state = 'failed' AND attempts > 0")
        logged = [line for line in stack.log.splitlines() if " ERROR " in line]
        print(f"Errors: {sum(crowd.errors.values())} requests, {len(failed)} photos, {len(logged)} in the log")
        if crowd.errors or failed or logged:
            sys.exit(f"{dict(crowd.errors)}\n{stack.log[-3000:]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=int, default=40)
    parser.add_argument("--people", type=int, default=20)
    parser.add_argument("--devices", type=int, default=50)
    parser.add_argument("--observations", type=int, default=500_000)
    parser.add_argument("--photo", type=Path, help="a JPEG from a phone")
    parser.add_argument("--photos", type=int, default=PHOTOS_TIMED, help="timed, for each worker")
    main(parser.parse_args())

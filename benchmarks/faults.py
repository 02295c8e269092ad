"""Uploads photos and syncs devices twice: to one farm in peace, and to another while the site is being broken.

python -m benchmarks.faults {one-machine,production} [--photos 200]

It needs root, to mount a small disk, and for `production` the programs of tests/services.yml. The photos and counts are
simulated. A client repeats what was not confirmed and never what was, so a lost item shows in the totals.
"""

import argparse
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx

from tests.devices.items import item
from tests.grower import Grower
from tests.needs import missing
from tests.photos import jpeg
from tests.services import free_ports
from tests.site import Site, wait_until
from tests.stack import Stack

ROWS, DAYS, BUSHES_PAINTED, DEVICES, ITEMS_IN_A_BATCH = 4, 3, 12, 3, 25
RESUME_WITHIN_S = 120
GIVE_UP_S = 300
PLANT = f"""
from webapp.devices.tokens import add_device
from webapp.farms import layout
for name in ("Calm", "Stormy"):
    farm = layout.create_farm(name=name, timezone="America/Los_Angeles", owner=None)
    block = layout.create_block(farm=farm, name="North")
    layout.add_rows(block=block, first=1, last={ROWS}, plants=120)
    tokens = [add_device(farm=farm, name=f"Cart {{n}}")[1] for n in range({DEVICES})]
    print(farm.pk, block.pk, ",".join(str(row.pk) for row in block.rows.all()), ",".join(tokens))
"""


class Work(NamedTuple):
    """One photo, and the batch that a device sends beside it."""

    number: int
    photo: bytes
    batch: list


def make_work(number):
    day = 1 + number % DAYS
    photo = jpeg(number % BUSHES_PAINTED, taken=f"2025:07:{day:02} 09:{number // 60 % 60:02}:{number % 60:02}").read()
    seen = {"row": str(1 + number % ROWS), "captured_at": f"2025-07-{day:02}T10:00:00-07:00"}
    counts = [{"immature": number, "semi_ripe": n, "ripe": number * n % 97} for n in range(ITEMS_IN_A_BATCH)]
    return Work(number, photo, [item(id=str(uuid.uuid4()), counts=each, **seen) for each in counts])


class Crew:
    """One farm's people and devices. They send three photos at a time, as the upload page does."""

    def __init__(self, grower, planted):
        self.grower = grower
        self.farm, self._block, rows, tokens = planted.split()
        self._rows, self._tokens = rows.split(","), tokens.split(",")
        self._people, self._devices = ThreadPoolExecutor(3), ThreadPoolExecutor(DEVICES)
        self._sent, self._closed = [], False
        self.setbacks = []  # the status of each failed request, or 0 for no answer
        self.photo_pages = {}

    def send(self, work):
        """Returns the first upload, which is on its way."""
        uploads = [self._people.submit(self._upload, each) for each in work]
        self._sent += uploads + [self._devices.submit(self._sync, each) for each in work]
        return uploads[0]

    def _insist(self, request):
        deadline = time.monotonic() + GIVE_UP_S
        while time.monotonic() < deadline and not self._closed:
            try:
                response = request()
                if response.status_code < 500:
                    return response.raise_for_status().json()
                self.setbacks.append(response.status_code)
            except httpx.TransportError:
                self.setbacks.append(0)
            time.sleep(0.5)
        raise TimeoutError("The site did not come back.")

    def _upload(self, work):
        row = self._rows[work.number % ROWS]
        answer = self._insist(partial(self.grower.upload, self.farm, self._block, row, work.photo))
        assert answer["state"] in ("stored", "duplicate"), answer
        self.photo_pages[work.number] = answer["url"]

    def _sync(self, work):
        token = {"Authorization": f"Bearer {self._tokens[work.number % DEVICES]}"}
        post = partial(self.grower.post, "/api/v1/observations", json={"observations": work.batch}, headers=token)
        assert {result["status"] for result in self._insist(post)["results"]} <= {"stored", "duplicate"}

    def wait(self):
        for sent in self._sent:
            sent.result()

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self._closed = True
        self._people.shutdown()
        self._devices.shutdown()


def jobs(site, condition):
    return site.sql(f"SELECT count(*) FROM surveys_analysis WHERE {condition}")[0][0]


def kill(pids, how=signal.SIGKILL):
    for pid in pids:
        os.kill(pid, how)


def freeze_in_mid_job(site, start):
    """Starts the work, and returns the photo workers, stopped while one of them holds a job."""
    claims = "SELECT claim FROM surveys_analysis WHERE state = 'running'"
    workers, earlier = site.photo_workers(), set(site.sql(claims))

    def caught():
        """The workers run only between looks, so a slow look cannot miss a quick job."""
        kill(workers, signal.SIGCONT)
        time.sleep(0.01)
        kill(workers, signal.SIGSTOP)
        try:
            return set(site.sql(claims, lock_wait_s=0.1)) - earlier
        except sqlite3.OperationalError:  # a worker was stopped with SQLite's lock in hand; let it go on
            return set()

    start()
    wait_until(caught, GIVE_UP_S, pause=0)
    return workers


# Each fault starts the work, strikes, yields whether clients will notice, and then does what a restart policy would.


@contextmanager
def workers_killed(site, start):
    kill(freeze_in_mid_job(site, start))
    yield False


@contextmanager
def everything_killed(site, start):
    workers = freeze_in_mid_job(site, start)
    kill([site.process.pid, *workers])
    site.process.wait()
    yield True
    site.start(port=httpx.URL(site.url).port)


@contextmanager
def service_killed(site, start, *, name, noticed):
    start().result()
    site.down(name, how=signal.SIGKILL)
    yield noticed
    site.up(name)


@contextmanager
def postgres_crashed(site, start):
    workers = freeze_in_mid_job(site, start)
    site.postgres.process.send_signal(site.postgres.crash_signal)
    kill(workers, signal.SIGCONT)
    site.postgres.process.wait()
    yield True
    site.postgres.start()


@contextmanager
def media_disk_full(site, start):
    start().result()
    ballast = site.data / "media/ballast"
    with ballast.open("wb", buffering=0) as file, suppress(OSError):
        for _mebibyte in range(shutil.disk_usage(ballast).total // 2**20):
            file.write(bytes(2**20))
    yield True
    ballast.unlink()


FAULTS = {
    "one-machine": {
        "worker killed in mid-photo": workers_killed,
        "media disk full": media_disk_full,
        "site and worker killed": everything_killed,
    },
    "production": {
        "workers killed in mid-photo": workers_killed,
        "Redis killed, back empty": partial(service_killed, name="redis", noticed=False),
        "PostgreSQL crashed": postgres_crashed,
        "site killed": partial(service_killed, name="site", noticed=True),
        "media disk full": media_disk_full,
    },
}


@contextmanager
def small_disk(folder, mebibytes):
    folder.mkdir(parents=True)
    mount = ["mount", "-t", "tmpfs", "-o", f"size={mebibytes}m", "bluecast-faults", folder]
    if refusal := subprocess.run(mount, capture_output=True, text=True).stderr:
        missing(f"a small disk cannot be mounted: {refusal}")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def running(set_up, folder):
    if set_up == "production":
        with Stack(folder) as stack:
            stack.up("site", "worker", "worker 2", "forecast-worker", "scheduler")
            stack.setup_link = stack.run("setup_link").stdout.strip()
            yield stack
        return
    site = Site(folder)
    try:
        yield site.start(port=free_ports(1)[0])
    finally:
        site.stop()


def storm(site, crew, work, faults):
    """Half of each share is on its way when its fault strikes, and the rest sets out during it."""
    mended = {}
    for turn, (name, fault) in enumerate(faults.items()):
        share, before = work[turn :: len(faults)], len(crew.setbacks)
        with fault(site, partial(crew.send, share[::2])) as noticed:
            crew.send(share[1::2])
            if noticed:
                wait_until(lambda before=before: len(crew.setbacks) > before + 5)
            else:
                crew.wait()
            mended[name] = datetime.now(UTC)
        crew.wait()
        wait_until(lambda: not jobs(site, "state = 'waiting'"), GIVE_UP_S)
    return mended


def finish(site):
    wait_until(lambda: not jobs(site, "state IN ('waiting', 'running')"), GIVE_UP_S)


def seconds_to_catch_up(site, mended):
    """From the start of each repair until every photo that was in by then is counted."""

    def moment(value):
        return datetime.fromisoformat(value).replace(tzinfo=UTC) if isinstance(value, str) else value

    times = [tuple(map(moment, job)) for job in site.sql("SELECT queued_at, finished_at FROM surveys_analysis")]
    caught_up = {name: max(end for start, end in times if start < at) - at for name, at in mended.items()}
    return {name: max(0, wait.total_seconds()) for name, wait in caught_up.items()}


def check(site, calm, stormy, work):
    states = site.sql("SELECT state, count(*), count(DISTINCT photo_id) FROM surveys_analysis GROUP BY state")
    assert states == [("done", 2 * len(work), 2 * len(work))], states
    for kind in ("counts", "ripeness"):
        expected, found = (Counter(str(line) for line in crew.grower.table(crew.farm, kind)) for crew in (calm, stormy))
        assert found == expected, f"{kind} lacks {expected - found}, and has too many of {found - expected}"
    counts = stormy.grower.table(stormy.farm, "counts")
    assert Counter(line["source"] for line in counts) == {"photo": len(work), "device": len(work) * ITEMS_IN_A_BATCH}
    assert sum(int(line["ripe"]) + int(line["immature"]) for line in counts if line["source"] == "photo") > 0
    for each in work:
        page = stormy.photo_pages[each.number]
        assert stormy.grower.download(f"{page}original") == each.photo
        assert stormy.grower.download(f"{page}preview.jpg").endswith(b"\xff\xd9")
    assert (calm.setbacks, set(stormy.setbacks)) == ([], {0, 503}), "a fault was not felt, or was taken for a bug"
    assert jobs(site, "attempts > 1"), "no worker was killed in mid-photo"


def run(set_up, folder, photos):
    work = [make_work(number) for number in range(photos)]
    with (
        small_disk(folder / "data/media", mebibytes=16 + photos),
        running(set_up, folder) as site,
        Grower(site.url) as grower,
    ):
        planted = site.run("shell", "--verbosity=0", "--command", PLANT).stdout.splitlines()
        grower.sign_up(site.setup_link)
        with Crew(grower, planted[0]) as calm, Crew(grower, planted[1]) as stormy:
            calm.send(work)
            calm.wait()
            finish(site)
            mended = storm(site, stormy, work, FAULTS[set_up])
            finish(site)
        check(site, calm, stormy, work)
        print(f"{set_up}: {photos} photos and {photos * ITEMS_IN_A_BATCH:,} device counts, each with one result.")
        print(f"Exports equal the calm run's. {len(stormy.setbacks)} requests had to be sent again.")
        waits = seconds_to_catch_up(site, mended)
        for name, seconds in waits.items():
            print(f"  {name:28} caught up {seconds:3.0f} s after the repair began")
        assert max(waits.values()) < RESUME_WITHIN_S


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set_up", choices=FAULTS)
    parser.add_argument("--photos", type=int, default=200, help="at least 20")
    parser.add_argument("--folder", type=Path, help="a new folder, which is kept with its log")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run(options.set_up, (options.folder or Path(scratch)).resolve(), options.photos)

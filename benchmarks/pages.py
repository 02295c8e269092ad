"""Times every page and chart of the site on a large simulated farm, and measures the full export's memory.

python -m benchmarks.pages --save times.json
python -m benchmarks.pages --observations 5000000 --against times.json

DATABASE_URL must name a scratch database if it is set. It exits with 1 if a limit is passed.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import django
from django.core.servers.basehttp import get_internal_wsgi_application

MAX_PAGE_MS, MAX_EXPORT_MB = 300, 300
MAX_RATIO, NOISE_MS = 2, 10  # at ten times the data
EMAIL = "benchmark@example.org"


def large_farm(observations: int) -> tuple[Any, Any]:
    """Built once for each size and day, since the pages look back from today."""
    from django.db import connection
    from django.utils import timezone

    from benchmarks.large_farm import build
    from webapp.accounts.models import User
    from webapp.commands import migrate
    from webapp.farms.access import farms_of

    migrate()
    name = f"{observations} on {timezone.now():%Y-%m-%d}"
    email = f"{name.replace(' ', '-')}.{EMAIL}"
    owner = User.objects.filter(email=email).first() or User.objects.create_user(email)
    farm = farms_of(owner).first()
    if farm is None:
        started = time.perf_counter()
        if connection.vendor == "sqlite":
            connection.cursor().execute("PRAGMA cache_size = -500000")  # in kB, for the indexes
        farm = build(owner, name=name, observations=observations)
        if connection.vendor == "postgresql":  # as autovacuum would have by now; nothing does this on SQLite
            connection.cursor().execute("VACUUM ANALYZE")
        connection.close()  # pages are timed with the site's own settings
        print(f"Built in {time.perf_counter() - started:.0f} s", file=sys.stderr)
    print(
        f"Simulated, on {connection.vendor}: {farm.observations.count():,} observations, {farm.photos.count():,} photos"
    )
    return farm, owner


def time_pages(farm: Any, owner: Any, options: argparse.Namespace) -> dict[str, float]:
    """Through the whole Django stack, without a socket. A download that streams is not a page, and is not timed."""
    from django.conf import settings
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from benchmarks.every_page import addresses

    client = Client(raise_request_exception=False, headers={"host": "localhost"})
    client.force_login(owner, backend=settings.AUTHENTICATION_BACKENDS[-1])
    clock = time.process_time if options.cpu else time.perf_counter
    pages, others, broken = {}, [], []
    for label, url in ((each.label, each.url) for each in addresses(farm) if options.only in each.label):
        with CaptureQueriesContext(connection) as queries:
            response = client.get(url)
        count = len(queries)
        if response.status_code >= 500:
            broken.append(label)
        if response.status_code != 200 or response.streaming:
            others.append(f"{label} ({'download' if response.streaming else response.status_code})")
            continue
        pages[label] = url, count, len(response.content) / 1000
    # Shuffled, so that a busy moment of the machine does not fall on all of one page's runs.
    runs, turns = defaultdict(list), list(pages) * options.repeats
    random.Random(0).shuffle(turns)
    for label in turns:
        started = clock()
        client.get(pages[label][0])
        runs[label].append(1000 * (clock() - started))
    timed = [(statistics.median(runs[label]), *sizes, label) for label, (_url, *sizes) in pages.items()]
    print(f"Median of {options.repeats}, in {'CPU time of this process' if options.cpu else 'wall-clock time'}")
    for ms, count, kilobytes, label in sorted(timed, reverse=True):
        print(f"{ms:7.0f} ms {count:3} queries {kilobytes:6.0f} kB  {label}{'  TOO SLOW' if ms > MAX_PAGE_MS else ''}")
    print(f"Not timed: {', '.join(others)}")
    if broken:
        sys.exit(f"Server errors: {', '.join(broken)}")
    return {label: ms for ms, _count, _kilobytes, label in timed}


def scales(smaller: dict[str, float], larger: dict[str, float]) -> bool:
    ratios = sorted(((larger[label] / smaller[label], label) for label in larger.keys() & smaller), reverse=True)
    slower = [label for ratio, label in ratios if ratio > MAX_RATIO and larger[label] - smaller[label] > NOISE_MS]
    print("Against the earlier run")
    for ratio, label in ratios:
        verdict = "  GREW TOO MUCH" if label in slower else ""
        print(f"{ratio:5.1f} times {smaller[label]:5.0f} to {larger[label]:5.0f} ms  {label}{verdict}")
    return not slower


def measure_export(farm: Any) -> bool:
    """In a process of its own, which Linux would otherwise charge with this one's memory at the fork."""
    peak = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    export = [sys.executable, "-m", "webapp", "export_csv", "counts", "--farm", f"#{farm.pk}"]
    started, lines, last = time.perf_counter(), 0, b"0"
    with subprocess.Popen([sys.executable, "-c", peak, *export], stdout=subprocess.PIPE) as process:
        for line in process.stdout:
            lines, last = lines + 1, line
    if process.returncode or lines - 2 != farm.observations.count():
        sys.exit("The export failed, or left out lines.")
    peak_mb = int(last) / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"Export of {lines - 2:,} counts: {time.perf_counter() - started:.0f} s, {peak_mb:.0f} MB at the peak")
    return peak_mb <= MAX_EXPORT_MB


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--observations", type=int, default=500_000)
    parser.add_argument("--data", type=Path, help="a folder that keeps the farm between runs")
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--only", default="", help="time the pages with this in their name, and skip the export")
    parser.add_argument("--cpu", action="store_true", help="for a busy machine; leaves out a database server's time")
    parser.add_argument("--save", type=Path, help="write the times to this file")
    parser.add_argument("--against", type=Path, help="judge by the ratio to a saved run's times, not by 300 ms")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"BLUECAST_DATA_DIR": str(options.data or scratch), "DJANGO_SETTINGS_MODULE": "webapp.settings"}
        for real in ("REDIS_URL", "S3_BUCKET", "BLUECAST_URL"):
            os.environ.pop(real, None)
        django.setup()
        farm, owner = large_farm(options.observations)
        get_internal_wsgi_application()  # as the site starts
        times = time_pages(farm, owner, options)
        if options.save:
            options.save.write_text(json.dumps(times, indent=1))
        earlier = json.loads(options.against.read_text()) if options.against else None
        quick = scales(earlier, times) if earlier else max(times.values()) <= MAX_PAGE_MS
        sys.exit(0 if (options.only or measure_export(farm)) and quick else 1)

"""How many observations a second a real `bluecast serve` on SQLite takes in from one device.

python -m benchmarks.sync [OBSERVATIONS]
"""

import random
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta

import httpx

from tests.devices.items import item
from tests.site import Site

BLOCKS, ROWS, PER_ROW = 50, 40, 10
TARGET_PER_SECOND = 1000


def drive(count: int) -> list[dict[str, object]]:
    """A simulated cart that works its way through the farm, a picture a second."""
    start = datetime(2025, 7, 1, 14, tzinfo=UTC)
    return [
        item(
            block=f"Block {n // PER_ROW // ROWS % BLOCKS}",
            row=str(n // PER_ROW % ROWS),
            captured_at=(start + timedelta(seconds=n)).isoformat(),
        )
        for n in range(count)
    ]


def scattered(count: int) -> list[dict[str, object]]:
    """The worst order: each observation is of another block or day than the last, so each changes other totals."""
    dice, start = random.Random(0), datetime(2025, 6, 1, 14, tzinfo=UTC)
    return [
        item(
            block=f"Block {dice.randrange(BLOCKS)}",
            row=str(dice.randrange(ROWS)),
            captured_at=(start + timedelta(days=dice.randrange(30))).isoformat(),
        )
        for _ in range(count)
    ]


def rate(client: httpx.Client, case: str, items: list[dict[str, object]], batch: int, expected: str) -> float:
    started = time.perf_counter()
    for first in range(0, len(items), batch):
        answer = client.post("/api/v1/observations", json={"observations": items[first : first + batch]})
        if {result["status"] for result in answer.raise_for_status().json()["results"]} != {expected}:
            sys.exit(f"Not every observation was {expected}.")
    per_second = len(items) / (time.perf_counter() - started)
    print(f"{case:12} in batches of {batch:4}: {per_second:7,.0f} observations a second")
    return per_second


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        site = Site(scratch)
        rows = "".join(f"Block {block},{row},120\n" for block in range(BLOCKS) for row in range(ROWS))
        (site.folder / "rows.csv").write_text(f"block,row,plants\n{rows}")
        site.run("create_farm", "Bench", "--timezone", "America/Los_Angeles")
        site.run("import_csv", "rows", "rows.csv", "--farm", "Bench")
        headers = {"Authorization": f"Bearer {site.run('add_device', 'Cart', '--farm', 'Bench').stdout.strip()}"}
        try:
            with httpx.Client(base_url=site.start().url, headers=headers, timeout=120, trust_env=False) as client:
                items = drive(count)
                slowest = min(
                    rate(client, "in order", items, 500, "stored"),
                    rate(client, "sent again", items, 500, "duplicate"),
                    rate(client, "in order", drive(count), 100, "stored"),
                    rate(client, "scattered", scattered(count), 500, "stored"),
                )
        finally:
            site.stop()
    if slowest < TARGET_PER_SECOND:
        sys.exit(f"The target is {TARGET_PER_SECOND:,} a second.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)

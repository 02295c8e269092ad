"""The real agent and the real site, with a bad network between them."""

import csv
import io
import json
import random
import subprocess
import uuid
from collections import Counter
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from detection.edge.items import Item, State
from tests.site import Site

OBSERVATIONS = 1000
# What happens to each batch in turn. A kill takes the agent while it waits, before or after the site stores the batch.
FATES = ("lose reply", "pass", "store and kill", "lose request", "pass", "pass", "kill", "lose reply", "store and kill")


@pytest.fixture
def real_site(tmp_path):
    site = Site(tmp_path / "site")
    try:
        site.run("create_farm", "Hillside", "--timezone", "America/Los_Angeles")
        (site.folder / "rows.csv").write_text("block,row,plants\nNorth,3,120\n")
        site.run("import_csv", "rows", "rows.csv", "--farm", "Hillside")
        site.env["BLUECAST_TOKEN"] = site.run("add_device", "Cart", "--farm", "Hillside").stdout.strip()
        yield site.start()
    finally:
        site.stop()


class BadNetwork:
    def __init__(self, url):
        self.url, self.agent = url, None
        self.fates, self.random, self.answers = list(FATES), random.Random(0), Counter()

    def __call__(self, request, body):
        is_batch = request.path.endswith("/observations")
        luck = self.random.choices(("pass", "lose request", "lose reply"), (8, 1, 1))[0]
        fate = self.fates.pop(0) if is_batch and self.fates else luck
        if fate not in ("lose request", "kill"):
            headers = {name: request.headers.get(name, "") for name in ("Authorization", "Content-Type")}
            reply = httpx.request(
                request.command, self.url + request.path, headers=headers, content=body, timeout=60, trust_env=False
            )
            self.answers.update(result["status"] for result in reply.json().get("results", ()))
        if "kill" in fate:
            self.agent.kill()
        return (reply.status_code, {"Content-Type": "application/json"}, reply.content) if fate == "pass" else None


def test_a_thousand_observations_are_stored_exactly_once(real_site, serve_http, queue, edge, bushes, tmp_path):
    start = datetime(2025, 7, 1, 16, tzinfo=UTC)
    with queue.transaction():
        for number in range(OBSERVATIONS - 1):
            counts, time = {"immature": 1000 + number, "semi_ripe": 1, "ripe": 2}, start + timedelta(seconds=number)
            queue.save(Item(str(uuid.uuid4()), "camera", counts, "starter", time.isoformat(), "North", "3", bushes=1))
    (tmp_path / "inbox/north/3").mkdir(parents=True)
    (tmp_path / "inbox/north/3/a.jpg").write_bytes(bushes[0])
    edge("watch", tmp_path / "inbox", "--once", "--pictures")
    expected = sorted(item.counts["immature"] for item in queue.items(State.NEW))

    network, exits = BadNetwork(real_site.url), []
    command = [real_site.bin / "bluecast-edge", "sync", "--server", serve_http(network), "--state", queue.folder]
    for _ in range(4):
        network.agent = subprocess.Popen(command, env=real_site.env)
        exits.append(network.agent.wait(120))

    assert exits == [-9, -9, -9, 0]
    assert network.answers["stored"] == len(expected) == OBSERVATIONS
    assert network.answers.keys() == {"stored", "duplicate"}
    table = csv.DictReader(io.StringIO(real_site.run("export_csv", "counts", "--farm", "Hillside").stdout))
    assert sorted(int(line["immature"]) for line in table) == expected
    assert queue.count(*State) == 0
    assert json.loads(edge("status", "--json").stdout)["problem"] is None

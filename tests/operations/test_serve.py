"""Real processes on the embedded defaults. Each test tells one long story, because a start costs seconds."""

import csv
import io
import json
import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from tests.photos import jpeg
from tests.site import Site, wait_until
from webapp.operations import supervisor

ROW = ("--farm", "Hillside", "--block", "North", "--row", "1", "--bushes", "1")


def plant(site):
    site.run("create_farm", "Hillside", "--timezone", "America/Los_Angeles")
    (site.folder / "rows.csv").write_text("block,row,plants\nNorth,1,120\n")
    site.run("import_csv", "rows", "rows.csv", "--farm", "Hillside")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state


@pytest.fixture
def stopped_site(tmp_path, set_up):
    site = Site(tmp_path, **set_up)
    yield site
    site.stop()


def test_real_photos_through_a_real_worker_count_as_on_a_device(shared, site):
    tiles = sorted((shared / "data/field").rglob("val/**/*.jpg"))
    files = [*tiles[::80], shared / "data/cameras/IMG_5195.HEIC"]
    plant(site)
    site.run("import_photos", *files, *ROW, "--date", "2026-07-01")
    wait_until(lambda: site.sql("SELECT count(*) FROM surveys_analysis WHERE state = 'done'") == [(len(files),)])

    lines = site.run("count", *files, "--json", program="bluecast-edge").stdout.splitlines()
    on_device = sorted(tuple(json.loads(line)["counts"].values()) for line in lines)
    table = csv.DictReader(io.StringIO(site.run("export_csv", "counts", "--farm", "Hillside").stdout))
    assert sorted((int(one["immature"]), int(one["semi_ripe"]), int(one["ripe"])) for one in table) == on_device
    assert sum(map(sum, on_device)) > 0

    assert httpx.get(site.setup_link, trust_env=False).status_code == 200
    assert httpx.get(f"{site.url}/healthz", headers={"Host": "other.test"}, trust_env=False).status_code == 400
    if (maps := Path(f"/proc/{site.process.pid}/maps")).exists():
        assert "onnxruntime" not in maps.read_text()
        assert "libtorch" not in maps.read_text()
    workers = site.workers()
    assert sorted(workers) == ["chores", "photo", "video"]
    assert site.stop(signal.SIGINT) == 0
    assert not any(map(is_running, workers.values()))
    assert "Traceback" not in site.log


def test_a_photo_outlasts_a_killed_worker_and_a_killed_site(stopped_site):
    site = stopped_site
    with ThreadPoolExecutor(2) as pool:  # two first commands race to migrate the fresh folder
        list(pool.map(lambda name: site.run("create_farm", name, "--timezone", "UTC"), ["One", "Two"]))
    plant(site)
    (site.folder / "a.jpg").write_bytes(jpeg().read())
    site.run("import_photos", "a.jpg", *ROW)

    def job():
        return site.sql("SELECT state, attempts FROM surveys_analysis")[0]

    # A pipe in the file's place holds the worker in mid-job for as long as the test likes.
    original = site.data / "media" / site.sql("SELECT original FROM surveys_photo")[0][0]
    kept = original.rename(site.folder / "kept")
    os.mkfifo(original)
    site.start("--lan")
    by_name = {"Host": f"{socket.gethostname().removesuffix('.local')}.local"}
    assert httpx.get(f"{site.url}/healthz", headers=by_name, trust_env=False).status_code == 200
    assert (site.data / "secret_key").stat().st_mode & 0o077 == 0
    wait_until(lambda: job() == ("running", 1))
    os.kill(site.workers()["photo"], signal.SIGKILL)
    site.sql("UPDATE surveys_analysis SET due_at = '2020-01-01'")  # spares the test the lease's half minute
    wait_until(lambda: job() == ("running", 2))

    workers = site.workers()
    site.stop(signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, workers.values())))
    assert job() == ("waiting", 1)

    kept.replace(original)
    assert "immature" in site.run("import_photos", "a.jpg", *ROW, "--wait").stdout
    assert (job(), site.sql("SELECT samples FROM surveys_rowday")) == (("done", 2), [(1,)])


def test_a_frozen_worker_is_replaced(monkeypatch):
    monkeypatch.setattr(supervisor, "SILENCE_S", 0.2)
    monkeypatch.setattr(supervisor, "RESTART_PAUSE_S", 0)
    monkeypatch.setattr(supervisor, "GRACE_S", 0)
    with closing(supervisor.Supervisor()) as watching:
        watching.start("photo")
        frozen = watching.workers[0].process
        frozen.send_signal(signal.SIGSTOP)
        wait_until(lambda: watching.tend() or watching.workers[0].process is not frozen)
        assert (frozen.returncode, watching.workers[0].process.poll()) == (-signal.SIGKILL, None)

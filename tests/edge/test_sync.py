import hashlib
import socket
import sqlite3
import time
import uuid
from contextlib import closing
from dataclasses import asdict, replace
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from detection.edge import clock, sync
from detection.edge.clock import Reading
from detection.edge.errors import EdgeError
from detection.edge.items import Item, State
from detection.edge.models import current_model
from detection.edge.site import Site, require_local
from detection.inference.manifest import STARTER

JSON = {"Content-Type": "application/json"}


def add(queue, **fields):
    counts = {"immature": 5, "semi_ripe": 1, "ripe": 2}
    item = Item(str(uuid.uuid4()), "a.jpg", counts, "starter", "2025-07-01T09:30:00-07:00", "North", "3")
    queue.save(replace(item, **fields))
    return item.id


def test_nothing_is_forgotten_until_the_site_confirms_it(edge, site, queue, monkeypatch):
    waits = []
    monkeypatch.setattr(sync.time, "sleep", waits.append)
    item = add(queue)
    site.faults = [None, (502, {}, b""), (200, {}, b"<h1>Wi-Fi</h1>"), (200, JSON, b'{"results": []}')]
    site.faults += [(429, {"Retry-After": "7"}, b""), None]
    result = edge("sync", "--patience", "5")
    assert (result.exit_code, queue.count(State.READY), waits[-1]) == (1, 1, 7)
    assert waits[0] < waits[2] < waits[4]
    assert "cannot be reached" in edge("status").stdout
    assert edge("drop", item).exit_code == 1

    assert edge("sync").stdout.startswith("1 stored")
    assert (list(site.stored), queue.count(*State)) == ([item], 0)
    assert "cannot be reached" not in edge("status").stdout


def test_a_revoked_token_stops_at_once_and_keeps_the_queue(edge, site, queue):
    add(queue)
    site.faults = [(401, JSON, b'{"detail": "The token was revoked."}')]
    result = edge("sync")
    assert (result.exit_code, queue.count(State.READY)) == (1, 1)
    assert "revoked" in result.stderr


def test_a_redirect_is_not_followed(edge, site, queue):
    add(queue)
    site.faults = [(307, {"Location": "/elsewhere"}, b"")]
    assert edge("sync", "--patience", "0").exit_code == 1
    assert "/elsewhere" not in site.paths


def test_a_batch_that_is_too_large_is_split(edge, site, queue):
    site.batch_limit, items = 2, [add(queue) for _ in range(9)]
    assert edge("sync").exit_code == 0
    assert list(site.stored) == items


def test_a_rejected_item_stays_with_its_reason_until_it_is_corrected(edge, site, queue):
    wrong, right, reused = add(queue, row="33"), add(queue), add(queue)
    site.stored[reused] = {}
    assert edge("sync").stdout == "1 stored, 0 duplicate, 1 conflict, 1 rejected\n"
    assert "North has no row 33." in edge("status").stdout
    assert edge("resend", reused).exit_code == 1
    edge("resend", "--rejected", "--row", "4")
    edge("drop", reused[:8])
    assert edge("sync").exit_code == 0
    assert (site.stored[wrong]["row"], site.stored[right]["row"]) == ("4", "3")


def test_what_the_site_left_out_is_logged_once_and_the_queue_empties(edge, site, queue, monkeypatch, caplog):
    monkeypatch.setattr(site, "store", lambda item: {"status": "stored", "reason": "Unknown fields were left out."})
    add(queue), add(queue)
    assert edge("sync").stdout.startswith("2 stored")
    assert caplog.text.count("Unknown fields were left out.") == 1
    assert queue.count(*State) == 0


def stamped(queue, seconds_ago, error, **reading):
    """An item from a clock that was `error` seconds out."""
    true = Reading.take()
    then = replace(true, **{"booted_at": true.booted_at + error, "vouched_for": False} | reading)
    captured_at = datetime.fromtimestamp(true.now - seconds_ago + error, UTC)
    return add(queue, captured_at=captured_at.isoformat(), clock=asdict(then))


def age(site, item):
    return time.time() - datetime.fromisoformat(site.stored[item]["captured_at"]).timestamp()


@pytest.fixture
def linux():
    if not clock.BOOT_ID.exists():
        pytest.skip("boots are told apart only on Linux")


@pytest.mark.parametrize("error", [1000 - int(time.time()), -3 * 86400, 0], ids=["1970", "stale", "right"])
def test_times_from_this_boot_are_corrected_by_the_site_s(edge, site, queue, linux, error):
    item = stamped(queue, 900, error)
    edge("sync")
    assert age(site, item) == pytest.approx(900, abs=60)


def test_times_from_an_earlier_boot_are_sent_only_if_something_vouches_for_them(edge, site, queue, linux):
    queue.note("boot synced", Reading.take().booted_at)
    synced = stamped(queue, 9000, -86400, boot="synced")
    battery = stamped(queue, 9000, 0, boot="battery", vouched_for=True)
    doubtful = stamped(queue, 9000, 0, boot="unknown")
    assert edge("sync").exit_code == 1
    assert doubtful not in site.stored
    edge("resend", doubtful, "--keep-time")
    edge("sync")
    assert [age(site, item) for item in (synced, battery, doubtful)] == pytest.approx([9000] * 3, abs=60)


def test_only_a_hardware_clock_that_agrees_or_network_time_vouches(tmp_path, monkeypatch, linux):
    monkeypatch.setattr(clock, "HARDWARE_CLOCK", tmp_path / "rtc")
    monkeypatch.setattr(clock, "NETWORK_TIME_MARK", tmp_path / "synchronized")
    assert not Reading.take().vouched_for
    (tmp_path / "rtc").write_text(f"{int(time.time())}\n")
    assert Reading.take().vouched_for
    (tmp_path / "rtc").write_text("42\n")
    assert not Reading.take().vouched_for
    (tmp_path / "synchronized").touch()
    assert Reading.take().vouched_for


def test_a_new_model_is_used_only_after_its_checksum_and_a_trial(edge, site, queue):
    good, starter = site.model, site.manifest
    site.model, site.manifest = good[:-1] + b"?", starter | {"name": "garbled on the way"}
    assert "checksum" in edge("sync", "--patience", "0").stderr

    site.model = b"not a network"
    site.manifest = starter | {"name": "broken", "sha256": hashlib.sha256(site.model).hexdigest()}
    assert "the old one stays" in edge("sync").stderr
    edge("sync")
    assert (current_model(queue), site.paths.count("model/file")) == (STARTER, 2)

    site.model, site.manifest = good, starter | {"name": "hillside-2"}
    assert edge("sync").exit_code == edge("sync").exit_code == 0
    assert (current_model(queue).read_bytes(), site.paths.count("model/file")) == (good, 3)
    assert "hillside-2" in edge("status").stdout
    assert len(list((queue.folder / "models").iterdir())) == 1


def test_a_model_that_older_software_refused_is_tried_again(edge, site, queue):
    site.manifest = site.manifest | {"name": "hillside-2"}
    queue.note("refused model", {"manifest": site.manifest, "reason": "An unexpected field."})
    assert edge("sync").exit_code == 0
    assert current_model(queue) != STARTER
    assert "unexpected field" not in edge("status").stdout


def test_a_refused_model_does_not_end_syncing(edge, site, queue, monkeypatch):
    def between_rounds(_seconds):
        if site.stored:
            raise KeyboardInterrupt
        add(queue)

    site.model = b"not a network"
    site.manifest = site.manifest | {"sha256": hashlib.sha256(site.model).hexdigest()}
    monkeypatch.setattr("detection.edge.cli.time", SimpleNamespace(sleep=between_rounds))
    assert "the old one stays" in edge("sync", "--forever").stderr
    assert len(site.stored) == 1


@pytest.fixture
def name_points_to(monkeypatch):
    """Answers name look-ups from a list, and lets no connection be made."""
    monkeypatch.setattr(socket, "create_connection", lambda *_, **__: pytest.fail("a connection was attempted"))
    return lambda *addresses: monkeypatch.setattr(
        socket, "getaddrinfo", lambda *_: [(0, 0, 0, "", (address, 0)) for address in addresses]
    )


def test_plain_http_stays_on_the_local_network(name_points_to):
    name_points_to("192.168.1.20", "::1", "fe80::1%eth0")
    require_local("office.example")
    name_points_to("192.168.1.20", "203.0.113.9")
    with closing(Site("http://farm.example", "a-token")) as site, pytest.raises(EdgeError, match="--allow-plain-http"):
        site.farm()


def test_a_queue_from_a_newer_agent_is_left_alone(edge, queue):
    with closing(sqlite3.connect(queue.folder / "queue.sqlite3")) as database:
        database.execute("PRAGMA user_version = 99")
    result = edge("status")
    assert result.exit_code == 1
    assert "newer" in result.stderr

import errno
import io
import logging
import os
import uuid
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.recorder import MigrationRecorder
from django.urls import get_resolver, reverse
from django.utils import timezone

from benchmarks.every_page import _patterns
from tests.photos import jpeg
from webapp import datadir, storage, tasks
from webapp.accounts.tokens import new_token
from webapp.celery import app
from webapp.devices.tokens import PREFIX
from webapp.logs import WithoutSecrets
from webapp.operations import sweeper
from webapp.operations.checks import refuse_unsafe_start
from webapp.surveys import jobs
from webapp.surveys.models import Analysis, Photo


@pytest.mark.parametrize(
    ("changes", "lan", "cause"),
    [
        ({"SECRET_KEY": "changeme"}, False, "BLUECAST_SECRET_KEY"),
        ({"SECRET_KEY": "ab" * 40}, False, "BLUECAST_SECRET_KEY"),
        ({"DEBUG": True, "ALLOWED_HOSTS": ["localhost"]}, True, "BLUECAST_DEBUG"),
        ({"DEBUG": True, "ALLOWED_HOSTS": ["berries.example.org"]}, False, "BLUECAST_DEBUG"),
        ({"ALLOWED_HOSTS": ["*"]}, False, "BLUECAST_ALLOWED_HOSTS"),
        ({"SITE_URL": "http://berries.example.org"}, False, "unencrypted"),
        ({"SITE_URL": "berries.example.org"}, False, "a scheme and a host"),
        ({"SITE_URL": "https://example.org/berries"}, False, "a scheme and a host"),
        ({"SITE_URL": "https://berries.example.org"}, True, None),
        ({"SITE_URL": "http://192.168.1.20:8000"}, True, None),
        ({"SITE_URL": "http://packhouse.local:8000"}, True, None),
        ({"DEBUG": True, "ALLOWED_HOSTS": ["localhost"]}, False, None),
    ],
)
def test_unsafe_settings_are_refused_with_the_cause(settings, media, changes, lan, cause):
    for name, value in changes.items():
        setattr(settings, name, value)
    if cause:
        with pytest.raises(CommandError, match=cause):
            refuse_unsafe_start(lan=lan)
    else:
        refuse_unsafe_start(lan=lan)


def test_a_worker_that_cannot_see_the_sites_photos_does_not_start(add_photo, settings, tmp_path):
    for seed in range(3):
        add_photo(seed)
    refuse_unsafe_start(apart_from_site=True)
    settings.MEDIA_ROOT = tmp_path / "another machine"
    with pytest.raises(CommandError, match="not in this worker's storage"):
        call_command("worker")


def test_a_database_that_a_later_release_upgraded_is_left_alone(db):
    MigrationRecorder(connection).record_applied("farms", "9999_later")
    with pytest.raises(CommandError, match="later release"):
        call_command("create_farm", "Hillside", "--timezone", "UTC")


def logged(text):
    error = ValueError(text)
    record = logging.makeLogRecord({"msg": "At %s", "args": (text,), "exc_info": (ValueError, error, None)})
    return WithoutSecrets().format(record)


def test_no_link_with_a_token_reaches_the_log():
    token = str(uuid.uuid4())
    views = {view: names for view, names in _patterns(get_resolver().url_patterns) if "token" in names}
    assert len(views) >= 3
    for view, names in views.items():
        assert token not in logged(reverse(view, kwargs=dict.fromkeys(names, "MQ") | {"token": token})), view


@pytest.mark.parametrize(
    "text", [f"Bearer {PREFIX}%s", "redis://:%s@redis/0", "postgres://me:%s@db/x", "/v1/forecast?x=1&apikey=%s&y=2"]
)
def test_no_password_or_key_reaches_the_log(text):
    secret = new_token()
    assert logged(text % secret).startswith(f"At {text % '[hidden]'}")
    assert secret not in logged(text % secret)


def test_uploads_stop_before_the_database_runs_out_of_disk(client, owner, farm, rows, monkeypatch):
    monkeypatch.setattr(storage, "RESERVE_BYTES", 2**60)
    monkeypatch.setattr(storage, "RESERVE_SHARE", 1)
    client.force_login(owner, backend="django.contrib.auth.backends.ModelBackend")
    client.raise_request_exception = False
    answers = {"block": rows[0].block_id, "shows": "unknown", "file": jpeg()}
    response = client.post(reverse("surveys:receive", args=[farm.pk]), answers)
    assert (response.status_code, response["Retry-After"], Photo.objects.count()) == (503, "10", 0)
    assert client.get("/healthz").json()["warnings"] == ["the disk is nearly full"]


def test_a_write_that_fails_half_way_leaves_no_file(media):
    class Failing(ContentFile):
        def chunks(self):
            yield b"half"
            raise OSError(errno.ENOSPC, "full")

    with pytest.raises(OSError, match="full"):
        default_storage.save("farms/1/a.jpg", Failing(b"half a photo"))
    assert list((media / "farms/1").iterdir()) == []


def test_only_old_temporary_files_are_cleared(tmp_path):
    for name in ("old", "new"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "copy.jpg").touch()
    os.utime(tmp_path / "old", (0, 0))
    datadir.clear_leftovers(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["new"]


def test_calls_do_not_pile_up_behind_a_busy_worker(db):
    lane = uuid.uuid4().hex
    for _call in range(tasks.MAX_PENDING + 5):
        tasks.wake(lane)
    with app.connection_for_read() as broker:
        assert broker.default_channel.queue_purge(lane) == tasks.MAX_PENDING


def test_after_an_outage_a_worker_gets_time_to_renew_its_lease(add_photo, monkeypatch):
    add_photo()
    jobs.claim("photo")
    Analysis.objects.update(due_at=timezone.now() - timedelta(minutes=5))
    clock = sweeper.Sweeper()
    with monkeypatch.context() as outage:
        outage.setattr(jobs, "sweep", lambda **_: (_ for _ in ()).throw(OperationalError("gone")))
        outage.setattr(sweeper, "connection", io.BytesIO())  # closing the real one would end the test's transaction
        clock.sweep()
    states = [clock.sweep() or Analysis.objects.get().state for _sweep in range(sweeper.GRACE_SWEEPS + 1)]
    assert states == ["running"] * sweeper.GRACE_SWEEPS + ["waiting"]

import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from tests.photos import jpeg
from tests.scripted import berries
from webapp import tasks
from webapp.celery import app
from webapp.operations.sweeper import Sweeper
from webapp.surveys import jobs, photos, results
from webapp.surveys.models import Analysis, Observation, RowDay, Video
from workers import analysis, watchdog
from workers import tasks as worker_tasks
from workers.attempt import Attempt

pytestmark = pytest.mark.usefixtures("scripted")


def let_time_pass():
    Analysis.objects.update(due_at=timezone.now() - timedelta(minutes=5))
    jobs.sweep()


def state_of(photo):
    return photo.analyses.values_list("state", "attempts", "failure").get()


@pytest.fixture
def sent(monkeypatch):
    calls = []
    monkeypatch.setattr(tasks, "MAX_PENDING", 10**9)  # earlier tests have left theirs in the broker
    monkeypatch.setattr(app, "send_task", lambda task, arguments, queue, **_: calls.append((queue, *arguments)))
    return calls


def test_one_farms_backlog_does_not_hold_up_anothers_survey(add_photo, farm, other_farm):
    for seed in range(3):
        add_photo(seed)
    assert jobs.claim("photo").farm == farm
    for seed in range(2):
        add_photo(seed, farm=other_farm, row=None)
    assert [jobs.claim("photo").farm for _ in range(4)] == [other_farm, farm, other_farm, farm]
    assert jobs.claim("photo") is None


def test_new_photos_go_before_re_analyses_and_video_has_its_own_lane(add_photo, farm):
    video = Video.objects.create(farm=farm, sha256="v")
    jobs.enqueue(video)
    old, new = add_photo(0), add_photo(1)
    jobs.enqueue(old, background=True)
    assert [jobs.claim("photo").photo, jobs.claim("photo").photo, jobs.claim("photo")] == [new, old, None]
    assert jobs.claim("video").video == video


def test_a_job_delivered_twice_has_one_result(add_photo, scripted):
    add_photo()
    slow = jobs.claim("photo")
    let_time_pass()
    second = jobs.claim("photo")
    saved = [
        results.save_photo_result(job, berries=berries(ripe=ripe), manifest=scripted.manifest, flag="")
        for job, ripe in [(slow, 1), (second, 2), (second, 3)]
    ]
    assert (saved, jobs.renew(slow), RowDay.objects.get().ripe) == ([False, True, False], False, 2)


def test_a_file_that_kills_its_worker_fails_on_the_third_attempt_and_the_queue_moves_on(add_photo, count_photos):
    killer, bystander = add_photo(0), add_photo(1)
    for _attempt in range(3):
        assert jobs.claim("photo").photo == killer
        count_photos()
        let_time_pass()
    assert (state_of(killer), state_of(bystander)) == (("failed", 3, "crashed"), ("done", 1, ""))
    photos.retry_photos([killer, bystander])
    count_photos()
    assert (state_of(killer), RowDay.objects.get().samples) == (("done", 1, ""), 2)


@pytest.mark.parametrize(
    ("error", "ending"), [(MemoryError(), ("failed", 3, "crashed")), (OperationalError("gone"), ("done", 1, ""))]
)
def test_an_error_is_an_attempt_and_an_outage_is_not(add_photo, scripted, count_photos, error, ending):
    photo = add_photo()
    scripted.answers = [error] * 4
    for _turn in range(5):
        count_photos()
        let_time_pass()
    assert state_of(photo) == ending


@pytest.mark.parametrize(
    ("error", "ending"), [(FileNotFoundError, ("failed", 3, "missing")), (ConnectionError, ("waiting", 0, ""))]
)
def test_a_lost_file_fails_and_unreachable_storage_waits(add_photo, count_photos, monkeypatch, error, ending):
    def refuse(name):
        raise error

    photo = add_photo()
    monkeypatch.setattr("workers.photos.local_copy", refuse)
    for _turn in range(4):
        count_photos()
        let_time_pass()
    assert state_of(photo) == ending


def test_an_outage_that_outlasts_the_lease_is_still_no_attempt(add_photo):
    photo = add_photo()
    Analysis.objects.update(attempts=2)
    job = jobs.claim("photo")
    let_time_pass()
    jobs.hand_back(job)
    assert state_of(photo) == ("waiting", 2, "")


def test_a_photo_removed_in_mid_job_leaves_nothing(add_photo, scripted, count_photos):
    photo = add_photo()
    scripted.answers = [lambda: photos.remove_photos([photo])]
    count_photos()
    assert not Observation.objects.exists()


def test_an_upload_survives_a_dead_broker_and_the_sweeper_calls_again(
    add_photo, sent, monkeypatch, django_capture_on_commit_callbacks
):
    monkeypatch.setattr(tasks, "QUIET_AFTER_FAILURE_S", 0)
    with monkeypatch.context() as outage, django_capture_on_commit_callbacks(execute=True):
        outage.setattr(app, "send_task", lambda *_, **__: (_ for _ in ()).throw(ConnectionError()))
        add_photo()
    assert sent == []
    jobs.sweep()
    assert sent == [("photo", "photo")]


def test_each_chore_is_called_at_its_own_pace(db, sent, monkeypatch):
    monkeypatch.setattr(tasks, "chores", {"often": timedelta(), "daily": timedelta(days=1)})
    sweeper = Sweeper()
    sweeper.sweep(), sweeper.sweep()
    assert sent == [("chores", "often"), ("chores", "daily"), ("chores", "often")]


def test_the_watchdog_keeps_a_working_lease_and_ends_a_hung_worker(add_photo, monkeypatch):
    photo = add_photo()
    monkeypatch.setattr(analysis, "current", Attempt(jobs.claim("photo")))
    Analysis.objects.update(due_at=timezone.now())
    assert watchdog.check("photo") is None
    jobs.sweep()
    assert state_of(photo)[0] == "running"
    analysis.current.moved_at -= watchdog.STUCK_S + 1
    assert "hangs" in watchdog.check("photo")


def test_a_deaf_worker_ends_only_when_work_waits_and_health_shows_its_age(add_photo, client, monkeypatch):
    monkeypatch.setattr(worker_tasks, "last_call", time.monotonic() - watchdog.DEAF_S - 1)
    assert watchdog.check("photo") is None
    add_photo()
    Analysis.objects.update(queued_at=timezone.now() - timedelta(minutes=5))
    let_time_pass()
    assert "hears nothing" in watchdog.check("photo")
    queue = client.get("/healthz").json()["queues"]["photo"]
    assert (queue["length"], queue["oldest_age_s"] >= 300) == (1, True)


@pytest.mark.django_db(transaction=True)
def test_uploads_during_analysis_lock_nobody_out_and_count_once(add_photo):
    files = [jpeg(taken=f"2026:07:01 09:{minute:02}:00").read() for minute in range(12)]
    uploaded = threading.Event()

    def in_own_connection(work):
        try:
            work()
        finally:
            connection.close()

    def upload():
        for content in files:
            add_photo(file=io.BytesIO(content))

    def count():
        while not uploaded.wait(0.01):
            analysis.work_through("photo")
        analysis.work_through("photo")

    with ThreadPoolExecutor(4) as pool:
        counters = [pool.submit(in_own_connection, count) for _ in range(2)]
        try:
            list(pool.map(in_own_connection, [upload, upload]))
        finally:
            uploaded.set()
    assert [counter.exception() for counter in counters] == [None, None]
    assert list(Analysis.objects.values_list("state", "attempts")) == [("done", 1)] * 12
    assert (RowDay.objects.get().samples, RowDay.objects.get().ripe) == (12, 36)

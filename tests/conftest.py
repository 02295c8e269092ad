import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from django.utils import translation
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from tests.needs import missing
from tests.photos import jpeg
from tests.scripted import ScriptedDetector
from tests.services import Redis, new_database
from tests.site import Site
from webapp.accounts.models import User
from webapp.farms import layout
from webapp.farms.models import Membership, Role
from webapp.surveys.photos import accept_photo

ROOT = Path(__file__).resolve().parent.parent
PASSWORD = "ripe-by-thursday"

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks what is worth running again on PostgreSQL and Redis. A browser or PyTorch would add only time."""
    for item in items:
        used = set(item.fixturenames)
        stores = used & {"db", "transactional_db", "live_server", "set_up"} or item.get_closest_marker("django_db")
        if stores and "chromium" not in used and item.path.parent.name != "papers":
            item.add_marker("stores")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI: {report.longrepr[-1]}"
    return report


@pytest.fixture(autouse=True)
def back_to_english():
    """A request leaves its language active in the thread."""
    yield
    translation.deactivate()


@pytest.fixture(scope="session")
def shared():
    """Labelled photos, camera files and weather, which are other people's work and live beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        missing("the data folder ../shared is not there")
    return folder


@pytest.fixture
def media(settings, tmp_path):
    """An empty media folder of this test's own."""
    settings.MEDIA_ROOT = tmp_path / "media"
    return settings.MEDIA_ROOT


@pytest.fixture
def owner(db):
    return User.objects.create_user("owner@example.org", PASSWORD, name="Owner")


@pytest.fixture
def farm(owner, media):
    return layout.create_farm(name="Hillside", timezone="America/Los_Angeles", owner=owner)


@pytest.fixture
def member(farm):
    """Makes a member of `farm` with the given role."""

    def join(role):
        user = User.objects.create_user(f"a.{role}@example.org", PASSWORD, name=role.title())
        Membership.objects.create(farm=farm, user=user, role=role)
        return user

    return join


@pytest.fixture
def teammate(member):
    return member(Role.SCOUT)


@pytest.fixture
def outsider(db):
    return User.objects.create_user("outsider@example.org", PASSWORD, name="Outsider")


@pytest.fixture
def other_farm(outsider, media):
    return layout.create_farm(name="Riverside", timezone="America/Santiago", owner=outsider)


@pytest.fixture
def block(farm):
    return layout.create_block(farm=farm, name="North", cultivar="Duke")


@pytest.fixture
def rows(block):
    return layout.add_rows(block=block, first=1, last=3, plants=120, length_m=96)


@pytest.fixture
def count_photos(db):
    """Works through the photo queue in this process, with the real detector."""
    from workers import analysis, detectors

    detectors.detector_for.cache_clear()  # ids come round again when a test's transaction is rolled back
    return lambda: analysis.work_through("photo")


@pytest.fixture
def set_up():
    """The environment of a site of this test's own, on the same kind of database and broker as the suite."""
    with ExitStack() as stack:
        environment = {}
        if server := os.environ.get("DATABASE_URL"):
            environment["DATABASE_URL"] = new_database(server)
        if os.environ.get("REDIS_URL"):
            environment["REDIS_URL"] = stack.enter_context(Redis()).url
        yield environment


@pytest.fixture
def site(tmp_path, set_up):
    """A real `bluecast serve`, workers and all, on a fresh data folder."""
    running = Site(tmp_path / "site", **set_up)
    try:
        yield running.start()
    finally:
        running.stop()


@pytest.fixture
def scripted(monkeypatch):
    """Puts a ScriptedDetector in the worker: 6 immature, 1 semi-ripe and 3 ripe unless told otherwise."""
    detector = ScriptedDetector()
    monkeypatch.setattr("workers.photos.detector_for", lambda model: detector)
    return detector


@pytest.fixture
def add_photo(farm, rows):
    """Uploads painted bush number `seed` to the first row, as one bush."""

    def upload(seed=0, file=None, **details):
        details = {"farm": farm, "name": "image.jpg", "row": rows[0], "bushes": 1} | details
        return accept_photo(file=file or jpeg(seed), **details).photo

    return upload

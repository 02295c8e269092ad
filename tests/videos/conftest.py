import io
from types import SimpleNamespace

import pytest

from tests.media.dots import DotDetector
from tests.videos.footage import CHUNK_BYTES, clip
from webapp.surveys.videos.stretches import Coverage
from webapp.surveys.videos.transfers import Filing, accept_video
from workers import analysis


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr("webapp.surveys.videos.transfers.CHUNK_BYTES", CHUNK_BYTES)


@pytest.fixture
def detector(monkeypatch):
    dots = DotDetector()
    dots.manifest = SimpleNamespace(name="dots", sha256="d" * 64, min_score=0.4)
    monkeypatch.setattr("workers.videos.detector_for", lambda model: dots)
    return dots


@pytest.fixture
def work(detector, django_capture_on_commit_callbacks):
    def work_through():
        with django_capture_on_commit_callbacks(execute=True):
            analysis.work_through("video")

    return work_through


@pytest.fixture
def add_video(farm, rows):
    def add(content=None, name="walk.mp4", **filing):
        filing = Filing(**{"row": rows[0], "coverage": Coverage(bushes=10)} | filing)
        return accept_video(farm=farm, file=io.BytesIO(content or clip()), name=name, filing=filing).video

    return add


@pytest.fixture
def as_scout(client, teammate):
    client.force_login(teammate)
    return client

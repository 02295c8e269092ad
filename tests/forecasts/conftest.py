import datetime as dt

import pytest
from django.utils import timezone

from tests.forecasts.made_up import made_up


@pytest.fixture
def signed_in(client, owner):
    client.force_login(owner)
    return client


@pytest.fixture
def travel(monkeypatch):
    """Moves the site's clock on."""
    real, offset = timezone.now, [dt.timedelta()]
    monkeypatch.setattr(timezone, "now", lambda: real() + offset[0])

    def on(**span):
        offset[0] += dt.timedelta(**span)

    return on


class QuickModel:
    """Stands in for the maths, where a test is about what happens around it."""

    def __init__(self):
        self.asked = []
        self.answer = lambda evidence, as_of: made_up(as_of)

    def __call__(self, evidence, as_of):
        self.asked.append(evidence.block)
        return self.answer(evidence, as_of)


@pytest.fixture
def model(monkeypatch):
    quick = QuickModel()
    monkeypatch.setattr("webapp.forecasts.refresh.forecast", quick)
    monkeypatch.setattr("webapp.forecasts.cultivars.forecast", quick)
    return quick

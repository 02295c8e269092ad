import csv
import datetime as dt
import io

import plotly.graph_objects as go
import pytest
from django.urls import reverse

from webapp.surveys.models import Observation
from webapp.surveys.observations import check_observation, record_observations


class Pages:
    """One farm's pages, as its owner gets them."""

    def __init__(self, client, farm):
        self.client, self.farm = client, farm

    def url(self, view, *ids):
        return reverse(f"dashboards:{view}", args=[self.farm.pk, *ids])

    def get(self, view, *ids, **query):
        return self.client.get(self.url(view, *ids), query)

    def figure(self, view, *ids, **query):
        """Plotly's own classes refuse anything outside its schema."""
        answer = self.get(view, *ids, **query).json()
        return go.Figure(answer["data"], answer["layout"])

    def csv(self, view, *ids, **query):
        text = self.get(view, *ids, format="csv", **query).getvalue().decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def pages(client, owner, farm):
    client.force_login(owner)
    return Pages(client, farm)


@pytest.fixture
def count():
    """Counts 100 berries in a row, on a date or some days ago."""

    def record(row, day, ripe=30, *, bushes=1, source="photo"):
        farm = row.block.farm
        day = farm.today() - dt.timedelta(day) if isinstance(day, int) else dt.date.fromisoformat(day)
        counts = {"immature": 100 - ripe, "semi_ripe": 0, "ripe": ripe}
        seen = Observation(farm=farm, block=row.block, row=row, day=day, source=source, bushes=bushes, **counts)
        check_observation(seen)
        record_observations(farm, [seen])

    return record

"""What holds for every address in the URL conf, on a small farm and on one several times its size."""

import csv
import io
import re

from bs4 import BeautifulSoup
from django.db import connection
from django.db.models import F, Value
from django.db.models.functions import Concat
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks.every_page import addresses
from benchmarks.large_farm import build
from webapp.accounts.models import User
from webapp.farms import layout
from webapp.farms.models import Farm, Row
from webapp.forecasts.plans import keep_plan

NAME = "=1+1<a href=/x>"
# A file's preview and the API's reference hold none of the farm's records.
NO_DOWNLOAD = {"reports:draft", "api:docs"}
METRIC = re.compile(r"[\d\"]\s(kg|ha|m|°C)\b")
DECIMAL_COMMA = re.compile(r'\s(?:value|min|max|step|x|y|x1|x2|width|height|data-[\w-]+)="-?\d+,\d+%?"')


def visit_all(user, farm):
    client = Client(raise_request_exception=False, headers={"Accept-Encoding": "gzip"})
    client.force_login(user)
    visits = {}

    def visit(label, url):
        with CaptureQueriesContext(connection) as queries:
            response = client.get(url)
            body = response.getvalue().decode(errors="replace")
        kind = "chart" if body.startswith('{"data": [') else response.get("Content-Type", "").partition(";")[0]
        visits[label] = response.status_code, len(queries), kind, body
        return kind

    for address in addresses(farm):
        if visit(address.label, address.url) == "chart":
            visit(f"{address.label} as CSV", address._replace(query=f"{address.query}&format=csv").url)
    return visits


def make_awkward(farm):
    """Read in Spanish, in pounds, acres and °F, with a formula and a link at the start of all that people type."""
    typed = [
        (Farm.objects.filter(pk=farm.pk), "name"),
        *((things.all(), "name") for things in (farm.blocks, farm.devices, farm.photos, farm.videos, farm.drafts)),
        *((things.all(), "name") for things in (Row.objects, User.objects, farm.detector_models)),
        *((farm.observations.all(), field) for field in ("model", "camera")),
        (farm.blocks.all(), "cultivar"),
        (farm.notes.all(), "text"),
        (farm.imports.all(), "file_name"),
        (farm.blocked_days.all(), "reason"),
    ]
    for things, field in typed:
        things.update(**{field: Concat(Value(NAME), F(field), output_field=things.model._meta.get_field(field))})
    User.objects.filter(memberships__farm=farm).update(language="es")
    Farm.objects.filter(pk=farm.pk).update(weight_unit="lb", area_unit="ac", temperature_unit="f")
    farm.blocks.update(row_spacing_m=2.5, plant_spacing_m=0.9)
    keep_plan(farm)
    return farm


def test_every_page_keeps_its_queries_its_units_and_peoples_text_and_every_table_downloads(owner, outsider, media):
    layout.create_farm(name="First", timezone="UTC", owner=owner)
    small = visit_all(owner, make_awkward(build(owner, blocks=2, rows=3, observations=200)))
    for name in ("Second", "Third"):
        layout.create_block(farm=layout.create_farm(name=name, timezone="UTC", owner=outsider), name="North")
    large = visit_all(outsider, build(outsider, blocks=7, rows=6, observations=3000))

    assert sum(status == 200 for status, *_rest in large.values()) > 100
    assert {label for label, (status, *_rest) in large.items() if status != small[label][0] or status >= 500} == set()
    grown = {label: (small[label][1], visit[1]) for label, visit in large.items() if visit[1] > small[label][1]}
    assert grown == {}

    pages, charts, sheets = (
        {label: body for label, (*_rest, its_kind, body) in small.items() if its_kind == kind}
        for kind in ("text/html", "chart", "text/csv")
    )
    assert {f"{label} as CSV" for label in charts} < sheets.keys()
    without_csv = {
        label
        for label, html in pages.items()
        if "<table" in html
        for table in BeautifulSoup(html, "html.parser").find_all("table")
        if not (table.find_parent(class_="card") or table).select("a[href*=csv]")
    }
    assert without_csv - NO_DOWNLOAD == set()

    shown = pages | {label: body.encode().decode("unicode_escape") for label, body in charts.items()}
    assert sum("&lt;a href=/x" in body for body in shown.values()) > 50
    assert [label for label, body in shown.items() if "<a href=/x" in body] == []
    assert {label: found[0] for label, body in shown.items() if (found := METRIC.search(body))} == {}
    assert {label: found[0] for label, body in pages.items() if (found := DECIMAL_COMMA.search(body))} == {}
    cells = {(label, cell) for label, body in sheets.items() for line in csv.reader(io.StringIO(body)) for cell in line}
    assert len({label for label, cell in cells if cell.startswith(f"'{NAME}")}) > 20
    assert {label for label, cell in cells if cell.startswith("=")} == set()

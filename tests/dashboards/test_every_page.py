"""What holds for every address in the URL conf, on a small farm and on one several times its size."""

from bs4 import BeautifulSoup
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks.every_page import addresses
from benchmarks.large_farm import build
from webapp.farms import layout

# A file's preview and the API's reference hold none of the farm's records.
NO_DOWNLOAD = {"reports:draft", "api:docs"}


def visit_all(user, farm):
    visits = {}
    client = Client(raise_request_exception=False)
    client.force_login(user)
    for label, url in ((address.label, address.url) for address in addresses(farm)):
        with CaptureQueriesContext(connection) as queries:
            response = client.get(url)
            body = response.getvalue()
        visits[label] = response.status_code, len(queries), body if "html" in response.get("Content-Type", "") else b""
    return visits


def test_no_page_asks_more_of_a_larger_farm_and_every_table_downloads(owner, outsider, media):
    small = visit_all(owner, build(owner, blocks=2, rows=3, observations=200))
    for name in ("Second", "Third"):
        layout.create_block(farm=layout.create_farm(name=name, timezone="UTC", owner=outsider), name="North")
    large = visit_all(outsider, build(outsider, blocks=7, rows=6, observations=3000))

    assert sum(status == 200 for status, _queries, _html in large.values()) > 100
    assert {label for label, (status, *_rest) in large.items() if status != small[label][0] or status >= 500} == set()
    grown = {label: (small[label][1], visit[1]) for label, visit in large.items() if visit[1] > small[label][1]}
    assert grown == {}

    without_csv = {
        label
        for label, (_status, _queries, html) in small.items()
        if b"<table" in html
        for table in BeautifulSoup(html, "html.parser").find_all("table")
        if not (table.find_parent(class_="card") or table).select("a[href*=csv]")
    }
    assert without_csv - NO_DOWNLOAD == set()

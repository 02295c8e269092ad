import json
import math

import pytest
from django.core.files.base import ContentFile
from django.urls import reverse
from pytest_django.asserts import assertContains

from webapp.farms import layout
from webapp.farms.models import Row
from webapp.reports import geojson
from webapp.reports.sheet.problems import SheetError

LINE = [[-122.9, 60.0], [-122.898, 60.0]]
RING = [[-122.9, 60.0], [-122.898, 60.0], [-122.898, 60.001], [-122.9, 60.0]]


def feature(coordinates=LINE, kind="LineString", **properties):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties or {"block": "North", "row": "1"}}


def collection(*features):
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()


def upload(pages, data):
    return pages.client.post(pages.url("positions"), {"file": ContentFile(data, "rows.geojson")}).url


def test_positions_are_previewed_saved_drawn_to_scale_and_exported_as_they_came(pages, farm, block, rows, count):
    count(rows[0], 1, 40)
    well = feature([-122.9, 60.0], "Point", name="Well")
    preview = upload(pages, collection(feature(), feature([RING], "Polygon", block="North"), well))
    assertContains(pages.client.get(preview), "1 row found")
    assert len(pages.figure("positions_chart", farm.drafts.get().pk).data) == 3
    assert pages.client.get(reverse("reports:draft", args=[farm.pk, farm.drafts.get().pk])).status_code == 404
    assert not Row.objects.filter(geometry__isnull=False).exists()

    assertContains(pages.client.post(preview, follow=True), "2 rows have no position")
    _outline, row, _targets = pages.figure("map_chart").data
    assert math.isclose(max(x for x in row.x if x), 111.2, abs_tol=0.1)  # 0.002 degrees, halved at 60 north

    exported = pages.get("geojson").content
    first = json.loads(exported)["features"][1]
    assert (first["geometry"]["coordinates"], first["properties"]["ripe_pct"]) == (LINE, 40)
    again = geojson.read_positions(farm, exported)
    assert (len(again.rows), len(again.blocks), again.replaced, again.problems.count) == (1, 1, 0, 0)

    pages.client.post(pages.url("positions"), {"clear": ""})
    assertContains(pages.get("map"), "A schematic")


@pytest.mark.parametrize(
    "data",
    [
        collection(feature(BLOCK=" north", Row_No=1.0)),
        collection(feature(Cuartel="North", Hilera="01")),
        collection(feature(block="North", name="Row 1")),
        collection(feature([[*point, 85.2] for point in LINE])),
        json.dumps(feature()).encode("utf-16"),
        b"\xef\xbb\xbf" + collection(feature()),
    ],
)
def test_files_as_a_gis_writes_them_give_the_same_row(farm, rows, data):
    (row,) = geojson.read_positions(farm, data).rows
    assert (row, row.geometry["coordinates"]) == (rows[0], LINE)


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (feature(block="South", row=1), "no block “South”"),
        (feature(block="North", row=9), "no row “9”"),
        (feature(block="North", line=3), "named “row”. It has: block, line"),
        (feature(block="North", row=2), "Feature 1 is this same"),
        (feature([point[::-1] for point in LINE]), "latitude first"),
        (feature([[507_000, 4_970_000], [507_100, 4_970_000]]), "EPSG:4326"),
        (feature([LINE[0], [0, 0]]), "far from the rest"),
        (feature([LINE[0], [math.nan, 60]]), "not in degrees"),
        (feature([LINE[0], [10**400, 60]]), "not in degrees"),
        (feature([LINE[0], ["-122,9", 60]]), "is not a point"),
        (feature(LINE[:1]), "too few points"),
        (feature(kind=["Circle"]), "a line or an area"),
        ("text", "not a GeoJSON feature"),
    ],
)
def test_a_faulty_feature_is_named_and_nothing_is_saved(pages, rows, faulty, cause):
    answer = pages.client.post(upload(pages, collection(feature(block="North", row=2), faulty)))
    assertContains(answer, "Feature 2: ")
    assertContains(answer, cause)
    assert not Row.objects.filter(geometry__isnull=False).exists()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<?xml version='1.0'?><kml/>", "line 1, column 1"),
        (b"PK\x03\x04\xff\xfe", "not UTF-8"),
        (b"[" * 200_000, "no GeoJSON features"),
        (b"[]," * 400_000, "over 300,000 points"),
        (b" " * (geojson.MAX_BYTES + 1), "over 20 MB"),
        (collection(), "no lines or areas"),
        (collection(feature([[-36.6, -72.1], [-36.6, -72.101]])), "longitude before latitude"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_its_cause(farm, rows, data, cause):
    layout.update_farm(farm, latitude=-36.6, longitude=-72.1)
    with pytest.raises(SheetError, match=cause):
        geojson.read_positions(farm, data)


def test_only_those_who_manage_the_farm_change_positions(pages, farm, rows, member, outsider, other_farm):
    preview = upload(pages, collection(feature()))
    pages.client.force_login(member("agronomist"))
    assert {pages.client.post(url, {"clear": ""}).status_code for url in (preview, pages.url("positions"))} == {403}
    pages.client.force_login(outsider)
    borrowed = reverse("dashboards:positions_draft", args=[other_farm.pk, farm.drafts.get().pk])
    assert pages.client.post(borrowed).status_code == 404

import datetime as dt
import gzip

import plotly.graph_objects as go
import pytest
from django.db import connection
from django.template import Context, Template
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import translation
from pytest_django.asserts import assertContains, assertNotContains

from webapp.farms import layout
from webapp.farms.models import Farm
from webapp.surveys.observations import log_hand_count


def count(row, day, immature=60, semi_ripe=10, ripe=30, bushes=2):
    counts = {"immature": immature, "semi_ripe": semi_ripe, "ripe": ripe}
    log_hand_count(block=row.block, row=row, day=dt.date.fromisoformat(day), bushes=bushes, **counts)


def test_the_chart_is_a_valid_figure_with_a_csv_twin(as_owner, farm, block, rows):
    count(rows[0], "2026-07-01")
    count(rows[0], "2026-07-03", 0, 0, 0)
    count(rows[0], "2026-07-05", 20, 20, 60)
    url = reverse("dashboards:block_stages", args=[farm.pk, block.pk])
    answer = as_owner.get(url).json()
    figure = go.Figure(answer["data"], answer["layout"])
    assert [trace.y for trace in figure.data] == [(60, 20), (10, 20), (30, 60)]
    assert len({trace.marker.symbol for trace in figure.data}) == 3
    assert answer["config"]["showSendToCloud"] is False
    lines = as_owner.get(url, {"format": "csv"}).getvalue().decode().splitlines()
    assert lines[1:3] == ["2026-07-01,hand,1,100,60,10,30", "2026-07-03,hand,1,0,,,"]


def test_a_block_shows_one_season_and_one_source_at_a_time(as_owner, farm, block, rows, add_photo, count_photos):
    count(rows[0], "2025-07-01")
    count(rows[1], "2026-06-20")
    add_photo(row=rows[2])
    count_photos()

    def sampled(**query):
        page = as_owner.get(reverse("dashboards:block", args=[farm.pk, block.pk]), query)
        return [row.name for row, _survey in page.context["sampled"]]

    assert [sampled(), sampled(source="hand"), sampled(season=2025), sampled(season="x")] == [
        ["3"],
        ["2"],
        ["1"],
        ["3"],
    ]


def test_unknown_coverage_is_not_shown_as_no_fruit(as_owner, farm, rows):
    count(rows[0], "2026-07-01", bushes=None)
    assertContains(as_owner.get(reverse("dashboards:row", args=[farm.pk, rows[0].pk])), "<dd>–<small>number of bushes")


def test_queries_do_not_grow_with_the_farm(as_owner, farm, block, rows, add_photo):
    count(rows[0], "2026-07-01")
    photo = add_photo(row=rows[0])
    add_photo(1)
    names = "dashboards:farm dashboards:blocks surveys:photos surveys:upload surveys:sort surveys:change farms:people"
    urls = [reverse(name, args=[farm.pk]) for name in names.split()]
    things = {"dashboards:block": block, "farms:rows": block, "dashboards:row": rows[0], "surveys:photo": photo}
    urls += [reverse(name, args=[farm.pk, thing.pk]) for name, thing in things.items()]

    def queries(url):
        with CaptureQueriesContext(connection) as captured:
            assert as_owner.get(url).status_code == 200
        return len(captured)

    before = {url: queries(url) for url in urls}
    for number, row in enumerate(rows):
        other = layout.create_block(farm=farm, name=f"More {number}")
        count(layout.add_rows(block=other, first=1, last=2, plants=9)[0], "2026-07-02")
        count(row, f"2026-06-2{number}")
        add_photo(2, f"2026:07:02 0{number}:00:00", row=row)
        add_photo(3, f"2026:07:02 0{number}:00:00")
    assert {url: queries(url) for url in urls} == before


@pytest.mark.parametrize(
    ("language", "units", "expected"),
    [
        ("en", {}, "1,900 kg|0.4 kg|2.5 ha|96 m|20 °C|–|<1%"),
        ("es", {}, "1 900 kg|0,4 kg|2,5 ha|96 m|20 °C|–|<1%"),
        (
            "en",
            {"weight_unit": "lb", "area_unit": "ac", "temperature_unit": "f"},
            "4,189 lb|0.88 lb|6.2 ac|315 ft|68 °F|–|<1%",
        ),
    ],
)
def test_amounts_are_in_the_farms_units_and_the_readers_spelling(language, units, expected):
    filters = "1900|weight:farm 0.4|weight:farm 2.5|area:farm 96|distance:farm 20|temperature:farm None|weight:farm"
    source = "|".join(f"{{{{ {each} }}}}" for each in [*filters.split(), "0.003|percent"])
    with translation.override(language):
        text = Template(source).render(Context({"farm": Farm(**units)}, autoescape=False))
    assert text.replace("\N{NO-BREAK SPACE}", " ") == expected


def test_only_a_simulated_farm_is_labelled_so(as_owner, farm):
    url = reverse("dashboards:blocks", args=[farm.pk])
    assertNotContains(as_owner.get(url), "Simulated farm")
    Farm.objects.update(simulated=True)
    assertContains(as_owner.get(url), "Simulated farm")


def test_plotly_is_served_compressed_and_for_keeps(client):
    response = client.get(reverse("dashboards:plotly"), headers={"Accept-Encoding": "gzip"})
    assert b"plotly.js" in gzip.decompress(response.content)[:100]
    assert "immutable" in response["Cache-Control"]


@pytest.mark.parametrize("name", ["400", "403", "403_csrf", "404", "500"])
def test_error_pages_need_neither_a_request_nor_the_database(name):
    assert "Back to your farms" in render_to_string(f"{name}.html")

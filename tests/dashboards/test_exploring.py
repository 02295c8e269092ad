import datetime as dt

import pytest
from pytest_django.asserts import assertContains

from webapp.farms import layout
from webapp.farms.picks import log_pick

LINK = "<a href=/x>x</a>"


def test_the_heat_map_keeps_missing_apart_from_zero_and_sources_apart(pages, block, rows, count):
    count(rows[0], "2026-07-01", 0)
    count(rows[0], "2026-07-08", 40, bushes=4)
    count(rows[1], "2026-07-08", 10, bushes=None)
    count(rows[1], "2026-07-09", 90, source="hand")

    def cells(**query):
        return [list(line) for line in pages.figure("heat_map_chart", block=block.pk, **query).data[0].z]

    assert cells() == [[0, 40], [None, 10]]
    assert cells(measure="load") == [[100, 25]]
    assert cells(source="hand") == [[90]]
    assert cells(since="2026-07-02") == [[40], [10]]
    lines = pages.csv("heat_map_chart", block=block.pk, since="2026-07-02")
    assert [(line["row"], line["ripe_pct"], line["berries_per_bush"]) for line in lines] == [
        ("1", "40", "25"),
        ("2", "10", ""),
    ]


def test_many_survey_days_become_weeks_that_show_their_last_survey(pages, rows, count):
    for number in range(28):
        count(rows[0], str(dt.date(2026, 6, 1) + dt.timedelta(number)), number)
    count(rows[0], "2026-07-06", 40)
    assert list(pages.figure("heat_map_chart").data[0].z[0]) == [6, 13, 20, 27, None, 40]


def test_a_row_that_missed_a_weeks_last_day_shows_its_own_last_survey(pages, block, rows, count):
    for number in range(28):
        count(rows[0], str(dt.date(2026, 6, 1) + dt.timedelta(number)), number)
    for day, ripe in (("2026-06-02", 50), ("2026-06-04", 51), ("2026-06-09", 52), ("2026-06-14", 53)):
        count(rows[1], day, ripe)
    cells = pages.figure("heat_map_chart", block=block.pk).data[0].z
    assert [list(line) for line in cells] == [[6, 13, 20, 27], [51, 53, None, None]]


@pytest.mark.parametrize("view", ["heat_map", "heat_map_chart", "map", "map_chart", "compare", "compare_chart"])
def test_odd_filters_and_an_empty_farm_are_no_error(pages, farm, view, other_farm, count):
    foreign = layout.create_block(farm=other_farm, name="Secret")
    count(layout.add_rows(block=foreign, first=1, last=1, plants=9)[0], 1)
    odd = {"block": foreign.pk, "blocks": foreign.pk, "measure": "x", "source": "x", "until": "0001-01-01"}
    for query in ({}, odd, {"since": "2026-09-01", "until": "2026-01-01", "seasons": "9999"}):
        response = pages.get(view, **query)
        assert response.status_code == 200
        assert b"Secret" not in response.content


def test_a_cultivar_is_the_mean_of_its_blocks_and_seasons_overlay(pages, farm, block, rows, count):
    south = layout.create_block(farm=farm, name="South", cultivar="duke")
    (row,) = layout.add_rows(block=south, first=1, last=1, plants=40)
    count(rows[0], "2026-07-06", 10)
    count(rows[1], "2026-07-06", 10)
    count(row, "2026-07-08", 40)
    count(row, "2024-02-29", 5)
    lines = pages.figure("compare_chart", measure="ripe", cultivars="duke", blocks=south.pk, seasons=[2026, 2024]).data
    assert [(line.name, line.x, line.y) for line in lines] == [
        ("All Duke, 2026", ("2026-07-07",), (25,)),
        ("All Duke, 2024", ("2026-03-01",), (5,)),
        ("South, 2026", ("2026-07-08",), (40,)),
        ("South, 2024", ("2026-03-01",), (5,)),
    ]


def test_a_cultivar_takes_each_weeks_last_survey_that_has_the_measure(pages, farm, rows, count):
    south = layout.create_block(farm=farm, name="South", cultivar="Duke")
    (row,) = layout.add_rows(block=south, first=1, last=1, plants=50)
    count(row, "2026-07-08", 40, bushes=1)
    count(row, "2026-07-09", 90, source="hand")
    count(rows[0], "2026-07-06", 5, bushes=4)
    count(rows[0], "2026-07-08", 10, bushes=2)
    count(rows[0], "2026-07-12", 20, bushes=None)
    for day, ripe in (("2025-12-29", 1), ("2025-12-31", 2), ("2026-01-02", 3)):  # one week, two seasons
        count(rows[0], day, ripe)

    def points(measure):
        lines = pages.csv("compare_chart", measure=measure, cultivars="duke", source="photo", seasons=[2026, 2025])
        return [(line["date"], list(line.values())[-1]) for line in lines]

    assert points("ripe") == [("2026-01-02", "3"), ("2026-07-10", "30"), ("2025-12-31", "2")]
    assert points("load")[1] == ("2026-07-08", "75")


def test_picks_add_up_and_are_divided_only_by_plants_that_are_known(pages, farm, block, rows):
    uncounted = layout.create_block(farm=farm, name="South", cultivar="Duke")
    layout.add_rows(block=uncounted, first=1, last=1, plants=None)
    for place, day, kg in ((block, 1, 360), (block, 8, 180), (uncounted, 8, 1000)):
        log_pick(block=place, day=dt.date(2026, 7, day), kg=kg)
    assert [line["kg"] for line in pages.csv("compare_chart", measure="picked", cultivars="duke")] == ["360", "1540"]
    assert pages.figure("compare_chart", measure="per_plant", cultivars="duke").data[0].y == (1, 1.5)


def test_area_follows_from_rows_and_spacing_and_is_shown_in_the_farms_unit(pages, farm, block, rows):
    layout.update_farm(farm, weight_unit="lb", area_unit="ac")
    layout.update_block(block, row_spacing_m=2.5)
    layout.add_rows(block=block, first=4, last=4, plants=140)
    log_pick(block=block, day=dt.date(2026, 7, 1), kg=1000)
    assert pages.csv("table", "blocks")[0]["area_ha"] == ""
    layout.update_block(block, plant_spacing_m=0.8)  # 3 rows of 96 m and one of 112 m
    assert pages.csv("table", "blocks")[0]["area_ha"] == "0.1"
    assertContains(pages.get("block", block.pk), "4 rows · 500 plants · 0.25\xa0ac")
    asked = {"measure": "per_area", "blocks": block.pk}
    figure = pages.figure("compare_chart", **asked)
    assert (figure.data[0].y, figure.layout.yaxis.ticksuffix) == ((8921.79,), " lb/ac")
    assert pages.csv("compare_chart", **asked)[0]["kg_per_ha"] == "10000"


def test_the_map_colours_a_row_by_its_newest_survey_and_forgets_old_ones(pages, rows, count):
    count(rows[0], 9, 2)
    count(rows[0], 1, 60)
    count(rows[1], 1, 0)
    count(rows[2], 30, 20)
    *areas, targets = pages.figure("map_chart").data
    assert [area.name for area in areas] == ["Under 5%", "50% or more", "No figure"]
    assert targets.customdata[0]["url"].startswith(pages.url("row", rows[0].pk))
    assert [line["ripe_pct"] for line in pages.csv("map_chart")] == ["60", "0", ""]


def test_names_stay_text_in_every_chart_and_its_csv(pages, farm, count):
    for name in (LINK, "=1+1"):
        block = layout.create_block(farm=farm, name=name, cultivar=name)
        count(layout.add_rows(block=block, first=1, last=1, plants=9, prefix=name)[0], 1)
    first = farm.blocks.get(name=LINK).pk
    for view in ("heat_map_chart", "map_chart", "compare_chart"):
        for query in ({}, {"block": first, "cultivars": LINK.replace(" ", "")}):
            drawn = pages.get(view, **query).content.decode()
            assert "&lt;a href" in drawn
            assert "<a href" not in drawn
        cells = {cell for line in pages.csv(view) for cell in line.values()}
        assert {LINK, "'=1+1"} <= cells
        assert not any(cell.startswith("=") for cell in cells)

from datetime import date, timedelta

import pytest
from django.core.exceptions import ValidationError

from tests.reports.sheets import export, lines_of, load, tally
from webapp.farms import layout
from webapp.farms.models import WeatherDay
from webapp.farms.weather import record_weather
from webapp.forecasts.models import Expectation, HarvestRules, Loss
from webapp.reports.imports import entries
from webapp.reports.imports.batches import import_file, undo_import
from webapp.reports.sheet.problems import BadLines, SheetError, Unanswered
from webapp.surveys.models import RowDay

PICKS = "date,block,row,kg\n2025-07-01,North,1,12\n2025-07-01,North,1,12\n"
COUNTS = "date,block,row,source,bushes,immature,semi_ripe,ripe\n2025-07-01,north,01,Hand,2,200,40,60\n"


@pytest.mark.parametrize(
    ("encoding", "read_as"), [("mac_roman", "“Vi–a”"), ("cp1252", "“Viña”"), ("utf-8", ""), ("utf-16", "")]
)
def test_accents_that_may_be_misread_are_quoted_with_the_cause(farm, encoding, read_as):
    data = "block,row,plants\nViña,1,10\n".encode(encoding)
    notes = import_file(farm=farm, kind="rows", data=data, name="rows.csv", answers={}, preview=True).notes
    assert [read_as in note and "CSV UTF-8" in note for note in notes] == ([True] if read_as else [])


def test_a_refusal_names_the_encoding_that_may_be_behind_it(farm):
    layout.create_block(farm=farm, name="Viña")
    with pytest.raises(BadLines, match=r"not saved as UTF-8.*\nLine 2: .*Vi–a"):
        load(farm, "picks", "date,block,kg\n2025-07-01,Viña,12\n".encode("mac_roman"))
    with pytest.raises(SheetError, match=r"no column for: plants.*not saved as UTF-8"):
        load(farm, "rows", "Cuartel;Hilera;Número de plantas\nA;1;10\n".encode("mac_roman"))


def test_twins_stay_two_and_a_grown_sheet_adds_only_its_new_lines(farm, rows):
    assert tally(load(farm, "picks", PICKS)) == (2, 0, 0)
    assert tally(load(farm, "picks", PICKS)) == (0, 0, 2)
    respelled = "Fecha;Cuartel;Hilera;Kilos\n" + "1 jul 2025;NORTH;1;12,0\n" * 3
    assert tally(load(farm, "picks", respelled)) == (1, 0, 2)
    assert farm.imports.count() == 2


def test_a_twin_typed_below_an_export_is_a_new_pick(farm, rows):
    load(farm, "picks", PICKS)
    grown = export(farm, "picks") + "2025-07-01,North,1,12\r\n"
    assert [tally(load(farm, "picks", grown)) for _ in range(2)] == [(1, 0, 2), (0, 0, 3)]


def test_a_sheet_is_still_known_after_the_farm_has_moved_by_export(farm, rows, other_farm):
    load(farm, "picks", PICKS)
    for kind in ("rows", "picks"):
        load(other_farm, kind, export(farm, kind))
    assert tally(load(other_farm, "picks", PICKS + "2025-07-02,North,1,5\n")) == (1, 0, 2)


def test_one_bad_line_keeps_the_whole_file_out(farm, rows, monkeypatch):
    monkeypatch.setattr(entries, "LINES_AT_ONCE", 1)
    future = farm.today() + timedelta(3)
    with pytest.raises(BadLines) as refused:
        load(farm, "picks", f"{PICKS}{future},North,1,5\n2025-07-01,Nroth,1,5\n2025-07-01,North,9,5\n")
    assert refused.value.problems.listed == [
        f"Line 4: {future} is in the future.",
        "Line 5: This farm has no block “Nroth”.",
        "Line 6: Block North has no row “9”.",
    ]
    assert not farm.picks.exists()
    assert not farm.imports.exists()


def test_a_known_id_with_other_values_is_refused(farm, rows):
    load(farm, "picks", "date,block,kg,id\n2025-07-01,North,12,a\n")
    with pytest.raises(BadLines, match="Line 2: The id “a” is already used"):
        load(farm, "picks", "date,block,kg,id\n2025-07-01,North,13,a\n")
    assert farm.picks.get().kg == 12


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (COUNTS.replace("200", "-1"), "immature “-1” is negative"),
        (COUNTS.replace("200", "2.5"), "not a whole number"),
        (COUNTS.replace("200", ""), "immature is empty"),
        (COUNTS.replace("Hand", "drone"), "source “drone”"),
        (COUNTS.replace(",ripe\n", ",ripe,flag\n").replace("60", "60,no"), "flag “no”"),
    ],
)
def test_impossible_counts_are_refused(farm, rows, sheet, cause):
    with pytest.raises(BadLines, match=cause):
        load(farm, "counts", sheet)


def test_a_time_with_an_offset_is_filed_under_the_farms_day(farm, rows):
    load(farm, "counts", COUNTS.replace("2025-07-01", "2025-07-02T03:00:00Z"))
    assert [(line["date"], line["time"]) for line in lines_of(export(farm, "counts"))] == [("2025-07-01", "20:00:00")]


def test_undoing_counts_takes_their_totals_away_and_lets_them_in_again(farm, rows):
    batch = load(farm, "counts", COUNTS)
    assert export(farm, "ripeness").splitlines()[1:] == ["2025-07-01,North,1,hand,1,100,20,30,20"]
    undo_import(batch)
    assert not RowDay.objects.exists()
    assert tally(load(farm, "counts", COUNTS)) == (1, 0, 0)


def test_rows_are_added_changed_and_put_back(farm, rows):
    before = export(farm, "rows")
    sheet = "Block,Row,Plants,Variety,Length (ft)\nNorth,1,99,,\nNorth,2,120,Duke,\nSouth,1,80,Draper,100\n"
    batch = load(farm, "rows", sheet)
    assert tally(batch) == (1, 1, 1)
    lines = export(farm, "rows").splitlines()
    assert (lines[1], lines[4]) == ("North,1,99,Duke,96,,,deciduous", "South,1,80,Draper,30.48,,,deciduous")
    assert tally(load(farm, "rows", sheet)) == (0, 0, 3)
    undo_import(batch)
    assert export(farm, "rows") == before


@pytest.mark.parametrize("row", ["1", ""])
def test_undoing_rows_never_takes_picks_with_them(farm, row):
    batch = load(farm, "rows", "block,row,plants\nSouth,1,80\n")
    load(farm, "picks", f"date,block,row,kg\n2025-07-01,South,{row},5\n")
    with pytest.raises(ValidationError, match="Remove those first"):
        undo_import(batch)
    assert (
        farm.blocks.get().rows.count() == farm.picks.count() == farm.imports.filter(kind="rows", undone_at=None).count()
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("A,1,81", "differs from line 2"),
        ("Total,1,80", "totals"),
        ("A.,2,80", "full stop"),
        ("Checked in May", "row is"),
    ],
)
def test_a_slip_in_a_rows_sheet_does_not_become_a_block(farm, line, cause):
    with pytest.raises(BadLines, match=f"Line 3: .*{cause}"):
        load(farm, "rows", f"block,row,plants\nA,1,80\n{line}\n")


def test_corrected_weather_replaces_the_day_until_undone(farm):
    load(farm, "weather", "date,tmin_c,tmax_c\n2025-01-01,-3,4\n")
    batch = load(farm, "weather", "Date,Low (°F),High (°F)\n2025-01-01,32,50\n2025-01-02,,50\n")
    assert export(farm, "weather").splitlines()[1:] == ["2025-01-01,0,10"]
    undo_import(batch)
    assert export(farm, "weather").splitlines()[1:] == ["2025-01-01,-3,4"]


def test_fetched_weather_comes_back_from_an_export_unchanged(farm):
    record_weather(farm, [WeatherDay(farm=farm, day=date(2025, 1, 1), tmin_c=1.5, tmax_c=9, source="open_meteo")])
    assert tally(load(farm, "weather", export(farm, "weather"))) == (0, 0, 1)


def test_a_day_that_hourly_readings_only_partly_cover_is_left_out(farm):
    hours = "".join(f"2025-01-0{1 + hour // 24},{hour % 24}:00,{hour}\n" for hour in range(30))
    load(farm, "weather", "date,time,temp_c\n" + hours)
    assert export(farm, "weather").splitlines()[1:] == ["2025-01-01,0,23"]


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("date,tmin_c,tmax_c\n2025-01-01,9,4\n", "lowest temperature is above"),
        ("date,tmin_c,tmax_c\n2025-01-01,50,85\n", "not between -60 and 60 °C"),
        ("date,tmin_c,tmax_c\n2025-01-01,1,4\n2025-01-01,2,4\n", "one station at a time"),
        ("date,tmin_c,tmax_c\n2025-01-01,1,\n", "No day"),
        ("date,temp_c\n2025-01-01,5\n", "one temperature a day"),
    ],
)
def test_impossible_weather_is_refused(farm, sheet, cause):
    with pytest.raises((BadLines, SheetError), match=cause):
        load(farm, "weather", sheet)


@pytest.mark.parametrize(
    ("name", "unit", "days", "first"),
    [
        ("seattle-weather.csv", "c", 1461, "2012-01-01,5,12.8"),
        ("noaa_cdo_sitka_weather_2021_full.csv", "f", 364, "2021-01-01,4.4444,6.6667"),
        ("open_meteo_hourly_berlin_first31days.csv", None, 31, "2020-01-01,-1,5.7"),
    ],
)
def test_real_weather_files_load(farm, shared, name, unit, days, first):
    data = (shared / "data/weather" / name).read_bytes()
    if unit:
        with pytest.raises(Unanswered, match="does not give the unit"):
            load(farm, "weather", data)
    assert load(farm, "weather", data, unit=unit or "").added == days
    assert export(farm, "weather").splitlines()[1] == first


def test_a_block_may_be_called_total(farm):
    layout.create_block(farm=farm, name="Total")
    assert load(farm, "counts", COUNTS.replace("north,01", "Total,")).added == 1


@pytest.mark.parametrize(
    ("model", "values"),
    [
        (Loss, {"day": date(2025, 7, 1), "cause": "birds", "share": 0.1}),
        (Expectation, {"made_on": date(2025, 3, 1), "kg": 7000}),
        (HarvestRules, {"changes": {"hang_days": 3}}),
    ],
)
def test_undoing_rows_keeps_a_block_that_holds_someones_work(farm, model, values):
    batch = load(farm, "rows", "block,row,plants\nSouth,1,80\nWest,1,80\n")
    model.objects.create(block=farm.blocks.get(name="South"), **values)
    undo_import(batch)
    assert model.objects.get().block == farm.blocks.get()


def test_undoing_rows_keeps_what_was_corrected_since(farm, rows):
    batch = load(farm, "rows", "block,row,plants,length_m\nNorth,1,99,50\n")
    layout.update_row(rows[0].block.rows.first(), plants=101)
    undo_import(batch)
    assert export(farm, "rows").splitlines()[1].startswith("North,1,101,Duke,96,")


def test_a_sheet_is_known_again_after_the_time_zone_is_corrected(farm, rows):
    sheet = "date,time,block,row,source,immature,semi_ripe,ripe\n2025-07-01,09:30,North,1,hand,200,40,60\n"
    load(farm, "counts", sheet)
    layout.update_farm(farm, timezone="America/Santiago")
    assert tally(load(farm, "counts", sheet)) == (0, 0, 1)


def test_a_time_of_day_does_not_let_tomorrows_count_in(farm, rows):
    tomorrow = farm.today() + timedelta(1)
    with pytest.raises(BadLines, match="in the future"):
        load(farm, "counts", f"date,time,block,row,source,immature,semi_ripe,ripe\n{tomorrow},00:01,North,1,hand,1,0,0")

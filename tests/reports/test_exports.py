import io
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction
from hypothesis import example, given
from hypothesis import strategies as st

from tests.reports.sheets import export, lines_of, load, tally
from webapp.farms import layout
from webapp.farms.names import tidy
from webapp.farms.picks import log_pick
from webapp.reports.formulas import guard, unguard
from webapp.reports.writer import csv_chunks
from webapp.surveys.models import Observation, Source
from webapp.surveys.observations import check_observation, record_observations

names = st.text("=+-@'\",;|\\ aÑ7.<菊", min_size=1, max_size=8).map(tidy).filter(bool)
amounts = st.floats(0.01, 5000) | st.integers(1000, 9999).map(lambda thousandths: thousandths / 1000)
REPEATED_HOUR = datetime(2024, 11, 3, 9, 30, tzinfo=UTC)  # the second 01:30 of that night in Los Angeles
moments = st.datetimes(datetime(2024, 11, 2), datetime(2024, 11, 4), timezones=st.just(UTC))
observations = st.fixed_dictionaries(
    {
        "source": st.sampled_from(Source.values),
        **dict.fromkeys(["immature", "semi_ripe", "ripe"], st.integers(0, 5000)),
        "captured_at": moments,
    },
    optional={"bushes": amounts, "metres": amounts, "model": names, "camera": names, "flag": st.just("dark")},
)


def test_the_writer_guards_text_and_leaves_numbers_alone():
    line = ["=1+1", "-2", -2, -1.5, 1.234, 1e-7, Decimal("2.50"), None, float("nan"), date(2025, 7, 1), "a;b"]
    assert list(csv_chunks(["Ñ"], [line], semicolons=True)) == [
        "\ufeff",
        "Ñ\r\n",
        "'=1+1;'-2;-2;-1,5;1,2340;0,0000001;2,5;;;2025-07-01;\"a;b\"\r\n",
    ]


@given(st.text("='+-@ \t\ra", max_size=5))
@example(" \r")
def test_guarded_text_is_no_formula_and_comes_back_unchanged(text):
    assert not guard(text).lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r"))
    assert unguard(guard(text)) == text


@given(
    block=names,
    row=names,
    seen=st.lists(observations, max_size=4),
    kgs=st.lists(amounts, max_size=3),
    semi=st.booleans(),
)
@example(
    "=1+1", "-1", [{"source": "photo", "immature": 1, "semi_ripe": 0, "ripe": 0, "captured_at": REPEATED_HOUR}], [], 0
)
def test_an_export_adds_nothing_to_its_farm_and_recreates_it_in_another(farm, block, row, seen, kgs, semi):
    with transaction.atomic():
        layout.create_block(farm=farm, name="No rows yet", habit="evergreen")
        block = layout.create_block(farm=farm, name=block, cultivar=row, plant_spacing_m=0.914)
        (row,) = layout.add_rows(block=block, first=1, last=1, plants=None, prefix=row)
        seen = [
            Observation(farm=farm, block=block, row=row if i % 3 else None, **each) for i, each in enumerate(seen, 1)
        ]
        for each in seen:
            check_observation(each)
        record_observations(farm, seen)
        for kg in kgs * 2:
            log_pick(block=block, day=date(2024, 7, 1), kg=kg)
        fresh = layout.create_farm(name="Fresh", timezone=farm.timezone, owner=None)
        for kind in ("rows", "counts", "picks"):
            sheet = export(farm, kind, semicolons=semi)
            assert tally(load(farm, kind, sheet))[:2] == (0, 0)
            load(fresh, kind, sheet)
            assert export(fresh, kind, semicolons=semi) == sheet
        assert export(fresh, "ripeness") == export(farm, "ripeness")
        transaction.set_rollback(True)


def bluecast(*arguments):
    call_command(*map(str, arguments), "--farm", "hillside", stdout=(out := io.StringIO()), stderr=io.StringIO())
    return out.getvalue()


def test_the_commands_ask_import_and_filter(farm, rows, tmp_path):
    layout.create_block(farm=farm, name="South")
    sheet = tmp_path / "counts.csv"
    sheet.write_text(
        "date,block,row,source,immature,semi_ripe,ripe\n"
        "01/07/2025,North,1,hand,1,0,0\n02/07/2025,North,2,photo,2,0,0\n03/07/2025,South,,photo,3,0,0\n"
    )
    with pytest.raises(CommandError, match=r"--first day \(1 July 2025\) or --first month \(7 January 2025\)"):
        bluecast("import_csv", "counts", sheet)
    assert bluecast("import_csv", "counts", sheet, "--first=day", "--dry-run").startswith("Dry run: 3 added")
    assert bluecast("import_csv", "counts", sheet, "--first=day") == "3 added, 0 changed, 0 already there.\n"

    def immature(*options):
        return "".join(line["immature"] for line in lines_of(bluecast("export_csv", "counts", *options)))

    assert immature() == "123"
    assert immature("--as-of=2025-07-02") == "12"
    assert immature("--since=2025-07-02") == immature("--source=photo") == "23"
    assert immature("--block=south") == "3"
    assert immature("--block=North", "--row=2") == "2"
    assert bluecast("export_csv", "ripeness").splitlines()[1] == "2025-07-01,North,1,hand,1,,,,0"
    with pytest.raises(CommandError, match="Cannot read"):
        bluecast("import_csv", "counts", tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("options", "start"), [([], "block,row,"), (["--bom"], "\ufeffblock,row,"), (["--semicolons"], "\ufeffblock;row;")]
)
def test_the_command_prints_plain_csv_unless_it_is_for_excel(farm, options, start):
    assert bluecast("export_csv", "rows", *options).startswith(start)

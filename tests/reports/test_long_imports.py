"""A long file is stored in parts, so that it shuts nobody out; it must still behave as one import."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.reports.sheets import load, tally
from webapp.reports.imports import counts, entries
from webapp.reports.imports.batches import import_file, undo_import
from webapp.reports.sheet.problems import BadLines
from webapp.surveys.models import RowDay

HEADER = "date,block,row,source,bushes,immature,semi_ripe,ripe,id\n"
SHEET = HEADER + "2025-07-01,North,1,hand,1,5,0,1,\n" * 3 + "2025-07-01,North,1,hand,1,5,0,2,a\n" * 3


@pytest.fixture(autouse=True)
def short_parts(monkeypatch, rows):
    monkeypatch.setattr(entries, "LINES_AT_ONCE", 2)


def test_a_preview_takes_no_lock_and_foresees_the_import(farm):
    with CaptureQueriesContext(connection) as queries:
        preview = import_file(farm=farm, kind="counts", data=SHEET.encode(), name="a.csv", answers={}, preview=True)
    assert all(query["sql"].startswith(("SELECT", "DECLARE")) and " UPDATE" not in query["sql"] for query in queries)
    assert tally(preview.batch) == tally(load(farm, "counts", SHEET)) == (4, 0, 2)
    assert (tally(load(farm, "counts", SHEET)), farm.imports.count()) == ((0, 0, 6), 1)
    undo_import(farm.imports.get())
    assert not farm.observations.exists()


@pytest.mark.parametrize("last", ["2025-07-01,South,1,hand,1,5,0,1,\n", "2025-07-01,North,1,hand,1,5,0,3,a\n"])
def test_a_bad_last_line_stores_nothing(farm, last):
    with pytest.raises(BadLines):
        load(farm, "counts", SHEET + last)
    assert (farm.observations.count(), farm.imports.count()) == (0, 0)


def test_an_interrupted_import_keeps_its_finished_parts_and_is_completed_by_another(farm, monkeypatch):
    record = counts.record_observations

    def once(farm, checked):
        if farm.observations.exists():
            raise KeyboardInterrupt
        return record(farm, checked)

    with monkeypatch.context() as interrupted:
        interrupted.setattr(counts, "record_observations", once)
        with pytest.raises(KeyboardInterrupt):
            load(farm, "counts", SHEET)
    assert farm.imports.get().added == RowDay.objects.get().samples == 2
    load(farm, "counts", SHEET)
    assert (RowDay.objects.get().samples, RowDay.objects.get().ripe) == (4, 5)

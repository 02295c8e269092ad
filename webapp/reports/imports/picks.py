"""Weights picked, a line per weighing."""

from functools import partial

from webapp.farms.models import Farm, ImportBatch, Pick
from webapp.farms.picks import check_pick, pick_digest, record_picks, remove_picks
from webapp.farms.places import Places
from webapp.reports.imports.entries import load_entries, moment_of, place_of
from webapp.reports.imports.headings import BLOCK, DATE, GRAMS, ID, KILOGRAMS, OUNCES, POUNDS, ROW_SPELLINGS, TIME
from webapp.reports.sheet.columns import Column
from webapp.reports.sheet.reader import Sheet, Values

LAYOUTS = [
    [
        DATE,
        BLOCK,
        Column("row", "text", ROW_SPELLINGS),
        Column(
            "kg",
            "number",
            ["", "net weight", "net", "weight", "picked", "harvested", "yield", "peso neto", "peso", "cosecha"],
            required=True,
            high=10_000_000,
            units=[KILOGRAMS, POUNDS],
        ),
        Column(
            "berry_g",
            "number",
            ["berry", "berry weight", "peso de baya", "peso baya", "peso del fruto", "peso fruto"],
            low=0.1,
            high=25,
            units=[GRAMS, OUNCES],
            usual_unit=True,
        ),
        Column("pass", "whole", ["pass number", "pass no", "pasada"], low=1, high=366),
        TIME,
        ID,
    ]
]


def load(batch: ImportBatch, sheet: Sheet) -> list[str]:
    build = partial(_pick, batch.farm, Places(batch.farm))
    load_entries(batch, sheet, batch.farm.picks.all(), build, pick_digest, record_picks)
    return []


def undo(batch: ImportBatch) -> None:
    remove_picks(batch.picks.all())


def _pick(farm: Farm, places: Places, line: Values) -> Pick:
    block, row = place_of(places, line)
    moment = moment_of(farm, line)
    pick = Pick(
        farm=farm,
        block=block,
        row=row,
        day=moment.date() if moment else line["date"].day,
        time=moment.time() if moment else None,
        kg=line["kg"],
        berry_g=line["berry_g"],
        pass_number=line["pass"],
    )
    check_pick(pick)
    return pick

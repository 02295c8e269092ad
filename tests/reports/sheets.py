"""Short ways to put a sheet in and to take a table out."""

import csv
import io

import openpyxl

from webapp.reports.exports import EXPORTS
from webapp.reports.exports.scope import Scope
from webapp.reports.imports.batches import import_file
from webapp.reports.writer import csv_chunks


def load(farm, kind, sheet, **answers):
    data = sheet.encode() if isinstance(sheet, str) else sheet
    return import_file(farm=farm, kind=kind, data=data, name=f"{kind}.csv", answers=answers).batch


def tally(batch):
    return batch.added, batch.changed, batch.skipped


def export(farm, kind, semicolons=False, **scope):
    table = EXPORTS[kind]
    return "".join(csv_chunks(table.columns, table.lines(farm, Scope(**scope)), semicolons=semicolons))


def lines_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def workbook(**worksheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, lines in worksheets.items():
        sheet = book.create_sheet(title)
        for line in lines:
            sheet.append(line)
    book.save(file := io.BytesIO())
    return file.getvalue()

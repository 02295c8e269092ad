"""Importing a file as one batch, trying it without keeping it, and undoing it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from webapp.accounts.models import User
from webapp.farms.layout import lock_farm
from webapp.farms.models import Farm, ImportBatch
from webapp.farms.weather import undo_weather
from webapp.reports.imports import counts, entries, picks, rows, weather
from webapp.reports.sheet.columns import Layout
from webapp.reports.sheet.problems import BadLines
from webapp.reports.sheet.reader import Sheet, read_sheet


class Importer(NamedTuple):
    layouts: Sequence[Layout]
    load: Callable[[ImportBatch, Sheet], list[str]]  # tallies on the batch, adds to the sheet's problems, returns notes
    undo: Callable[[ImportBatch], None]
    usual_columns: int  # how many of the first layout's columns a person would fill in

    @property
    def blank_headings(self) -> list[str]:
        return [column.name for column in self.layouts[0][: self.usual_columns]]


IMPORTERS: dict[str, Importer] = {
    ImportBatch.Kind.ROWS: Importer(rows.LAYOUTS, rows.load, rows.undo, 5),
    ImportBatch.Kind.COUNTS: Importer(counts.LAYOUTS, counts.load, counts.undo, 9),
    ImportBatch.Kind.PICKS: Importer(picks.LAYOUTS, picks.load, picks.undo, 7),
    ImportBatch.Kind.WEATHER: Importer(weather.LAYOUTS, weather.load, undo_weather, 3),
}
IN_PARTS = {ImportBatch.Kind.COUNTS, ImportBatch.Kind.PICKS}  # a farm has only so many rows, and days of weather


@dataclass(frozen=True)
class Imported:
    batch: ImportBatch  # not saved after a preview, or if the file held nothing new
    sheet: Sheet
    notes: list[str]

    @property
    def summary(self) -> str:
        tally = {"added": self.batch.added, "changed": self.batch.changed, "skipped": self.batch.skipped}
        return _("%(added)d added, %(changed)d changed, %(skipped)d already there.") % tally


def import_file(
    *,
    farm: Farm,
    kind: str,
    data: bytes,
    name: str,
    answers: Mapping[str, str],
    user: User | None = None,
    preview: bool = False,
) -> Imported:
    """Raises SheetError, Unanswered or BadLines, and then has changed nothing."""
    importer = IMPORTERS[kind]
    sheet = read_sheet(data, importer.layouts, answers)
    batch = ImportBatch(farm=farm, kind=kind, file_name=name[-255:], created_by=user)
    long = kind in IN_PARTS and len(sheet.table.numbers) > entries.LINES_AT_ONCE
    notes = (_in_parts if long else _at_once)(importer, batch, sheet, preview)
    return Imported(batch, sheet, [*filter(None, [sheet.table.caution]), *notes, *_left_out(sheet)])


def _load(importer: Importer, batch: ImportBatch, sheet: Sheet) -> list[str]:
    notes = importer.load(batch, sheet)
    if sheet.problems.count:
        raise BadLines(sheet.problems)
    return notes


@transaction.atomic
def _at_once(importer: Importer, batch: ImportBatch, sheet: Sheet, preview: bool) -> list[str]:
    """A preview is the real import rolled back, so the two cannot disagree."""
    lock_farm(batch.farm_id)
    batch.save()
    notes = _load(importer, batch, sheet)
    batch.save()
    if preview or not (batch.added or batch.changed):
        transaction.set_rollback(True)
        batch.pk = None
    return notes


def _in_parts(importer: Importer, batch: ImportBatch, sheet: Sheet, preview: bool) -> list[str]:
    """One transaction would shut surveys out for minutes. So the whole file is rehearsed, then stored part by part.

    A crash leaves a batch of good lines, which can be undone, or completed by importing the file again.
    """
    notes = _load(importer, batch, sheet)
    if batch.added and not preview:
        batch.added = batch.skipped = 0
        batch.save()
        try:
            _load(importer, batch, sheet)
        except BadLines:  # someone changed the farm since the rehearsal
            undo_import(batch)
            raise
        batch.save()
    return notes


def _left_out(sheet: Sheet) -> list[str]:
    notes = []
    if not sheet.table.numbers:
        notes.append(_("The file has a header and no lines."))
    if totals := sheet.table.totals:
        note = ngettext("%(count)d line of totals was left out.", "%(count)d lines of totals were left out.", totals)
        notes.append(note % {"count": totals})
    if ignored := sheet.table.header.ignored:
        notes.append(_("Columns not used: %(columns)s.") % {"columns": ", ".join(ignored)})
    return notes


@transaction.atomic
def undo_import(batch: ImportBatch) -> None:
    """Removes what the batch added and puts back what it replaced. Raises ValidationError if data would be lost."""
    lock_farm(batch.farm_id)
    if ImportBatch.objects.filter(pk=batch.pk, undone_at=None).update(undone_at=timezone.now()):
        IMPORTERS[batch.kind].undo(batch)

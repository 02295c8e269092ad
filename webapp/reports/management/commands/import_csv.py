from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from webapp.commands import SiteCommand
from webapp.farms.places import find_farm
from webapp.reports.imports.batches import IMPORTERS, import_file
from webapp.reports.sheet.conventions import DECIMAL_MARKS, QUESTIONS
from webapp.reports.sheet.dates import ORDERS
from webapp.reports.sheet.grids import MAX_BYTES, check_size
from webapp.reports.sheet.problems import BadLines, Question, SheetError, Unanswered


class Command(SiteCommand):
    help = "Imports a CSV or xlsx file into a farm: every line, or none. Lines that are already there are skipped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=[str(kind) for kind in IMPORTERS])
        parser.add_argument("file", type=Path)
        parser.add_argument("--farm", required=True, metavar="NAME")
        parser.add_argument("--dry-run", action="store_true", help="check the file and change nothing")
        doubts = parser.add_argument_group("for files that leave it open")
        doubts.add_argument("--first", choices=ORDERS, help="which comes first in a date such as 03/07/2026")
        doubts.add_argument("--decimal", choices=list(DECIMAL_MARKS), help="the decimal mark, for 1.234 or 1,234")
        doubts.add_argument("--unit", type=str.lower, choices=["c", "f", "kg", "lb", "m", "ft"])
        doubts.add_argument("--sheet", metavar="NAME", help="the worksheet to read")

    def handle(self, *args: Any, **options: Any) -> None:
        farm, path = find_farm(options["farm"]), Path(options["file"])
        try:
            check_size(path.stat().st_size)
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)  # a pipe has no size to check
            imported = import_file(
                farm=farm,
                kind=options["kind"],
                data=data,
                name=path.name.encode(errors="replace").decode(),
                answers={name: options[name] for name in QUESTIONS if options[name]},
                preview=options["dry_run"],
            )
        except OSError as error:
            raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
        except SheetError as error:
            raise CommandError(f"Nothing was imported. {error}") from None
        except Unanswered as error:
            raise CommandError("\n".join(["Nothing was imported.", *map(_with_options, error.questions)])) from None
        except BadLines as error:
            more = f"\nAnd {error.problems.unlisted} more." if error.problems.unlisted else ""
            raise CommandError(f"Nothing was imported.\n{error}{more}") from None
        for note in imported.notes:
            self.note(note)
        self.stdout.write(f"Dry run: {imported.summary}" if options["dry_run"] else imported.summary)


def _with_options(question: Question) -> str:
    options = (
        f"--{question.name} {choice!r}" if choice == meaning else f"--{question.name} {choice} ({meaning})"
        for choice, meaning in question.choices.items()
    )
    return f"{question.text} Run again with {' or '.join(options)}."

import io
import os
import sys
from argparse import ArgumentParser
from datetime import date
from typing import Any

from django.core.management import CommandError

from webapp.commands import SiteCommand
from webapp.farms.places import Places, find_farm
from webapp.reports.exports import EXPORTS
from webapp.reports.exports.scope import Scope
from webapp.reports.writer import csv_chunks
from webapp.surveys.models import Source


def iso_date(text: str) -> date:
    return date.fromisoformat(text)  # argparse names this function in its error


class Command(SiteCommand):
    help = "Prints one of a farm's tables as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=list(EXPORTS))
        parser.add_argument("--farm", required=True, metavar="NAME")
        parser.add_argument("--as-of", "--until", type=iso_date, metavar="YYYY-MM-DD", help="use nothing dated later")
        parser.add_argument("--since", type=iso_date, metavar="YYYY-MM-DD", help="leave out earlier days")
        parser.add_argument("--block", metavar="NAME")
        parser.add_argument("--row", metavar="NAME", help="with --block")
        parser.add_argument("--source", choices=Source.values, default="")
        parser.add_argument(
            "--bom", action="store_true", help="for Excel: start with the byte order mark that it needs"
        )
        parser.add_argument(
            "--semicolons", action="store_true", help="for Excel in decimal-comma locales; implies --bom"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        farm = find_farm(options["farm"])
        if options["row"] and not options["block"]:
            raise CommandError("--row needs --block.")
        places = Places(farm)
        block = places.block(options["block"]) if options["block"] else None
        row = places.row(block, options["row"]) if block and options["row"] else None
        export = EXPORTS[options["kind"]]
        lines = export.lines(farm, Scope(block, row, options["since"], options["as_of"], options["source"]))
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")  # the same bytes in any locale and on Windows
        # A script's CSV reader would take the mark for part of the first column's name.
        for_excel = options["bom"] or options["semicolons"]
        try:
            for chunk in csv_chunks(export.columns, lines, semicolons=options["semicolons"], bom=for_excel):
                self.stdout.write(chunk, ending="")
            self.stdout.flush()
        except BrokenPipeError:  # as after `| head`; Python would complain again when it flushes at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

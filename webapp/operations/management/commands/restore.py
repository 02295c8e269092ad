import sys
from argparse import ArgumentParser
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import DataError, IntegrityError

from webapp.commands import SiteCommand
from webapp.farms.models import Farm
from webapp.operations.backups.restoring import Restore


class Command(SiteCommand):
    help = "Puts a backup into an empty site, on whichever database and storage that site uses."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a backup, or - for standard input")
        parser.add_argument("--replace", action="store_true", help="delete all that the site has now; stop it first")

    def handle(self, *, file: Path, replace: bool, **_options: Any) -> str:
        try:
            with nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as stream:
                restore = Restore(stream, replace=replace)
                restore.run()
        except (OSError, DataError, IntegrityError) as error:
            raise CommandError(f"The backup could not be restored: {error}") from error
        made_at = restore.manifest["made_at"]
        return f"Restored the backup of {made_at}. Farms: {Farm.objects.count():,}. Files: {len(restore.files):,}."

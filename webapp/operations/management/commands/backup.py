import errno
import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

from django.core.management import CommandError
from django.db import connection

from webapp.commands import SiteCommand
from webapp.farms.models import Farm
from webapp.operations.backups import tables
from webapp.operations.backups.writing import Backup
from webapp.storage import flush

LOST_LISTED = 10


@contextmanager
def _destination(path: Path) -> Iterator[IO[bytes]]:
    """A file gets its name once it is whole and on the disk. Only its owner can read it."""
    if str(path) == "-":
        if sys.stdout.isatty():
            raise CommandError("A backup is not text. Send it to a file or a program.")
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.exists():
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
    with NamedTemporaryFile(dir=path.parent, prefix=f"{path.name}.", suffix=".part", delete=False) as draft:
        try:
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).rename(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)
    flush(path.parent)


class Command(SiteCommand):
    help = "Writes every farm's records and media to one file. The site may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a new .tar file, or - for standard output")

    def handle(self, *, file: Path, **_options: Any) -> None:
        if not tables.site_has_data():  # as a timer finds that runs as another user, or without the settings
            raise CommandError(
                f"There is nothing to back up in {connection.settings_dict['NAME']}. "
                "Give this command the site's BLUECAST_DATA_DIR or DATABASE_URL."
            )
        try:
            with _destination(file) as stream:
                backup = Backup(stream, self.note)
                backup.write()
        except OSError as error:
            raise CommandError(f"No backup was made: {error}") from error
        self.note(f"Backed up. Farms: {Farm.objects.count():,}. Files: {len(backup.files):,}.")
        if backup.lost:
            listed = ", ".join(sorted(backup.lost)[:LOST_LISTED])
            raise CommandError(f"It holds all that there is, but storage has lost {len(backup.lost)} files: {listed}")

"""Backing up a site while it runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import IO, Any

from django.core.files.storage import storages
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import FileField
from django.utils import timezone

from webapp.operations.backups import archive, tables

FILES_PER_NOTE = 1000


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every query inside sees the same moment, and no writer waits for it."""
    sqlite: Any = connection
    connection.ensure_connection()
    if connection.vendor == "postgresql":
        with transaction.atomic(durable=True), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    usual, sqlite.transaction_mode = sqlite.transaction_mode, "DEFERRED"  # the usual mode takes the write lock
    try:
        with transaction.atomic(durable=True), connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM django_migrations")  # the first read fixes the moment
            yield
    finally:
        sqlite.transaction_mode = usual


def _named_in_records() -> Iterator[str]:
    for model in tables.own_models():
        for field in model._meta.concrete_fields:
            if isinstance(field, FileField):
                yield from filter(None, model._base_manager.order_by().values_list(field.name, flat=True).iterator())


def _newest_migrations() -> list[tuple[str, str]]:
    return [key for key in MigrationLoader(connection).graph.leaf_nodes() if key[0] in tables.own_apps()]


class Backup:
    def __init__(self, stream: IO[bytes], note: Callable[[str], None]) -> None:
        about = {"bluecast": version("bluecast"), "made_at": timezone.now().isoformat(timespec="seconds")}
        self._writer = archive.Writer(stream, about | {"migrations": _newest_migrations()})
        self._storage: Any = storages["default"]
        self._note = note
        self.files: set[str] = set()
        self.lost: set[str] = set()  # a record names them, and storage does not have them

    def write(self) -> None:
        """The media goes first, since it may take hours. Then a snapshot, the files that came meanwhile, the tables.

        A file is stored before its record and deleted after it. So one that the snapshot names and storage lacks was
        deleted just now, and is not in the next snapshot; if it is, it was lost before.
        """
        self._copy_new_files()
        while True:
            with _snapshot():
                self._copy_new_files()
                suspected, self.lost = self.lost, {name for name in _named_in_records() if not self._copy(name)}
                if self.lost <= suspected:
                    for model in tables.own_models():
                        for number, part in enumerate(tables.dump(model)):
                            self._writer.add(f"{archive.TABLES}{model._meta.label_lower}/{number}.jsonl.gz", part)
                    return self._writer.finish()

    def _copy_new_files(self) -> None:
        for name in self._storage.names(archive.FARMS_FOLDER):
            self._copy(name)

    def _copy(self, name: str) -> bool:
        if name in self.files:
            return True
        try:
            file = self._storage.open(name)
            file.seek(0)  # a bucket's file is fetched here, before any of it is in the archive
        except Exception:
            if self._storage.exists(name):
                raise
            return False
        with file:
            self._writer.add(archive.MEDIA + name, file)
        self.files.add(name)
        if len(self.files) % FILES_PER_NOTE == 0:
            self._note(f"Files copied: {len(self.files):,}")
        return True

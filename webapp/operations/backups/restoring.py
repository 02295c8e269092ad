"""Restoring a backup of this release or any earlier one. The tables change in one transaction, or not at all."""

from collections.abc import Iterable
from itertools import chain
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import storages
from django.core.management import CommandError
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from webapp.commands import migrate
from webapp.operations.backups import archive, tables
from webapp.surveys.files import discard

Members = Iterable[tuple[str, IO[bytes]]]


class Restore:
    def __init__(self, stream: IO[bytes], *, replace: bool) -> None:
        self.manifest, self._members = archive.read(stream)
        self._migrations = [tuple(key) for key in self.manifest["migrations"]]
        self._replace = replace
        self._storage: Any = storages["default"]
        self._added: list[str] = []
        self.files: set[str] = set()

    def run(self) -> None:
        if not set(self._migrations) <= set(MigrationLoader(None).graph.nodes):
            raise CommandError("This backup is from a later release of Bluecast. Upgrade first.")
        self._check_consent()
        try:
            first_table = self._put_files()
            # SQLite changes tables only with its foreign keys off, and switches them only outside a transaction.
            with connection.constraint_checks_disabled(), transaction.atomic():
                self._put_tables(chain(first_table, self._members))
                self._added.clear()  # a commit that fails to answer may yet have happened
        except BaseException:
            discard(self._added)
            raise
        migrate()
        if self._replace:
            discard([name for name in self._storage.names(archive.FARMS_FOLDER) if name not in self.files])

    def _check_consent(self) -> None:
        if not self._replace and tables.site_has_data():
            raise CommandError(
                "This site has data of its own. Back it up; then --replace puts the backup in its place."
            )

    def _put_files(self) -> Members:
        """Returns the member that follows them, if there is one."""
        for member, file in self._members:
            if not member.startswith(archive.MEDIA):
                return [(member, file)]
            self._put_file(member.removeprefix(archive.MEDIA), file)
        return []

    def _put_file(self, name: str, file: IO[bytes]) -> None:
        self.files.add(name)
        if self._storage.exists(name):
            with self._storage.open(name) as there:
                if archive.checksum(name, there) == archive.checksum(name, file):
                    return
            if not self._replace:
                raise CommandError(f"Storage already has another file named {name}. --replace overwrites it.")
            self._storage.delete(name)
        else:
            self._added.append(name)
        self._storage.save(name, File(file, name))

    def _put_tables(self, members: Members) -> None:
        """Builds the tables as they were in the backup's release. Ordinary migrations then bring them up to date."""
        labels, quote = tables.own_apps(), connection.ops.quote_name
        existing = [name for name in connection.introspection.table_names() if name.partition("_")[0] in labels]
        with connection.schema_editor() as editor:
            if connection.vendor == "postgresql":  # SQLite's transaction has shut out other writers already
                editor.execute(f"LOCK TABLE {', '.join(map(quote, existing))}")
            self._check_consent()  # again, since the files may have taken hours
            for name in existing:
                editor.execute(editor.sql_delete_table % {"table": quote(name)})
        MigrationRecorder(connection).migration_qs.filter(app__in=labels).delete()
        then = MigrationExecutor(connection).migrate(self._migrations).apps
        for member, part in members:
            tables.load(then.get_model(member.split("/")[1]), part)
        connection.check_constraints()
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), tables.own_models(then)):
                cursor.execute(statement)
            if connection.vendor == "postgresql":
                cursor.execute("ANALYZE")

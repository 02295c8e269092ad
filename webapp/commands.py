"""What all of Bluecast's commands share: they migrate first, and end with a plain cause when they fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from filelock import FileLock

from webapp.farms.validation import in_words
from webapp.outages import is_outage

MIGRATION_LOCK = 0xB1CA57  # PostgreSQL advisory locks are named by number


@contextmanager
def _only_one_process() -> Iterator[None]:
    if connection.vendor != "postgresql":
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])


def _refuse_later_release(loader: MigrationLoader) -> None:
    """This release would write to tables whose shape it does not know."""
    replaced = {key for squashed in loader.replacements.values() for key in squashed.replaces}
    unknown = set(loader.applied_migrations) - set(loader.graph.nodes) - replaced
    if any(app in loader.migrated_apps for app, _name in unknown):
        raise CommandError(
            "A later release of Bluecast has upgraded this database. Run that release, "
            "or restore a backup from before the upgrade into an empty database."
        )


def migrate() -> None:
    with _only_one_process():
        executor = MigrationExecutor(connection)
        _refuse_later_release(executor.loader)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


class SiteCommand(BaseCommand):
    requires_system_checks: Any = []
    suppressed_base_arguments = {"--settings", "--pythonpath", "--no-color", "--force-color", "--version"}

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            migrate()
            return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError(in_words(error)) from error
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {error}") from error
        except Exception as error:
            if is_outage(error):
                raise CommandError(f"The storage or database is not available: {error}") from error
            raise

    def note(self, text: str) -> None:
        """Progress and advice, kept off standard output and out of error red."""
        self.stderr.write(text, style_func=str)

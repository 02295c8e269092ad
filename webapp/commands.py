"""What all of Bluecast's commands share: they migrate first, and end with a plain cause when they fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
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


def migrate() -> None:
    with _only_one_process():
        executor = MigrationExecutor(connection)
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

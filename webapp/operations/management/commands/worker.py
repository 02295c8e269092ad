from argparse import ArgumentParser
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from webapp import datadir
from webapp.commands import SiteCommand
from webapp.operations.checks import refuse_unsafe_start
from webapp.operations.supervisor import Supervisor, stop_signal
from webapp.surveys.models import Analysis
from webapp.tasks import CHORES_QUEUE

QUEUES = [*Analysis.Lane.values, CHORES_QUEUE]


class Command(SiteCommand):
    help = "Runs workers without the site, and restarts any that die or hang."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "queues", nargs="*", metavar="QUEUE", help=f"a worker for each; default: {' '.join(QUEUES)}"
        )
        parser.add_argument("--threads", type=int, metavar="N", help="cores for each; default: a share of them all")
        parser.add_argument("--pulse", type=Path, metavar="FILE", help="touched every second while all are alive")

    def handle(self, *, queues: list[str], threads: int | None, pulse: Path | None, **_options: Any) -> None:
        if unknown := set(queues) - set(QUEUES):
            raise CommandError(f"There is no queue {', '.join(sorted(unknown))}. The queues are {', '.join(QUEUES)}.")
        if threads is not None and threads < 1:
            raise CommandError("A worker needs at least one thread.")
        refuse_unsafe_start(apart_from_site=True)
        datadir.clear_leftovers(settings.FILE_UPLOAD_TEMP_DIR)
        connection.close()  # this process has no more use for it, and a server has only so many
        with stop_signal() as stop, closing(Supervisor()) as supervisor:
            for queue, count in Counter(queues or QUEUES).items():
                supervisor.start(queue, count, threads)
            supervisor.run(stop, pulse)

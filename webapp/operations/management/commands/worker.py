from argparse import ArgumentParser
from collections import Counter
from contextlib import closing
from typing import Any

from django.core.management import CommandError

from webapp.commands import SiteCommand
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

    def handle(self, *, queues: list[str], **_options: Any) -> None:
        if unknown := set(queues) - set(QUEUES):
            raise CommandError(f"There is no queue {', '.join(sorted(unknown))}. The queues are {', '.join(QUEUES)}.")
        with stop_signal() as stop, closing(Supervisor()) as supervisor:
            for queue, count in Counter(queues or QUEUES).items():
                supervisor.start(queue, count)
            supervisor.run(stop)

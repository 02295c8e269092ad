from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from webapp.commands import SiteCommand
from webapp.operations.supervisor import stop_signal
from webapp.operations.sweeper import Sweeper


class Command(SiteCommand):
    help = "Runs the sweeper without the site: it wakes workers for waiting jobs and periodic work."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--pulse", type=Path, metavar="FILE", help="touched after every sweep")

    def handle(self, *, pulse: Path | None, **_options: Any) -> None:
        with stop_signal() as stop:
            Sweeper(pulse).run(stop)

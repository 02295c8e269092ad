from typing import Any

from webapp.commands import SiteCommand
from webapp.operations.supervisor import stop_signal
from webapp.operations.sweeper import Sweeper


class Command(SiteCommand):
    help = "Runs the sweeper without the site: it wakes workers for waiting jobs and periodic work."

    def handle(self, **_options: Any) -> None:
        with stop_signal() as stop:
            Sweeper().run(stop)

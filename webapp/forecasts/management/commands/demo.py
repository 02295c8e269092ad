from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from webapp.commands import SiteCommand
from webapp.farms.models import Farm
from webapp.forecasts.demo import NAME, create_demo_farm
from webapp.forecasts.refresh import refresh_farm


class Command(SiteCommand):
    help = "Makes a simulated farm in mid-season, owned by the site's administrators, and prints its name."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--replace", action="store_true", help="delete an earlier demo farm and start from today")

    def handle(self, *args: Any, **options: Any) -> None:
        with transaction.atomic():
            farm = Farm.objects.filter(name=NAME, simulated=True, site_owned=True).first()
            if farm and not options["replace"]:
                self.note("The demo farm is there already. --replace makes it anew.")
            else:
                if farm:
                    farm.delete()
                self.note("Simulating a season…")
                farm = create_demo_farm()
        self.note("Forecasting…")
        refresh_farm(farm)
        self.note("Its figures are simulated, and come from no real crop. `bluecast serve` shows it.")
        self.stdout.write(farm.name)

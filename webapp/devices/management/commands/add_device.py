from argparse import ArgumentParser
from typing import Any

from webapp.commands import SiteCommand
from webapp.devices.tokens import add_device
from webapp.farms.places import find_farm


class Command(SiteCommand):
    help = "Adds a device to a farm and prints its token, which is not shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--farm", required=True, metavar="NAME")
        parser.add_argument("--read-only", action="store_true", help="for a script that reads ripeness and forecasts")

    def handle(self, *args: Any, **options: Any) -> None:
        _device, token = add_device(
            farm=find_farm(options["farm"]), name=options["name"], read_only=options["read_only"]
        )
        self.stdout.write(token)

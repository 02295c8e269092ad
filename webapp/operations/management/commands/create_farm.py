from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.db import transaction

from webapp.commands import SiteCommand
from webapp.farms import layout
from webapp.farms.models import Farm
from webapp.farms.names import name_key
from webapp.farms.zones import zone_names


class Command(SiteCommand):
    help = "Creates a farm that the site's administrators own, including any who sign up later."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--timezone", required=True, metavar="ZONE", help="such as America/Santiago")

    @transaction.atomic
    def handle(self, *, name: str, timezone: str, **_options: Any) -> str:
        zone = {known.lower(): known for known in zone_names()}.get(timezone.strip().lower(), timezone)
        farm = Farm.objects.filter(key=name_key(name)).first()
        if farm is None:
            farm = layout.create_farm(name=name, timezone=zone, owner=None)
            return f"Created the farm {farm.name} ({farm.timezone})."
        if farm.site_owned and farm.timezone == zone:
            return f"The farm {farm.name} ({farm.timezone}) exists already."
        raise CommandError(f"There is already another farm named {farm.name}, in {farm.timezone}.")

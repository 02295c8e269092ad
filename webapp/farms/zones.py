"""Time zones, and the hemisphere that each lies in."""

from functools import cache
from importlib.resources import files

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _


@cache
def zone_names() -> list[str]:
    return sorted(files("tzdata").joinpath("zones").read_text().split())


def validate_zone(name: str) -> None:
    if name not in zone_names():
        raise ValidationError(_("“%(zone)s” is not a time zone. Use a name such as America/Santiago.") % {"zone": name})


@cache
def is_southern(name: str) -> bool:
    """By the latitude of the zone's city in the tz database's zone.tab."""
    lines = files("tzdata").joinpath("zoneinfo/zone.tab").read_text(encoding="utf-8").splitlines()
    cities = (line.split("\t") for line in lines if not line.startswith("#"))
    south = {city[2] for city in cities if city[1].startswith("-")}
    # Older spellings, which some browsers still report, are links to a listed zone.
    source = files("tzdata").joinpath("zoneinfo/tzdata.zi").read_text(encoding="utf-8").splitlines()
    links = {alias: zone for _l, zone, alias in (line.split() for line in source if line.startswith("L "))}
    return name in south or links.get(name) in south

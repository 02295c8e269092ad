from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from webapp.commands import SiteCommand
from webapp.farms.places import find_farm
from webapp.surveys.training_set import LAYOUTS, TRAIN, VAL, splits


class Command(SiteCommand):
    help = "Writes a farm's reviewed photos to a folder, as a set to train a model on."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("layout", choices=list(LAYOUTS))
        parser.add_argument("folder", type=Path, help="new or empty")
        parser.add_argument("--farm", required=True, metavar="NAME")

    def handle(self, *, layout: str, folder: Path, farm: str, **_options: Any) -> None:
        found = find_farm(farm)
        sides = Counter(splits(found).values())
        if not sides:
            raise CommandError(f"{found} has no reviewed photos. Review some on the site first.")
        try:
            # An older set's leftovers could put one photo on both sides.
            if folder.exists() and any(folder.iterdir()):
                raise CommandError(f"{folder} is not empty. Choose a new folder.")
            for name, content in LAYOUTS[layout](found):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
        except OSError as error:
            raise CommandError(f"The set is not complete: {error}") from error
        self.note(f"{sides[TRAIN]} photos to learn from, {sides[VAL]} held out.")
        self.stdout.write(str(folder))

"""The `bluecast` command, which is also manage.py."""

import os
import sys
from importlib.util import find_spec


def main() -> None:
    if find_spec("django") is None:
        sys.exit("This install has only the device tools. For the site, install Bluecast with its [server] extra.")
    from django.core.management import execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
    execute_from_command_line(["bluecast", *sys.argv[1:]])

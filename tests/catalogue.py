"""`python -m tests.catalogue` brings the Spanish catalogue up to date with the source, and compiles it."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PO = ROOT / "webapp/locale/es/LC_MESSAGES/django.po"
MO = PO.with_suffix(".mo")


def refreshed(folder):
    """A copy of the catalogue, merged with the marked strings of a copy of the source."""
    for part in ("templates", "webapp", "workers"):
        shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("__pycache__", "locale", "static"))
    shutil.copytree(ROOT / "webapp/locale", folder / "locale")
    command = [sys.executable, "-m", "django", "makemessages", "--locale=es", "--no-location", "--no-wrap"]
    # With the site's settings, makemessages would write to the real catalogue.
    environment = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    subprocess.run([*command, "--verbosity=0"], cwd=folder, env=environment, check=True)
    return folder / PO.relative_to(ROOT / "webapp")


def entries(po, which):
    return subprocess.check_output(["msgattrib", which, "--no-wrap", po], encoding="utf-8")


def compile_to(mo):
    subprocess.run(["msgfmt", "--check-format", "--output-file", mo, PO], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        PO.write_text(entries(refreshed(Path(scratch)), "--no-obsolete"), encoding="utf-8")
    compile_to(MO)
    print(entries(PO, "--untranslated"), entries(PO, "--only-fuzzy"), sep="", end="")

"""Bluecast as installed outside the checkout, beside only the packages that it declares."""

import json
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib.metadata import PathDistribution, distribution
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.conftest import ROOT
from tests.needs import missing
from tests.operations.test_serve import ROW, plant
from tests.photos import jpeg
from tests.site import Site

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def build(source, folder):
    subprocess.run([*PIP, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, source], check=True)
    return next(folder.glob("bluecast-*.whl"))


def needed_by(package, extras, found):
    for need in map(Requirement, package.requires or []):
        wanted = not need.marker or any(need.marker.evaluate({"extra": extra}) for extra in ["", *extras])
        key = canonicalize_name(need.name), frozenset(need.extras)
        if wanted and key not in found:
            found[key] = distribution(need.name)
            needed_by(found[key], need.extras, found)
    return found


def install(wheel, folder, extras):
    """Links the declared dependencies from this environment, which spares a download and hides all the others."""
    venv.create(folder, symlinks=True)
    subprocess.run([*PIP, "--python", folder / "bin/python", "install", "--no-deps", "--no-compile", wheel], check=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    needed = needed_by(PathDistribution(next(packages.glob("bluecast-*.dist-info"))), extras, {})
    for package in needed.values():
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(package.locate_file(top))
    return {name: package for (name, _extras), package in needed.items()}


@pytest.fixture
def elsewhere(tmp_path):
    site = Site(tmp_path / "elsewhere", tmp_path / "venv/bin")
    (site.folder / "a.jpg").write_bytes(jpeg().read())
    yield site
    site.stop()


def test_the_server_runs_its_main_job_from_a_wheel(tmp_path, elsewhere):
    packages = install(build(ROOT, tmp_path), tmp_path / "venv", ["server"])
    pinned = {line.partition("==")[0] for line in (ROOT / "requirements.txt").read_text().splitlines()}
    assert "torch" not in packages
    assert set(packages) <= pinned
    plant(elsewhere.start())
    assert "immature" in elsewhere.run("import_photos", "a.jpg", *ROW, "--wait").stdout
    with httpx.Client(base_url=elsewhere.url, trust_env=False) as browser:
        page = browser.get(elsewhere.setup_link)
        assert "/static/css/base.css" in page.text
        assert browser.get("/static/css/base.css").status_code == 200
        in_spanish = browser.get(elsewhere.setup_link, headers={"Accept-Language": "es"})
        assert "bienvenida" in in_spanish.text
    assert elsewhere.stop() == 0


def test_the_base_install_from_a_git_url_counts_without_django_or_pytorch(tmp_path, elsewhere):
    if not (ROOT / ".git").exists():
        missing("this is not a git checkout")
    wheel = build(f"git+{ROOT.as_uri()}", tmp_path)
    shipped = {"webapp/templates/base.html", "webapp/static/css/base.css", "webapp/locale/es/LC_MESSAGES/django.mo"}
    assert shipped <= set(zipfile.ZipFile(wheel).namelist())
    assert not {"django", "torch"} & set(install(wheel, tmp_path / "venv", []))
    assert json.loads(elsewhere.run("count", "a.jpg", "--json", program="bluecast-edge").stdout)["width"] == 480
    assert "[server]" in elsewhere.run("serve", check=False).stderr

"""Remakes the pictures in docs/images/ from the simulated demo farm, in Chromium.

python docs/screenshots.py [NAME ...]; a new picture is one more line in SHOTS.
"""

import argparse
import io
import os
import shutil
import sys
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

import django
from PIL import Image
from playwright.sync_api import sync_playwright
from waitress import create_server

IMAGES = Path(__file__).parent / "images"
EMAIL = "demo@example.org"
BLOCK = "Roadside"  # in the middle of its harvest
TIMEOUT_MS = 120_000


class Shot(NamedTuple):
    view: str  # a URL name that takes the farm's id
    query: str = ""  # {block} stands for BLOCK's id
    width: int = 1280
    height: int = 800
    part: str = ""  # a CSS selector, to leave out the rest of the page
    drawn: bool = False  # of a drawn sample, whose id the view also takes; the demo farm has no photos


SHOTS = {
    "today": Shot("dashboards:farm", height=850),
    "heat-map": Shot("dashboards:heat_map", "block={block}", width=1000, part=".chart"),
    "scout-walk": Shot("surveys:walk", f"block={BLOCK}", width=390, height=720),
    "agronomist-review": Shot("surveys:review", height=850, drawn=True),
    "map": Shot("dashboards:map", width=1000, part=".chart"),
}


def demo_farm() -> tuple[int, int, str]:
    """Its id, BLOCK's id, and a session of its owner."""
    from django.conf import settings
    from django.test import Client

    from webapp.accounts.models import User
    from webapp.commands import migrate
    from webapp.farms.access import farms_of
    from webapp.forecasts.demo import create_demo_farm
    from webapp.forecasts.refresh import refresh_farm

    migrate()
    owner = User.objects.filter(email=EMAIL).first() or User.objects.create_user(EMAIL, name="Demo")
    farm = farms_of(owner).order_by("pk").first() or create_demo_farm(owner)
    refresh_farm(farm)
    client = Client()
    client.force_login(owner, backend=settings.AUTHENTICATION_BACKENDS[-1])
    return farm.pk, farm.blocks.get(name=BLOCK).pk, client.cookies[settings.SESSION_COOKIE_NAME].value


def drawn_sample() -> list[int]:
    """The ids of the farm of drawn samples and of its newest photo, counted."""
    from webapp.accounts.models import User
    from webapp.surveys.models import Photo
    from webapp.surveys.samples import create_sample_farm
    from workers.analysis import work_through

    if not Photo.objects.exists():
        create_sample_farm(User.objects.get(email=EMAIL))
    work_through("photo")
    return list(Photo.objects.values_list("farm", "pk").latest("pk"))


def with_palette(picture: Image.Image) -> Image.Image:
    """A third of the bytes."""
    return picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3, dither=Image.Dither.NONE)


def take(names: list[str]) -> None:
    from django.conf import settings
    from django.urls import reverse

    from webapp.wsgi import application

    farm_id, block_id, session = demo_farm()
    sample = drawn_sample() if any(SHOTS[name].drawn for name in names) else []
    IMAGES.mkdir(exist_ok=True)
    server = create_server(application, host="127.0.0.1", port=0)
    threading.Thread(target=server.run, daemon=True).start()
    origin = f"http://127.0.0.1:{server.effective_port}"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-proxy-server"])
        page = browser.new_page(base_url=origin, locale="en-US", reduced_motion="reduce")
        page.set_default_timeout(TIMEOUT_MS)
        page.context.add_cookies([{"name": settings.SESSION_COOKIE_NAME, "value": session, "url": origin}])
        for name in names:
            shot = SHOTS[name]
            page.set_viewport_size({"width": shot.width, "height": shot.height})
            path = reverse(shot.view, args=sample if shot.drawn else [farm_id])
            page.goto(f"{path}?{shot.query.format(block=block_id)}", wait_until="networkidle")
            for chart in page.locator("[data-chart]").all():
                chart.locator(".main-svg").first.wait_for()
            picture = Image.open(io.BytesIO((page.locator(shot.part).first if shot.part else page).screenshot()))
            with_palette(picture).save(IMAGES / f"{name}.png", optimize=True)
            print(IMAGES / f"{name}.png")
        browser.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(SHOTS)}; all by default")
    parser.add_argument("--data", type=Path, help="a folder that keeps the demo farm between runs")
    options = parser.parse_args()
    if unknown := set(options.names).difference(SHOTS):
        sys.exit(f"There is no picture named {', '.join(unknown)}.")
    for real in ("DATABASE_URL", "REDIS_URL", "S3_BUCKET", "BLUECAST_URL"):
        os.environ.pop(real, None)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"BLUECAST_DATA_DIR": str(options.data or scratch), "DJANGO_SETTINGS_MODULE": "webapp.settings"}
        django.setup()
        take(options.names or list(SHOTS))

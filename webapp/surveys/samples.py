"""A small simulated farm of drawn bushes, for people who have no berry photos yet."""

import datetime as dt
import io

from django.utils.translation import gettext as _
from PIL import Image

from detection.painter import paint_bush
from webapp.accounts.models import User
from webapp.farms import layout
from webapp.farms.models import Farm
from webapp.surveys.photos import accept_photo

# Days ago, and the drawn shares of immature, semi-ripe and ripe berries: three weekly surveys of a turning block.
SURVEYS = {14: (0.85, 0.12, 0.03), 7: (0.62, 0.2, 0.18), 0: (0.35, 0.2, 0.45)}


def create_sample_farm(owner: User, timezone: str = "UTC") -> Farm:
    """The pictures go the way of any upload, through the worker and its model."""
    farm = layout.create_farm(name=_("Drawn samples"), timezone=timezone, owner=owner, simulated=True, photo_bushes=1)
    block = layout.create_block(farm=farm, name=_("Sample block"), plant_spacing_m=0.9, row_spacing_m=3)
    for number, row in enumerate(layout.add_rows(block=block, first=1, last=3, plants=120), start=1):
        for days_ago, shares in SURVEYS.items():
            pixels, _berries = paint_bush(100 * number + days_ago, width=960, height=720, berries=45, shares=shares)
            file = io.BytesIO()
            Image.fromarray(pixels).save(file, "JPEG", quality=90)
            day = farm.today() - dt.timedelta(days_ago)
            name = f"drawn-row-{number}-{day}.jpg"
            accept_photo(farm=farm, file=file, name=name, row=row, day=day, bushes=1, uploaded_by=owner)
    return farm

"""Makes the small backup of a made-up farm that every later release must open, and notes what it should show.

python -m tests.operations.keep_backup

Run it for each release. It writes tests/operations/kept/VERSION, and leaves those of earlier releases alone.
"""

import datetime as dt
import hashlib
import io
import json
import os
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

import django

KEPT = Path(__file__).parent / "kept"
SHEETS = {
    "rows": "block,row,plants,cultivar,length_m\nNorth,1,120,Duke,96\nNorth,2,118,Duke,96\nÑuble,A,80,Legacy,\n",
    "counts": "date,block,row,source,bushes,immature,semi_ripe,ripe\n"
    + "".join(f"2025-06-{10 + 7 * week},North,1,hand,2,{900 - 250 * week},60,{230 * week}\n" for week in range(3)),
    "picks": "date,block,row,kg,berry_g,time\n2025-07-02,North,1,12.5,1.8,07:15\n2025-07-02,Ñuble,,40,,\n",
    "weather": "date,tmin_c,tmax_c\n2025-06-30,-0.5,24\n2025-07-01,11,27.25\n",
}
TABLES = ["rows", "counts", "ripeness", "picks", "weather"]  # a forecast follows the day and the release


def make_up_farm(scratch):
    from detection.painter import paint_bush
    from tests.devices.items import item
    from tests.grower import EMAIL, PASSWORD
    from tests.media.clips import pan, write_clip
    from tests.photos import jpeg
    from tests.reports.sheets import load
    from webapp.accounts.models import User
    from webapp.devices import pictures, sync, tokens
    from webapp.farms import layout
    from webapp.forecasts.refresh import refresh_farm
    from webapp.surveys import photos, reviews
    from webapp.surveys.videos.transfers import Filing, accept_video
    from workers.analysis import work_through

    owner = User.objects.create_superuser(EMAIL, PASSWORD, name="Owner")
    farm = layout.create_farm(name="Made up", timezone="America/Los_Angeles", owner=owner, simulated=True)
    for kind, sheet in SHEETS.items():
        load(farm, kind, sheet)
    first, second = farm.blocks.get(name="North").rows.all()

    def upload(seed):
        file = jpeg(seed, taken="2025:07:01 09:30:00")
        return photos.accept_photo(farm=farm, file=file, name=f"{seed}.jpg", row=first, bushes=1).photo

    photo = upload(0)
    scene = paint_bush(2, width=480, height=192, berries=6)[0]
    with write_clip(scratch / "walk.mp4", pan(scene, 256, range(0, 160, 8)), crf=32).open("rb") as clip:
        accept_video(farm=farm, file=clip, name="walk.mp4", filing=Filing(second, dt.date(2025, 7, 1)))
    for lane in ("photo", "video"):
        work_through(lane)
    photo.refresh_from_db()
    reviews.save_review(photo=photo, berries=reviews.berries_of(photo)[1:], author=owner)
    device, _token = tokens.add_device(farm=farm, name="Cart")
    sync.receive(device, [item(row="2", latitude=45.5, longitude=-122.75)])
    pictures.attach_picture(pictures.observations_of(device).get(), jpeg(0))
    refresh_farm(farm)
    upload(1)  # still in the queue
    return farm


def keep(scratch, folder):
    from django.core.management import call_command

    from tests.reports.sheets import export, lines_of
    from webapp.commands import migrate

    migrate()
    farm = make_up_farm(scratch)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    call_command("backup", folder / "backup.tar", stderr=io.StringIO())
    (folder / "backup.tar").chmod(0o644)
    expected = {
        "tables": {kind: lines_of(export(farm, kind)) for kind in TABLES},
        "photos": {photo.pk: hashlib.sha256(photo.original.read()).hexdigest() for photo in farm.photos.all()},
    }
    (folder / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for real in ("DATABASE_URL", "REDIS_URL", "S3_BUCKET"):
            os.environ.pop(real, None)
        os.environ |= {"BLUECAST_DATA_DIR": scratch, "DJANGO_SETTINGS_MODULE": "webapp.settings"}
        django.setup()
        keep(Path(scratch), KEPT / version("bluecast"))

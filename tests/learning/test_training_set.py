import datetime as dt
import io
import json
import zipfile

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone
from PIL import ExifTags, Image, ImageDraw

from detection.training.dataset import read_split
from webapp.surveys import reviews, training_set
from webapp.surveys.models import Photo

BOX = [40, 300, 100, 360]  # in the upright picture of 240 by 400


@pytest.fixture
def sideways(add_photo, owner, monkeypatch):
    """One white berry, stored on its side as a phone does, and larger than a set's pictures may be."""
    monkeypatch.setattr(training_set, "MAX_SIDE_PX", 200)
    upright, tags, file = Image.new("RGB", (240, 400)), Image.Exif(), io.BytesIO()
    ImageDraw.Draw(upright).rectangle([*BOX[:2], BOX[2] - 1, BOX[3] - 1], "white")
    tags[ExifTags.Base.Orientation] = 6
    upright.rotate(90, expand=True).save(file, "JPEG", exif=tags)
    photo = add_photo(file=file, day=dt.date(2026, 7, 1))
    reviews.save_review(photo=photo, berries=[{"box": BOX, "stage": "semi_ripe"}], author=owner)
    left_out = add_photo(1)
    reviews.save_review(photo=left_out, berries=[], author=owner)
    reviews.set_excluded(photo=left_out, excluded=True, author=owner)
    add_photo(2)


def white_box(pixels):
    down, across = np.nonzero(np.asarray(pixels)[..., 0] > 128)
    return [across.min(), down.min(), across.max() + 1, down.max() + 1]


@pytest.mark.usefixtures("sideways")
def test_training_reads_the_yolo_set_and_its_boxes_lie_on_the_berries(tmp_path):
    call_command("export_training_set", "yolo", tmp_path / "set", farm="Hillside")
    (picture,) = read_split(tmp_path / "set", "train")
    assert picture.berries.counts() == {"immature": 0, "semi_ripe": 1, "ripe": 0}
    assert picture.berries.boxes[0] == pytest.approx(white_box(picture.photo().pixels()), abs=0.5)
    with pytest.raises(CommandError, match="not empty"):
        call_command("export_training_set", "yolo", tmp_path / "set", farm="Hillside")


@pytest.mark.usefixtures("sideways")
def test_the_coco_set_streams_upright_pictures_without_exif(client, owner, farm):
    client.force_login(owner)
    archive = zipfile.ZipFile(
        io.BytesIO(client.get(reverse("surveys:training_set", args=[farm.pk, "coco"])).getvalue())
    )
    coco = json.loads(archive.read("annotations/instances_train.json"))
    (image,), (mark,) = coco["images"], coco["annotations"]
    picture = Image.open(archive.open(f"train/{image['file_name']}"))
    assert (picture.size, dict(picture.getexif())) == ((image["width"], image["height"]), {})
    left, top, width, height = mark["bbox"]
    assert [left, top, left + width, top + height] == white_box(picture) == [side / 2 for side in BOX]
    assert {each["id"]: each["name"] for each in coco["categories"]}[mark["category_id"]] == "semi_ripe"


def test_the_split_keeps_a_row_day_together_and_holds_as_the_set_grows(farm, block, rows):
    def review(days):
        Photo.objects.bulk_create(
            Photo(farm=farm, block=block, row=row, day=day, sha256=f"{row.pk} {day} {n}", reviewed_at=timezone.now())
            for day in (dt.date(2026, 1, 1) + dt.timedelta(offset) for offset in days)
            for row in rows
            for n in range(2)
        )
        return training_set.splits(farm)

    assert set(review([0]).values()) == {"train", "val"}
    earlier, later = review(range(1, 40)), review(range(40, 100))
    assert earlier.items() <= later.items()
    assert len({(photo.row_id, photo.day, later[photo.pk]) for photo in farm.photos.all()}) == 300
    assert 0.1 < list(later.values()).count("val") / len(later) < 0.3

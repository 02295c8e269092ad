import io

import cv2
import numpy as np
import pytest

from detection.berries import Berries
from detection.media.annotate import to_jpeg
from detection.media.photos import open_photo
from detection.media.quality import assess
from detection.painter import paint_bush

BUSH, BERRIES = paint_bush(1, width=640, height=480, berries=20, berry_px=30)


def codes(rgb, berries=BERRIES):
    return [flag.code for flag in assess(open_photo(io.BytesIO(to_jpeg(rgb))), berries)]


def soft_except_for_one_corner():
    picture = cv2.GaussianBlur(BUSH, (0, 0), 10)
    picture[:160, :200] = BUSH[:160, :200]
    return picture


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        (BUSH, []),
        ((BUSH * 0.65).astype(np.uint8), []),
        (cv2.GaussianBlur(BUSH, (0, 0), 2), []),
        (soft_except_for_one_corner(), []),
        (BUSH // 6, ["dark"]),
        (cv2.GaussianBlur(BUSH, (0, 0), 9), ["blurred"]),
        (cv2.blur(BUSH, (45, 1)), ["blurred"]),
    ],
    ids=["plain", "overcast", "soft", "shallow focus", "night", "out of focus", "shaken"],
)
def test_only_poor_photos_are_flagged(picture, expected):
    assert codes(picture) == expected


def test_a_few_unsure_boxes_do_not_excuse_blur_as_a_close_up_does():
    soft, boxes = cv2.GaussianBlur(BUSH, (0, 0), 4), [[0, 0, 70, 70]] * 2
    assert codes(soft, Berries.of(boxes, [0, 0], [0.4, 0.4])) == ["blurred"]
    assert codes(soft, Berries.of(boxes, [0, 0], [0.7, 0.7])) == []


def test_small_berries_are_distant_in_a_large_photo_but_not_in_a_thumbnail():
    small = BERRIES.moved((0.35, 0.35))
    assert codes(cv2.resize(BUSH, None, fx=0.35, fy=0.35, interpolation=cv2.INTER_AREA), small) == []
    assert codes(np.tile(BUSH, (1, 6, 1)), small) == ["too_distant"]


def test_real_photos_are_not_flagged(shared):
    for path in sorted((shared / "data/field/images/val").glob("*.jpg"))[::10]:
        labels = np.loadtxt(shared / "data/field/labels/val" / f"{path.stem}.txt", ndmin=2)
        berries = Berries.of(np.hstack([0 * labels[:, :2], labels[:, 3:] * 640]), labels[:, 0])
        assert assess(open_photo(path), berries) == [], path.name

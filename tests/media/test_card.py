import os

from detection.edge.files import Arrivals
from detection.media.card import MAX_LIVE_PHOTO_BYTES, media_files

WANTED = ["IMG_1.HEIC", "a.jfif", "row3.jpg", "row3.mp4", "walk.jpg", "walk.mov", "sub/IMG_1.MOV"]
PASSED_OVER = ["IMG_1.MOV", "._a.jpg", ".Trashes/a.jpg", "$RECYCLE.BIN/a.jpg", "sub/@eaDir/a.jpg/THUMB.jpg", "a.txt"]


def fill(card):
    for name in WANTED + PASSED_OVER:
        (card / name).parent.mkdir(parents=True, exist_ok=True)
        (card / name).touch()
    os.truncate(card / "walk.mov", MAX_LIVE_PHOTO_BYTES + 1)
    return [card / name for name in WANTED]


def test_a_card_gives_each_photo_and_walk_and_nothing_else(tmp_path):
    wanted = fill(tmp_path)
    assert list(media_files([tmp_path])) == wanted
    assert list(media_files([tmp_path / "IMG_1.MOV"])) == [tmp_path / "IMG_1.MOV"]


def test_the_agent_watches_the_same_files(tmp_path):
    wanted, arrivals = fill(tmp_path), Arrivals(tmp_path, 0)
    arrivals.scan(0)
    assert arrivals.scan(10) == [[path] for path in wanted]

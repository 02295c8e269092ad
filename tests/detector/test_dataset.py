import numpy as np
import pytest
from PIL import Image

from detection.training.dataset import read_split
from detection.training.errors import DataError

NAMES = "names: [immature, semi_ripe, ripe]\n"


def make_set(root, labels, description="train: images/train\n" + NAMES, layout="{}/train"):
    for kind in ("images", "labels"):
        (root / layout.format(kind)).mkdir(parents=True)
    Image.new("RGB", (200, 100)).save(root / layout.format("images") / "a.JPG")
    if labels is not None:
        (root / layout.format("labels") / "a.txt").write_text(labels, encoding="utf-8")
    (root / "data.yaml").write_text(description)
    return root


@pytest.mark.parametrize(
    "labels",
    [
        "2 0.5 0.5 0.1 0.2\n",
        "\ufeff2\t0.5\t0.5\t0.1\t0.2\r\n\r\n",
        "2.0 0.5 0.5 0.1 0.2",
        "2 0.45 0.4 0.55 0.4 0.55 0.6 0.5 0.6\n",
    ],
)
def test_labels_become_pixels_however_they_were_saved(tmp_path, labels):
    (item,) = read_split(make_set(tmp_path, labels), "train")
    np.testing.assert_allclose(item.berries.boxes, [[90, 40, 110, 60]], atol=1e-3)
    assert item.berries.counts()["ripe"] == 1


def test_classes_go_by_name_and_not_by_number(tmp_path):
    description = "train: ../train/images\nnames: {0: Ripe, 1: Semi-Ripe, 2: Unripe}\n"
    (item,) = read_split(make_set(tmp_path, "0 0.5 0.5 0.1 0.2", description, "train/{}"), "train")
    assert item.berries.counts() == {"immature": 0, "semi_ripe": 0, "ripe": 1}


def test_a_picture_without_a_label_file_has_no_berries(tmp_path):
    make_set(tmp_path, "2 0.5 0.5 0.1 0.2")
    Image.new("RGB", (200, 100)).save(tmp_path / "images/train/b.jpg")
    assert [len(item.berries) for item in read_split(tmp_path, "train")] == [1, 0]


def test_a_set_whose_labels_are_elsewhere_is_not_read_as_berryless(tmp_path):
    with pytest.raises(DataError, match=r"No `train` picture has a label file, such as .*labels/train/a\.txt"):
        read_split(make_set(tmp_path, None), "train")


@pytest.mark.parametrize(
    "description",
    [
        "path: /content/no-such-folder\ntrain: images/train\n" + NAMES,
        "path: C:\\sets\\berries\ntrain: images\\train\n" + NAMES,
        "train: list.txt\n" + NAMES,
        "train: images/train\nnames: [unripe blueberries, semi-ripe berries, ripe blueberries]\n",
    ],
)
def test_a_set_from_another_machine_is_read(tmp_path, description):
    make_set(tmp_path, "2 0.5 0.5 0.1 0.2", description)
    (tmp_path / "list.txt").write_bytes(b".\\images\\train\\a.JPG\r\n")
    (item,) = read_split(tmp_path, "train")
    assert item.berries.counts() == {"immature": 0, "semi_ripe": 0, "ripe": 1}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("data.yaml", b"train: images/train\nnames: {a: ripe}", "needs a class number before 'ripe'"),
        ("list.txt", "images/train/Ñuble.jpg".encode("cp1252"), "list.txt is not UTF-8"),
        ("images/train/b.bmp", b"BM", "b.bmp: This is not a JPEG"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(tmp_path, name, content, cause):
    make_set(tmp_path, "", "train: [images/train, list.txt]\n" + NAMES)
    (tmp_path / "list.txt").touch()
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=cause):
        read_split(tmp_path, "train")


@pytest.mark.parametrize("line", ["3 0.5 0.5 0.1 0.1", "0 100 50 20 20", "0 0.5 0.5 0.1", "0 nan 0.5 0.1 0.1", "ripe"])
def test_a_bad_line_is_named(tmp_path, line):
    with pytest.raises(DataError, match=r"a\.txt, line 2"):
        read_split(make_set(tmp_path, f"0 0.5 0.5 0.1 0.1\n{line}"), "train")


def test_a_class_that_is_no_stage_is_named(tmp_path):
    with pytest.raises(DataError, match="'flower' is not a stage"):
        read_split(make_set(tmp_path, "", "train: images/train\nnames: [ripe, flower]\n"), "train")

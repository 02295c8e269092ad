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
    (item,) = read_split(make_set(tmp_path, None), "train")
    assert len(item.berries) == 0


@pytest.mark.parametrize("line", ["3 0.5 0.5 0.1 0.1", "0 100 50 20 20", "0 0.5 0.5 0.1", "0 nan 0.5 0.1 0.1", "ripe"])
def test_a_bad_line_is_named(tmp_path, line):
    with pytest.raises(DataError, match=r"a\.txt, line 2"):
        read_split(make_set(tmp_path, f"0 0.5 0.5 0.1 0.1\n{line}"), "train")


def test_a_class_that_is_no_stage_is_named(tmp_path):
    with pytest.raises(DataError, match="'flower' is not a stage"):
        read_split(make_set(tmp_path, "", "train: images/train\nnames: [ripe, flower]\n"), "train")

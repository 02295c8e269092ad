import numpy as np
import pytest
import torch
from PIL import Image

from detection.berries import Berries
from detection.training.batches import Batches
from detection.training.dataset import Labelled, read_split
from detection.training.errors import DataError
from detection.training.models import Design, Model
from detection.training.restage import restaged
from detection.training.trainer import Schedule, Trainer
from tests.detector import dots
from tests.papers import drawn


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    return read_split(drawn.write_set(tmp_path_factory.mktemp("set")), "train")


def train(folder, pictures, stop_at=None, **schedule):
    def report(progress, latest):
        if latest["step"] == stop_at:
            raise KeyboardInterrupt

    torch.manual_seed(0)
    trainer = Trainer(Model.untrained(Design()), folder, Schedule(batch=2, size=96, **schedule))
    trainer.run(pictures, [], [], report)
    return trainer


def test_an_interrupted_run_ends_with_the_weights_of_an_unbroken_one(pictures, tmp_path):
    train(tmp_path / "unbroken", pictures, steps=4)
    train(tmp_path / "other seed", pictures, steps=4, seed=1)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", pictures, stop_at=2, steps=4)
    train(tmp_path / "broken", pictures, steps=4)
    weights = {folder.name: (folder / "model.safetensors").read_bytes() for folder in tmp_path.iterdir()}
    assert weights["broken"] == weights["unbroken"] != weights["other seed"]


def test_the_time_budget_ends_a_run_and_leaves_a_model(pictures, tmp_path):
    assert train(tmp_path, pictures, steps=1000, minutes=1e-6).step == 1
    assert Model.load(tmp_path).design == Design()


def test_pictures_without_labels_are_refused(pictures, tmp_path):
    with pytest.raises(DataError, match="no labelled berries"):
        train(tmp_path, [Labelled(pictures[0].path, Berries.of())], steps=1)


def test_boxes_follow_their_berries_through_every_crop_flip_and_turn(tmp_path, monkeypatch):
    monkeypatch.setattr("detection.training.batches.CLUTTER_SHARE", 0)
    monkeypatch.setattr("detection.training.batches.PAINTED_SHARE", 0)
    corners = np.array([(30, 50), (200, 90), (310, 260), (95, 170)])
    Image.fromarray(dots.picture(420, 330, corners, 40)).save(tmp_path / "a.png")
    labelled = [Labelled(tmp_path / "a.png", Berries.of(np.hstack([corners, corners + 40]), [0] * 4))]
    batch = Batches(labelled, [], berry_px=26, clahe=None, size=128, seed=0).batch(0, 40)
    x, y = ((batch.boxes[:, :2] + batch.boxes[:, 2:]) / 2).long().T
    assert len(x) > 60
    assert batch.images[batch.owners, 1, y, x].min() > 0.35


@pytest.mark.parametrize(
    ("colour", "drawn_as", "becomes"),
    [
        ((215, 220, 205), 1, 0),  # pale
        ((190, 110, 150), 0, 1),  # clearly pink
        ((190, 110, 150), 2, 2),  # ripe labels are left alone
        ((200, 165, 175), 0, 0),  # faintly pink: either label stands
        ((200, 165, 175), 1, 1),
    ],
)
def test_colour_changes_only_a_label_that_it_plainly_contradicts(colour, drawn_as, becomes):
    berries = Berries.of([[0, 0, 20, 20]], [drawn_as])
    assert restaged(np.full((20, 20, 3), colour, np.uint8), berries).stages.tolist() == [becomes]

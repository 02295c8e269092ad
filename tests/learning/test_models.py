import hashlib
import io
import json
import pickle
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from detection.inference.manifest import STARTER
from detection.painter import paint_bush
from tests.grower import Grower
from tests.photos import jpeg
from tests.site import wait_until
from webapp.surveys import detectors
from webapp.surveys.models import Changeover

CARD = json.loads(STARTER.with_suffix(".json").read_text())
PICKLED = pickle.dumps({"weights": [1.0]})


def card_of(content, **changes):
    return json.dumps(CARD | {"sha256": hashlib.sha256(content).hexdigest()} | changes).encode()


@pytest.fixture
def upload(client, owner, farm):
    def send(content, manifest, name="model.onnx"):
        files = {"onnx": SimpleUploadedFile(name, content), "manifest": SimpleUploadedFile("model.json", manifest)}
        return client.post(reverse("surveys:upload_model", args=[farm.pk]), files, follow=True).text

    client.force_login(owner)
    return send


@pytest.mark.parametrize(
    ("name", "manifest", "cause"),
    [
        ("best.pt", card_of(PICKLED), "Only an ONNX file"),
        ("model.onnx", card_of(b"another"), "checksum"),
        ("model.onnx", PICKLED, "not a model manifest"),
        ("model.onnx", card_of(PICKLED, min_score=7), "min_score"),
        ("model.onnx", card_of(PICKLED, description="\0\ud800"), "not text"),
    ],
    ids=["checkpoint", "mismatch", "swapped", "threshold", "characters"],
)
def test_a_wrong_upload_is_refused_with_its_cause(upload, farm, media, name, manifest, cause):
    assert cause in upload(PICKLED, manifest, name)
    assert (farm.detector_models.count(), list(media.rglob("*.onnx"))) == (0, [])


def test_a_pickle_named_as_a_model_fails_its_trial_and_can_never_be_used(client, upload, farm):
    page = upload(PICKLED, card_of(PICKLED, name="<b>ours</b>"))
    assert ("Being checked" in page, "<b>ours" in page) == (True, False)
    assert "already here" in upload(PICKLED, card_of(PICKLED))
    use = reverse("surveys:use_model", args=[farm.pk, farm.detector_models.get().pk])
    client.post(use)
    assert (detectors.try_next(), detectors.try_next()) == (True, False)
    page = client.post(use, follow=True).text
    assert ("Refused" in page, Changeover.objects.count()) == (True, 0)


def test_the_starters_card_says_that_it_is_not_for_commercial_use(client, owner, farm):
    client.force_login(owner)
    page = client.get(reverse("surveys:models", args=[farm.pk])).text
    assert all(words in page for words in ("Not for commercial use", CARD["licence"], "Error of a photo"))


def test_reviewed_photos_teach_a_model_that_a_real_worker_then_uses(site):
    def add_photo(seed):
        content = jpeg(seed, taken=f"2026:07:0{seed + 1} 09:30:00").getvalue()
        photo_id = grower.upload(1, 1, 1, content).json()["id"]
        wait_until(lambda: site.sql("SELECT 1 FROM surveys_observation WHERE photo_id = ?", photo_id))
        return photo_id

    with Grower(site.url) as grower:
        grower.sign_up(site.setup_link)
        site.run("create_farm", "Hillside", "--timezone", "UTC")
        (site.folder / "rows.csv").write_text("block,row,plants\nNorth,1,120\n")
        site.run("import_csv", "rows", "rows.csv", "--farm", "Hillside")
        for seed in range(3):
            painted = paint_bush(seed, width=480, height=360, berries=12)[1].to_json()
            grower.submit(
                f"/farms/1/review/{add_photo(seed)}/", json={"seen": [], "berries": painted}
            ).raise_for_status()
        corrected = [line["ripe"] for line in grower.table(1, "counts")]

        zipfile.ZipFile(io.BytesIO(grower.download("/farms/1/models/yolo.zip"))).extractall(site.folder / "set")
        budget = ["--steps", 2, "--batch", 2, "--size", 128, "--json"]
        trained = site.run("train", "set", "--from", "starter", "--out", "hillside", *budget, program="bluecast-model")
        assert json.loads(trained.stdout).keys() == {"old", "new"}

        onnx, manifest = ((site.folder / "hillside" / name).read_bytes() for name in ("model.onnx", "model.json"))
        files = {"onnx": ("model.onnx", onnx), "manifest": ("model.json", manifest)}
        assert grower.submit("/farms/1/models/upload/", files=files).is_redirect
        verdict = wait_until(lambda: site.sql("SELECT trial FROM surveys_detectormodel WHERE trial != 'waiting'"))
        assert verdict == [("passed",)]
        grower.submit("/farms/1/models/1/use/")
        wait_until(lambda: site.sql("SELECT 1 FROM surveys_detectormodel WHERE active"))
        add_photo(3)
        counts = grower.table(1, "counts")

    weights = hashlib.sha256(onnx).hexdigest()
    assert weights != CARD["sha256"]
    assert [line["model"] for line in counts] == [f"hillside {weights[:8]}"] * 4
    assert [line["ripe"] for line in counts[:3]] == corrected

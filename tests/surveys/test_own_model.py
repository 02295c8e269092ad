import json

from django.core.files.base import ContentFile

from detection.inference.manifest import STARTER
from webapp.surveys import detectors
from webapp.surveys.models import DetectorModel


def test_a_worker_counts_with_the_farms_active_model(farm, add_photo, count_photos):
    manifest = json.loads(STARTER.with_suffix(".json").read_text()) | {"name": "ours"}
    onnx = ContentFile(STARTER.read_bytes(), name="ours.onnx")
    ours = DetectorModel.objects.create(farm=farm, name="ours", sha256=manifest["sha256"], onnx=onnx, manifest=manifest)
    detectors.activate(farm, ours)
    add_photo()
    count_photos()
    assert farm.observations.get().model == f"ours {ours.sha256[:8]}"

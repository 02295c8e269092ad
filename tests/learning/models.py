from dataclasses import asdict, replace

from detection.inference.manifest import STARTER, load_manifest
from webapp.surveys.models import DetectorModel


def own_model(farm, digit="b", **fields):
    """The record of a model that has passed its trial. It has no file, so only a scripted detector can stand for it."""
    manifest = replace(load_manifest(STARTER), name="ours", sha256=digit * 64)
    known = {"name": manifest.name, "sha256": manifest.sha256, "manifest": asdict(manifest), "trial": "passed"}
    return DetectorModel.objects.create(farm=farm, **known | fields)

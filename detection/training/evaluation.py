"""Scoring an exported model on labelled photos, through the same path that counts a grower's."""

from pathlib import Path

from detection.inference.detector import Detector
from detection.inference.manifest import load_manifest
from detection.media.photos import PhotoError
from detection.training import metrics
from detection.training.dataset import Labelled
from detection.training.errors import DataError

LOWEST_SCORE = 0.01  # average precision needs the faint berries too


def detect_all(model: Path, labelled: list[Labelled]) -> list[metrics.Pair]:
    results = Detector(model).detect_each((item.photo() for item in labelled), LOWEST_SCORE)
    pairs = []
    for item, found in zip(labelled, results, strict=True):
        if isinstance(found, PhotoError):
            raise DataError(f"{item.path}: {found}")
        pairs.append((found, item.berries))
    return pairs


def evaluate(model: Path, labelled: list[Labelled]) -> dict[str, float]:
    return metrics.figures(detect_all(model, labelled), load_manifest(model).min_score)

"""Scoring an exported model on labelled photos, through the same path that counts a grower's."""

import time
from pathlib import Path
from statistics import median

from detection.inference.detector import Detector
from detection.inference.manifest import load_manifest
from detection.inference.session import Session
from detection.media.photos import PhotoError
from detection.painter import paint_bush
from detection.training import metrics
from detection.training.dataset import Labelled
from detection.training.errors import DataError

LOWEST_SCORE = 0.01  # average precision needs the faint berries too
TIMED_PX, TIMED_PASSES = 640, 9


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


def latency(model: Path) -> tuple[float, str]:
    """The median milliseconds of a 640 px pass on one thread, and where. Of a bush, as a DETR's work depends on it."""
    manifest = load_manifest(model)
    session, side = Session(model, manifest), min(TIMED_PX, manifest.tile_px)
    bush, _ = paint_bush(0, width=side, height=side, berry_px=manifest.berry_px)
    seconds = []
    for _ in range(TIMED_PASSES):
        started = time.perf_counter()
        session.run(bush)
        seconds.append(time.perf_counter() - started)
    return round(1000 * median(seconds), 1), session.provider

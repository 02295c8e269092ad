"""One HTML file that holds its own scripts and pictures, so that it opens anywhere and can be sent as it is."""

import json
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from detection.inference.manifest import load_manifest
from detection.media.annotate import STAGE_NAMES
from detection.training import metrics
from detection.training.dataset import Labelled
from detection.training.evaluation import latency
from detection.training.models import Model
from detection.training.report import charts, pictures, tables

WORST_PHOTOS, HEAT_MAPS = 4, 3


def write_report(file: Path, model: Path, labelled: list[Labelled], pairs: list[metrics.Pair], split: str) -> None:
    """`pairs` holds everything that `model` found in `labelled`, down to a low score."""
    manifest = load_manifest(model)
    counted = tables.counted(pairs, manifest.min_score)
    accuracy = {name: tables.accuracy(pairs, stages, manifest.min_score) for name, stages in tables.GROUPS.items()}
    stages = [accuracy[name][-2:] for name in STAGE_NAMES if accuracy[name].labelled]
    history = _history(model)
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("page.html").render(
        manifest=manifest,
        split=split,
        photos=len(labelled),
        latency=latency(model),
        counts=metrics.count_errors(pairs, manifest.min_score),
        accuracy=accuracy,
        means=np.mean(np.array(stages), 0).tolist() if stages else [None, None],
        stage_names=STAGE_NAMES,
        confusion=tables.confusion(counted).tolist(),
        precision_recall=charts.precision_recall(pairs),
        counted_against_true=charts.counted_against_true(counted, [item.path.name for item in labelled]),
        training=charts.training_curves(history) if history else {},
        heat_maps=_heat_maps(model, labelled, manifest.min_score),
        worst=_worst(labelled, counted),
        plotly=get_plotlyjs(),
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(page, encoding="utf-8")


def _history(model: Path) -> list[dict[str, float]]:
    """Only a run's own model has one; other models may have been exported into the same folder."""
    file = model.with_name("history.jsonl")
    if model.stem != "model" or not file.exists():
        return []
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def _heat_maps(model: Path, labelled: list[Labelled], min_score: float) -> list[tuple[str, list[str]]]:
    """Gradients need the weights, which an ONNX file may come without."""
    if not model.with_suffix(".safetensors").exists():
        return []
    weights, maps = Model.load(model), []
    for item in sorted(labelled, key=lambda item: -len(item.berries))[:HEAT_MAPS]:
        if len(item.berries):
            part = pictures.busiest_part(item, weights.design.berry_px)
            warm = pictures.with_heat(part, pictures.heat(weights, part, min_score))
            maps.append((item.path.name, [pictures.data_url(part), pictures.data_url(warm)]))
    return maps


def _worst(labelled: list[Labelled], counted: list[metrics.Pair]) -> list[dict[str, object]]:
    """The photos with the most missed and false berries."""
    confusions = [tables.confusion([pair]) for pair in counted]
    errors = [(int(table[:, tables.NOTHING].sum()), int(table[tables.NOTHING].sum())) for table in confusions]
    return [
        {
            "name": labelled[at].path.name,
            "labelled": len(labelled[at].berries),
            "missed": errors[at][0],
            "false": errors[at][1],
            "pictures": [pictures.data_url(rgb) for rgb in pictures.labelled_and_counted(labelled[at], counted[at][0])],
        }
        for at in sorted(range(len(errors)), key=lambda at: -sum(errors[at]))[:WORST_PHOTOS]
        if any(errors[at])
    ]

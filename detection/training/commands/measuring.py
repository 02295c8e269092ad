"""info, evaluate and ablate."""

import json
from pathlib import Path
from typing import Annotated

import typer

from detection.inference.manifest import load_manifest
from detection.training import terminal
from detection.training.errors import DataError
from detection.training.terminal import onnx_path, plain_errors, show

REPORTS = Path("runs/reports")


def info(
    model: Annotated[str, typer.Argument(help="bmdnet-yolo, br-detr, 'starter', a run's folder or a model file.")],
    option: terminal.Options = None,
    as_json: terminal.AsJson = False,
) -> None:
    """Parameters, and GFLOPs at 640 px."""
    with plain_errors():
        if onnx_path(model).exists() and not option:
            manifest = load_manifest(onnx_path(model))
            show({model: {"parameters": manifest.parameters, "gflops": manifest.gflops}}, as_json)
        else:
            show({model: terminal.named_or_saved(model, option).size()}, as_json)


def evaluate(
    model: terminal.ModelName,
    data: terminal.Data,
    split: Annotated[str, typer.Option(help="Choose settings on val; only report on test.")] = "val",
    out: Annotated[Path | None, typer.Option(help=f"The report; {REPORTS}/MODEL-SPLIT.html by default.")] = None,
    report: Annotated[bool, typer.Option(help="Write the report as well as printing the figures.")] = True,
    as_json: terminal.AsJson = False,
) -> None:
    """Score an exported model on labelled pictures, and write a report to look at."""
    with plain_errors():
        from detection.training import evaluation, metrics
        from detection.training.dataset import read_split

        labelled, path = read_split(data, split), onnx_path(model)
        if not labelled:
            raise DataError(f"{data} has no `{split}` pictures.")
        pairs = evaluation.detect_all(path, labelled)
        if report:
            from detection.training.report.page import write_report

            out = out.with_suffix(".html") if out else REPORTS / f"{Path(model).resolve().stem}-{split}.html"
            write_report(out, path, labelled, pairs, split)
            typer.echo(f"Wrote {out}.", err=True)
        show({model: metrics.figures(pairs, load_manifest(path).min_score)}, as_json)


def ablate(
    table: Annotated[str, typer.Argument(help="bmdnet-yolo, attention, transfer, br-detr or pruning.")],
    data: terminal.Data,
    out: terminal.RunFolder = Path("runs/ablation"),
    steps: Annotated[int, typer.Option(min=1, help="Of every run. Fine-tuning after pruning gets a quarter.")] = 2000,
    seeds: Annotated[int, typer.Option(min=1, max=20, help="Runs of each row.")] = 2,
    row: Annotated[list[str] | None, typer.Option(help="Run only this row and the baseline.")] = None,
    paper_size: Annotated[bool, typer.Option("--paper-size", help="Train the large BR-DETR; needs a GPU.")] = False,
    coffee: Annotated[Path | None, typer.Option(help="The coffee set, for the transfer table.")] = None,
    batch: terminal.BatchSize = 16,
    size: terminal.Side = 256,
    train: Annotated[bool, typer.Option(help="Train what is missing, or only show what is done.")] = True,
    licence: terminal.Licence = None,
    non_commercial: terminal.NonCommercial = False,
    as_json: terminal.AsJson = False,
) -> None:
    """Run one of the papers' tables at an equal budget. Stop at any time: finished runs are kept and shared."""
    with plain_errors():
        from detection.training import ablation
        from detection.training.trainer import Schedule

        rows = ablation.table(table.lower(), "paper" if paper_size else "small")
        study = ablation.Study(
            out, data, Schedule(steps=steps, batch=batch, size=size), coffee, licence, non_commercial
        )
        study.claim()
        if train:
            study.run(ablation.chosen(rows, row), seeds)
        lines = study.results(rows, seeds)
        typer.echo(json.dumps(lines) if as_json else ablation.markdown(lines))

"""bluecast-model. PyTorch loads only inside a command, so that --help is quick and works without it."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from detection.inference.manifest import ModelError, load_manifest
from detection.training.errors import DataError
from detection.training.terminal import AsJson, Data, ModelName, onnx_path, plain_errors, show

app = typer.Typer(help="Train, measure and export berry detectors.", no_args_is_help=True, add_completion=False)

DEFAULT_MINUTES = 60
FINE_TUNING_RATE = 0.0007


def _options(pairs: list[str]) -> dict[str, Any]:
    """NAME=VALUE, where a value that reads as JSON (false, 3) is taken as that."""
    options = {}
    for name, _, value in (pair.partition("=") for pair in pairs):
        try:
            options[name] = json.loads(value.lower())
        except ValueError:
            options[name] = value.lower()
    return options


@app.command()
def train(
    data: Data,
    out: Annotated[Path, typer.Option(help="The run's folder. The same command again resumes it.")] = Path(
        "runs/model"
    ),
    start: Annotated[str | None, typer.Option("--from", help="Go on from 'starter', a run or a weights file.")] = None,
    network: Annotated[str | None, typer.Option(help="bmdnet-yolo (the default) or br-detr.")] = None,
    option: Annotated[list[str] | None, typer.Option(help="A network option, such as attention=se.")] = None,
    minutes: Annotated[float | None, typer.Option(min=0.001, help="Time budget; 60 without --steps.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Length in batches, which makes a run repeatable.")] = None,
    batch: Annotated[int, typer.Option(min=2)] = 16,
    size: Annotated[int, typer.Option(min=96, max=1280, help="A mosaic's side, a multiple of 32.")] = 256,
    rate: Annotated[float | None, typer.Option(min=0, help="Peak learning rate.")] = None,
    frozen: Annotated[float, typer.Option(min=0, max=1, help="Share of the run with a frozen backbone.")] = 0,
    berry_px: Annotated[float | None, typer.Option(min=8, max=128, help="Working size of the median berry.")] = None,
    clahe: Annotated[float | None, typer.Option(min=0.1, max=40, help="Apply CLAHE with this clip limit.")] = None,
    partial: Annotated[Path | None, typer.Option(help="An extra set in which many berries are unlabelled.")] = None,
    licence: Annotated[str | None, typer.Option(help="The licence that the data puts on the weights.")] = None,
    non_commercial: Annotated[bool, typer.Option("--non-commercial", help="The data forbids commercial use.")] = False,
    name: Annotated[str | None, typer.Option(help="The model's name; the folder's by default.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    as_json: AsJson = False,
) -> None:
    """Train, export to OUT/model.onnx, and print the figures on the held-out pictures."""
    if size % 32:
        raise typer.BadParameter("must be a multiple of 32", param_hint="--size")
    if start and (network or option):
        raise typer.BadParameter("a model that is trained on keeps its network and options", param_hint="--from")
    with plain_errors():
        import torch

        from detection.training import evaluation, runs
        from detection.training.models import Design, Model
        from detection.training.trainer import Schedule

        torch.manual_seed(seed)
        fresh = Design(network or Design.network, _options(option or []))
        model = Model.load(onnx_path(start)) if start else Model.untrained(fresh)
        design = model.design
        design = replace(
            design,
            berry_px=berry_px or design.berry_px,
            clahe=clahe or design.clahe,
            licence="; ".join(dict.fromkeys(filter(None, [design.licence, licence]))),
            commercial_use=design.commercial_use and not non_commercial,
        )
        if start and onnx_path(start).parent.resolve() == out.resolve():
            raise typer.BadParameter("would overwrite the model that it starts from", param_hint="--out")
        schedule = Schedule(
            steps=steps,
            minutes=minutes or (None if steps else DEFAULT_MINUTES),
            batch=batch,
            size=size,
            rate=rate or (FINE_TUNING_RATE if start else Schedule.rate),
            frozen=frozen,
            seed=seed,
        )
        name = name or out.resolve().name
        exported = runs.run(replace(model, design=design), data, out, schedule, name=name, partial=partial)
        columns = {"new": load_manifest(exported).figures}
        if start and columns["new"] and onnx_path(start).exists():
            columns = {"old": evaluation.evaluate(onnx_path(start), runs.train_and_val(data)[1]), **columns}
        typer.echo(f"Wrote {exported} and its manifest.", err=True)
        show(columns, as_json)


@app.command()
def evaluate(
    model: ModelName,
    data: Data,
    split: Annotated[str, typer.Option(help="Choose settings on val; only report on test.")] = "val",
    as_json: AsJson = False,
) -> None:
    """Score an exported model on labelled pictures."""
    with plain_errors():
        from detection.training import evaluation
        from detection.training.dataset import read_split

        labelled = read_split(data, split)
        if not labelled:
            raise DataError(f"{data} has no `{split}` pictures.")
        show({model: evaluation.evaluate(onnx_path(model), labelled)}, as_json)


@app.command()
def export(
    model: ModelName,
    out: Annotated[Path, typer.Option(help="The ONNX file; the manifest and weights are written beside it.")],
    data: Annotated[Path | None, typer.Option(help="A set whose val pictures choose the threshold.")] = None,
    name: Annotated[str | None, typer.Option(help="The model's name; the file's by default.")] = None,
) -> None:
    """Write a model's ONNX file and manifest."""
    with plain_errors():
        from detection.training import export as exporting
        from detection.training.models import Model
        from detection.training.runs import train_and_val

        source, out = onnx_path(model), out.with_suffix(".onnx")
        loaded = Model.load(source)
        tuned = load_manifest(source).min_score if source.with_suffix(".json").exists() else None
        if data is None and tuned is None:
            raise ModelError("This model has no threshold yet. Give --data, whose val pictures choose one.")
        exporting.export(loaded, out, name or out.stem, train_and_val(data)[1] if data else [], min_score=tuned)
        loaded.save(out.with_suffix(".safetensors"))
        typer.echo(out)


@app.command()
def info(
    model: Annotated[str, typer.Argument(help="bmdnet-yolo, br-detr, 'starter', a run's folder or a model file.")],
    option: Annotated[list[str] | None, typer.Option(help="A network option, such as attention=se.")] = None,
    as_json: AsJson = False,
) -> None:
    """Parameters, and GFLOPs at 640 px."""
    with plain_errors():
        if onnx_path(model).exists():
            manifest = load_manifest(onnx_path(model))
            show({model: {"parameters": manifest.parameters, "gflops": manifest.gflops}}, as_json)
            return
        from detection.training.models import KINDS, Design, Model

        named = model in KINDS
        found = Model.untrained(Design(model, _options(option or []))) if named else Model.load(onnx_path(model))
        show({model: found.size()}, as_json)

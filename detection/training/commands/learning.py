"""train and transfer."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from detection.inference.manifest import load_manifest
from detection.training import terminal
from detection.training.terminal import onnx_path, plain_errors, show


def train(
    data: terminal.Data,
    out: terminal.RunFolder = Path("runs/model"),
    start: Annotated[str | None, typer.Option("--from", help="Go on from 'starter', a run or a weights file.")] = None,
    network: terminal.Network = None,
    option: terminal.Options = None,
    minutes: terminal.Minutes = None,
    steps: terminal.Steps = None,
    batch: terminal.BatchSize = 16,
    size: terminal.Side = 256,
    rate: terminal.Rate = None,
    frozen: Annotated[float, typer.Option(min=0, max=1, help="Share of the run with a frozen backbone.")] = 0,
    berry_px: Annotated[float | None, typer.Option(min=8, max=128, help="Working size of the median berry.")] = None,
    clahe: Annotated[float | None, typer.Option(min=0.1, max=40, help="Apply CLAHE with this clip limit.")] = None,
    partial: Annotated[Path | None, typer.Option(help="An extra set in which many berries are unlabelled.")] = None,
    restage: terminal.Restage = False,
    licence: terminal.Licence = None,
    non_commercial: terminal.NonCommercial = False,
    name: terminal.Name = None,
    seed: terminal.Seed = 0,
    as_json: terminal.AsJson = False,
) -> None:
    """Train, export to OUT/model.onnx, and print the figures on the held-out pictures."""
    if start and (network or option):
        raise typer.BadParameter("a model that is trained on keeps its network and options", param_hint="--from")
    if start:
        terminal.keep_apart(start, out)
    with plain_errors():
        from detection.training import evaluation, runs
        from detection.training.models import Design, Model
        from detection.training.trainer import Schedule

        design = Design(network or Design.network, terminal.network_options(option))
        model = Model.load(onnx_path(start)) if start else runs.fresh(design, seed)
        design = replace(model.design, berry_px=berry_px or model.design.berry_px, clahe=clahe or model.design.clahe)
        model = runs.licensed(replace(model, design=design), licence, non_commercial)
        schedule = Schedule(
            steps=steps,
            minutes=terminal.time_budget(minutes, steps),
            batch=batch,
            size=size,
            rate=rate or (runs.FINE_TUNING_RATE if start else Schedule.rate),
            frozen=frozen,
            seed=seed,
            restage=restage,
        )
        exported = runs.run(model, data, out, schedule, name=name or out.resolve().name, partial=partial)
        columns = {"new": load_manifest(exported).figures}
        if start and columns["new"] and onnx_path(start).exists():
            columns = {"old": evaluation.evaluate(onnx_path(start), runs.train_and_val(data)[1]), **columns}
        typer.echo(f"Wrote {exported} and its manifest.", err=True)
        show(columns, as_json)


def transfer(
    data: terminal.Data,
    general: Annotated[
        str | None, typer.Option(help="Stage 1: a YOLO-layout set of any classes, or 'starter', a run or weights.")
    ] = None,
    coffee: Annotated[Path | None, typer.Option(help="Stage 2: a set of coffee, or other fruit, by ripeness.")] = None,
    out: terminal.RunFolder = Path("runs/transfer"),
    network: terminal.Network = None,
    option: terminal.Options = None,
    minutes: terminal.Minutes = None,
    steps: terminal.Steps = None,
    batch: terminal.BatchSize = 16,
    size: terminal.Side = 256,
    licence: terminal.Licence = None,
    non_commercial: terminal.NonCommercial = False,
    name: terminal.Name = None,
    seed: terminal.Seed = 0,
    as_json: terminal.AsJson = False,
) -> None:
    """BMDNet-YOLO's recipe: general pictures, then coffee, then DATA. Each stage gets the whole budget."""
    if general is None and coffee is None:
        raise typer.BadParameter("give one or both; `train` needs neither", param_hint="--general, --coffee")
    checkpoint = general if general and onnx_path(general).with_suffix(".safetensors").exists() else None
    if checkpoint and (network or option):
        raise typer.BadParameter("a checkpoint keeps its network and options", param_hint="--general")
    if checkpoint:
        for folder in (out, out / "coffee"):
            terminal.keep_apart(checkpoint, folder)
    with plain_errors():
        from detection.training import runs
        from detection.training import transfer as recipe
        from detection.training.models import Design, Model
        from detection.training.trainer import Schedule

        design = Design(network or Design.network, terminal.network_options(option))
        model = Model.load(onnx_path(checkpoint)) if checkpoint else runs.fresh(design, seed)
        exported = recipe.run(
            runs.licensed(model, licence, non_commercial),
            recipe.Sources(Path(general) if general and not checkpoint else None, coffee, data),
            out,
            Schedule(steps=steps, minutes=terminal.time_budget(minutes, steps), batch=batch, size=size, seed=seed),
            name=name or out.resolve().name,
            pretrained=bool(checkpoint),
        )
        typer.echo(f"Wrote {exported} and its manifest.", err=True)
        show({"new": load_manifest(exported).figures}, as_json)

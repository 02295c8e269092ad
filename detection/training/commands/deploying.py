"""prune and export."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from detection.inference.manifest import ModelError, load_manifest
from detection.training import terminal
from detection.training.terminal import onnx_path, plain_errors, show


def prune(
    model: Annotated[str, typer.Argument(help="'starter', a run, a weights file, or an untrained network's name.")],
    data: Annotated[Path | None, typer.Argument(help="The set to fine-tune on. Without it, only sizes.")] = None,
    out: terminal.RunFolder = Path("runs/pruned"),
    method: Annotated[str, typer.Option(help="random (the paper's), l1, depgraph or lamp.")] = "depgraph",
    share: Annotated[float | None, typer.Option(min=0.01, max=0.95, help="Of the FLOPs to remove; 0.37.")] = None,
    gflops: Annotated[float | None, typer.Option(min=0.01, help="GFLOPs to keep, in place of --share.")] = None,
    option: terminal.Options = None,
    minutes: terminal.Minutes = None,
    steps: terminal.Steps = None,
    batch: terminal.BatchSize = 16,
    size: terminal.Side = 256,
    rate: terminal.Rate = None,
    restage: terminal.Restage = False,
    licence: terminal.Licence = None,
    non_commercial: terminal.NonCommercial = False,
    name: terminal.Name = None,
    seed: terminal.Seed = 0,
    as_json: terminal.AsJson = False,
) -> None:
    """Remove channels to a FLOPs target, fine-tune on DATA, and export to OUT/model.onnx."""
    if share and gflops:
        raise typer.BadParameter("give only one", param_hint="--share, --gflops")
    terminal.keep_apart(model, out)
    with plain_errors():
        from detection.training import evaluation, pruning, runs
        from detection.training.trainer import Schedule

        whole = runs.licensed(terminal.named_or_saved(model, option, seed), licence, non_commercial)
        before = whole.size()
        if gflops and gflops >= before["gflops"]:
            raise ModelError(f"{model} has only {before['gflops']} GFLOPs as it is.")
        share = 1 - gflops / before["gflops"] if gflops else share or pruning.PAPERS_SHARE
        pruned = pruning.prune(whole, method.lower(), share, seed)
        after = pruned.size()
        if data is None:
            typer.echo("Nothing was written: a pruned model needs DATA to be fine-tuned on.", err=True)
        else:
            budget, rate = terminal.time_budget(minutes, steps), rate or runs.RECOVERY_RATE
            schedule = Schedule(
                steps=steps, minutes=budget, batch=batch, size=size, rate=rate, seed=seed, restage=restage
            )
            exported = runs.run(pruned, data, out, schedule, name=name or out.resolve().name)
            figures = load_manifest(exported).figures
            if figures and onnx_path(model).exists():
                before |= evaluation.evaluate(onnx_path(model), runs.train_and_val(data)[1])
            after |= figures
            typer.echo(f"Wrote {exported} and its manifest.", err=True)
        show({"before": before, "after": after}, as_json)


def export(
    model: terminal.ModelName,
    out: Annotated[Path, typer.Option(help="The ONNX file; the manifest and weights are written beside it.")],
    data: Annotated[Path | None, typer.Option(help="A set whose val pictures choose the threshold.")] = None,
    fp16: Annotated[bool, typer.Option("--fp16", help="Half precision, for a GPU. No faster on a processor.")] = False,
    int8: Annotated[bool, typer.Option("--int8", help="Add an 8-bit graph for processors; needs --data.")] = False,
    pool: Annotated[bool, typer.Option("--pool", help="Choose the threshold on train as well as val.")] = False,
    berry_px: Annotated[
        float | None, typer.Option(min=8, max=128, help="Working size of the median berry; needs --data.")
    ] = None,
    near_gain: Annotated[
        float | None, typer.Option(min=0, max=1, help="How far the working size grows in close-ups; needs --data.")
    ] = None,
    name: terminal.Name = None,
) -> None:
    """Write a model's ONNX file and manifest."""
    if int8 and not data:
        raise typer.BadParameter("needs --data, whose val pictures give the 8-bit ranges", param_hint="--int8")
    if pool and not data:
        raise typer.BadParameter("needs --data", param_hint="--pool")
    working = {key: value for key, value in {"berry_px": berry_px, "near_gain": near_gain}.items() if value is not None}
    if working and not data:
        options = ", ".join(f"--{key.replace('_', '-')}" for key in working)
        raise typer.BadParameter("needs --data, since it moves the threshold", param_hint=options)
    with plain_errors():
        from detection.training import export as exporting
        from detection.training.models import Model
        from detection.training.runs import train_and_val

        source, out = onnx_path(model), out.with_suffix(".onnx")
        loaded = Model.load(source)
        loaded = replace(loaded, design=replace(loaded.design, **working))  # type: ignore[arg-type]
        tuned = load_manifest(source).min_score if source.with_suffix(".json").exists() else None
        if data is None and tuned is None:
            raise ModelError("This model has no threshold yet. Give --data, whose val pictures choose one.")
        train, val = train_and_val(data) if data else ([], [])
        exporting.export(loaded, out, name or out.stem, val, min_score=tuned, half=fp16)
        loaded.save(out.with_suffix(".safetensors"))
        if int8:
            exporting.add_int8(loaded, out, val)
        if pool:
            exporting.choose_threshold(out, val, also=train)
        typer.echo(out)

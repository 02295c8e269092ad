"""What all `bluecast-model` commands share: finding a model, printing figures, and failing with the cause."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from detection.inference.manifest import STARTER, TILE_STEP_PX, ModelError
from detection.media.errors import PhotoError
from detection.training.errors import DataError

if TYPE_CHECKING:
    from detection.training.models import Model

DEFAULT_MINUTES = 60


def _whole_cells(size: int) -> int:
    if size % TILE_STEP_PX:
        raise typer.BadParameter(f"must be a multiple of {TILE_STEP_PX}")
    return size


AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Data = Annotated[Path, typer.Argument(help="A YOLO-layout set: its data.yaml, or the folder that holds it.")]
ModelName = Annotated[str, typer.Argument(metavar="MODEL", help="'starter', a run's folder, or a model file.")]
RunFolder = Annotated[Path, typer.Option(help="The run's folder. The same command again resumes it.")]
Network = Annotated[str | None, typer.Option(help="bmdnet-yolo (the default) or br-detr.")]
Options = Annotated[list[str] | None, typer.Option(help="A network option, such as attention=se or size=small.")]
Minutes = Annotated[float | None, typer.Option(min=0.001, help=f"Time budget; {DEFAULT_MINUTES} without --steps.")]
Steps = Annotated[int | None, typer.Option(min=1, help="Length in batches, which makes a run repeatable.")]
BatchSize = Annotated[int, typer.Option(min=2, help="Mosaics in a batch.")]
Side = Annotated[int, typer.Option(min=96, max=1280, callback=_whole_cells, help="A mosaic's side, a multiple of 32.")]
Rate = Annotated[float | None, typer.Option(min=0, help="Peak learning rate.")]
Licence = Annotated[str | None, typer.Option(help="The licence that the data puts on the weights.")]
NonCommercial = Annotated[bool, typer.Option("--non-commercial", help="The data forbids commercial use.")]
Name = Annotated[str | None, typer.Option(help="The model's name; that of --out by default.")]
Restage = Annotated[bool, typer.Option("--restage", help="Let colour settle labels between immature and semi-ripe.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31)]
TRAIN_EXTRA = {"torch", "onnx", "safetensors", "yaml", "torch_pruning", "scipy", "plotly", "jinja2"}


def onnx_path(model: str) -> Path:
    """Weights and manifest lie beside it under the same name."""
    if model == "starter":
        return STARTER
    return Path(model) / "model.onnx" if Path(model).is_dir() else Path(model).with_suffix(".onnx")


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (DataError, ModelError, PhotoError, OSError) as error:
        typer.echo(error, err=True)
        raise typer.Exit(1) from error
    except ModuleNotFoundError as error:
        if error.name not in TRAIN_EXTRA:
            raise
        typer.echo("This command needs Bluecast's `train` extra. In a checkout: pip install '.[train]'", err=True)
        raise typer.Exit(1) from error


def show(columns: dict[str, dict[str, Any]], as_json: bool) -> None:
    """Figures side by side, a column per model. One column prints as a flat JSON object."""
    first = next(iter(columns.values()))
    if as_json:
        typer.echo(json.dumps(first if len(columns) == 1 else columns))
        return
    if len(columns) > 1:
        typer.echo(" " * 16 + "".join(f"{title:>12}" for title in columns))
    for name in first:
        typer.echo(f"{name:16}" + "".join(f"{column.get(name, '')!s:>12}" for column in columns.values()))


def network_options(pairs: list[str] | None) -> dict[str, Any]:
    """NAME=VALUE in any letter case, where true and false are taken as such."""
    split = (pair.lower().partition("=") for pair in pairs or [])
    return {name.strip(): {"true": True, "false": False}.get(value.strip(), value.strip()) for name, _, value in split}


def keep_apart(start: str, out: Path) -> None:
    if onnx_path(start).parent.resolve() == out.resolve():
        raise typer.BadParameter("would overwrite the model that it starts from", param_hint="--out")


def time_budget(minutes: float | None, steps: int | None) -> float | None:
    return minutes or (None if steps else DEFAULT_MINUTES)


def named_or_saved(model: str, option: list[str] | None, seed: int = 0) -> "Model":
    """An untrained network by its name, or saved weights."""
    from detection.training.models import KINDS, Design, Model
    from detection.training.runs import fresh

    if model in KINDS and not onnx_path(model).with_suffix(".safetensors").exists():
        return fresh(Design(model, network_options(option)), seed)
    if option:
        raise typer.BadParameter("a saved model keeps its options", param_hint="--option")
    return Model.load(onnx_path(model))

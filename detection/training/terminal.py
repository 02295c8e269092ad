"""What all `bluecast-model` commands share: finding a model, printing figures, and failing with the cause."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from detection.inference.manifest import STARTER, ModelError
from detection.media.errors import PhotoError
from detection.training.errors import DataError

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Data = Annotated[Path, typer.Argument(help="A YOLO-layout set: its data.yaml, or the folder that holds it.")]
ModelName = Annotated[str, typer.Argument(metavar="MODEL", help="'starter', a run's folder, or a model file.")]
TRAIN_EXTRA = {"torch", "onnx", "safetensors", "yaml", "torch_pruning", "scipy"}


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

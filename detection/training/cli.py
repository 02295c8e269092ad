"""bluecast-model."""

import typer

from detection.training.commands.deploying import export, prune
from detection.training.commands.learning import train, transfer
from detection.training.commands.measuring import ablate, evaluate, info

app = typer.Typer(help="Train, measure and export berry detectors.", no_args_is_help=True, add_completion=False)
for command in (train, transfer, prune, evaluate, ablate, export, info):
    app.command()(command)

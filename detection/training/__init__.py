"""Data, losses, trainer, export and evaluation. Needs the `train` extra."""

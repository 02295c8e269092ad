"""The papers' networks in PyTorch. Needs the `train` extra."""

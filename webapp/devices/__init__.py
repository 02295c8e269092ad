"""Field devices: their tokens and the sync API."""

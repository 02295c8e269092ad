"""Farms, memberships, blocks, rows, picks, weather and import batches."""

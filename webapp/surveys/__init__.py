"""Uploads, analyses, observations and their totals."""

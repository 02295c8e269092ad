"""Issued forecasts and their track record."""

"""Reads a table from a spreadsheet as people really save one, and asks where it could mean two things."""

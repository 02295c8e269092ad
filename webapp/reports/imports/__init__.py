"""Rows, counts, picks and weather from spreadsheets: all or nothing, and undoable."""

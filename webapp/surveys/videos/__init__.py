"""Videos: taking them in, joining chapters, and splitting the footage into rows."""

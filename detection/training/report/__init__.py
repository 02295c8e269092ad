"""The page that `bluecast-model evaluate` writes."""

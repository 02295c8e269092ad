"""How farms tells the apps above it, which it may not import, that their derived data must follow."""

from django.dispatch import Signal

spacing_changed = Signal()  # block: metres of row now hold another number of bushes
zone_changed = Signal()  # farm, old_zone: moments now fall on other days

from dataclasses import dataclass
from datetime import date

from django.db import connection
from django.db.models import Q
from django.db.models.functions import Collate

from webapp.farms.models import Block, Row

LINES_PER_FETCH = 2000


@dataclass(frozen=True)
class Scope:
    """Which lines an export holds. A table ignores what it has no column for."""

    block: Block | None = None
    row: Row | None = None
    since: date | None = None
    until: date | None = None
    source: str = ""

    @property
    def days(self) -> Q:
        return _where(day__gte=self.since, day__lte=self.until)

    @property
    def places(self) -> Q:
        return _where(block=self.block, row=self.row)

    @property
    def surveys(self) -> Q:
        return self.days & self.places & _where(source=self.source)

    def overlaps(self, first: date, last: date) -> bool:
        return first <= (self.until or date.max) and last >= (self.since or date.min)


def _where(**conditions: object) -> Q:
    return Q(**{lookup: value for lookup, value in conditions.items() if value})


def in_name_order(sort_key: str) -> Collate:
    """By code point, so that a farm exports the same from SQLite and from PostgreSQL in any locale."""
    return Collate(sort_key, "C" if connection.vendor == "postgresql" else "BINARY")

"""Counting and paging that stop early, for things of which a farm may have millions."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from webapp.farms.units import number_text

COUNTED_UP_TO = 10_000  # more than a season's photos on a farm of 20 blocks


@dataclass(frozen=True)
class Tally:
    """It prints as the number, or as “over 10,000”."""

    count: int
    more: bool = False

    def __str__(self) -> str:
        return _("over %(number)s") % {"number": number_text(self.count)} if self.more else number_text(self.count)


def tally(*parts: QuerySet[Any], reaching: int = 1) -> Tally:
    """Of all the parts together, up to the first multiple of the limit that covers `reaching`."""
    limit, found = -(-reaching // COUNTED_UP_TO) * COUNTED_UP_TO, 0
    for part in parts:
        found += part.values("pk")[: limit + 1 - found].count()
    return Tally(min(found, limit), more=found > limit)


class _Tallied(Paginator):  # type: ignore[type-arg]
    def __init__(self, things: QuerySet[Any], per_page: int, seen: Tally) -> None:
        super().__init__(things, per_page)
        self.tally = seen
        vars(self)["count"] = seen.count + seen.more  # the one more is what gives a page its “Next”


def page_of(things: QuerySet[Any], per_page: int, asked: str | None) -> "Page[Any]":
    """Its paginator has a `tally`. The count goes as far as the page that is asked for, so all can be reached."""
    number = max(int(asked), 1) if asked and asked.isdecimal() and len(asked) <= 12 else 1
    return _Tallied(things, per_page, tally(things, reaching=number * per_page)).get_page(number)

"""Which of a block's rows to sample, and why."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from django.utils.formats import date_format
from django.utils.translation import gettext as _

# The survey for which forecasts are tested: bushes differ more than berries do, so many bushes beat many berries.
ROWS_PER_BLOCK, PHOTOS_PER_ROW = 6, 4


@dataclass(frozen=True)
class Candidate:
    pk: int
    name: str
    cultivar: str  # the row's own, or its block's
    visits: int = 0  # recent days on which it was sampled, before today, so that a walk's list holds all day
    last_visit: dt.date | None = None


class Proposal(NamedTuple):
    row: Candidate
    reason: str


def propose(rows: Sequence[Candidate]) -> list[Proposal]:
    """One row from each equal strip of the block, and one of any cultivar that those miss. `rows` are in order."""
    count = min(ROWS_PER_BLOCK, len(rows))
    if not count:
        return []
    edges = {rows[0], rows[-1]}  # they get more sun and wind than the block that they would stand for
    cuts = [len(rows) * strip // count for strip in range(count + 1)]
    reasons = {}
    for start, end in pairwise(cuts):
        strip = rows[start:end]
        chosen = _best(strip, edges)
        reasons[chosen] = _reason(chosen, strip)
    for cultivar in {row.cultivar.casefold() for row in rows} - {row.cultivar.casefold() for row in reasons} - {""}:
        chosen = _best([row for row in rows if row.cultivar.casefold() == cultivar], edges)
        reasons[chosen] = _("No other row on this walk is %(cultivar)s.") % {"cultivar": chosen.cultivar}
    return [Proposal(row, reasons[row]) for row in rows if row in reasons]


def _best(rows: Sequence[Candidate], edges: set[Candidate]) -> Candidate:
    """The row that was sampled most: against itself, it shows ripening and not the difference between rows."""
    middle = (len(rows) - 1) / 2
    return max(enumerate(rows), key=lambda at: (at[1].visits, at[1] not in edges, -abs(at[0] - middle)))[1]


def _reason(row: Candidate, strip: Sequence[Candidate]) -> str:
    if row.last_visit:
        return _("Sampled on %(day)s. The same row shows change best.") % {"day": date_format(row.last_visit, "j M")}
    if len(strip) == 1:
        return _("It has no recent sample.")
    ends = {"first": strip[0].name, "last": strip[-1].name}
    return _("Stands for rows %(first)s to %(last)s, which have no recent sample.") % ends

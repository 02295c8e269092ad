"""Seasons are told apart by the quiet months between them, never by the calendar year."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise
from typing import TypeVar

from webapp.agronomy.evidence import Evidence, Expectation, Loss, Observation, Pick, SamplePick, WeatherDay
from webapp.agronomy.passes import passes_of

QUIET_DAYS = 120  # without a pick, or without any record, end a season
AFTERMATH_DAYS = 60  # records this soon after the last pick still describe that season
EVERGREEN_DAYS = 365  # an evergreen block has no seasons, only a recent past
EVERGREEN_EDIT_DAYS = 45

Record = TypeVar("Record", Observation, Pick, SamplePick, Loss, WeatherDay)


def split_seasons(evidence: Evidence, as_of: date) -> tuple[Evidence, Evidence | None]:
    """This season's evidence up to `as_of`, and the last season's if it was picked. Both come in a fixed order."""
    if evidence.evergreen:
        return _evergreen(evidence, as_of), None
    picked = sorted({pick.day for pick in evidence.picks if pick.day <= as_of})
    seen = {observation.day for observation in evidence.observations if observation.day <= as_of}
    ends = sorted({date.min, *_ends(picked, as_of), *_ends(sorted({*picked, *seen}), as_of)})
    current = _between(evidence, ends[-1], as_of)
    for after, until in reversed(list(pairwise(ends))):
        if any(after < day <= until for day in picked):
            return current, replace(_between(evidence, after, until), expectation=None, cultivar=None)
    return current, None


def _evergreen(evidence: Evidence, as_of: date) -> Evidence:
    """Passes are numbered within the past year, so an edit is renumbered as old passes drop out of that year."""

    def year_to(day: date) -> Evidence:
        return _between(replace(evidence, observations=(), weather=()), day - timedelta(EVERGREEN_DAYS), day)

    current = _between(evidence, as_of - timedelta(EVERGREEN_DAYS), as_of)
    recent = [edit for edit in current.edits if (as_of - edit.made_on).days <= EVERGREEN_EDIT_DAYS]
    starts = [each.first_day for each in passes_of(year_to(as_of), as_of)] if recent else []
    edits = []
    for edit in recent:
        dropped = len(passes_of(year_to(edit.made_on), edit.made_on)) - sum(day <= edit.made_on for day in starts)
        done = edit.move_to and starts and edit.move_to <= starts[-1]
        if edit.number - dropped > len(starts) and not done:
            edits.append(replace(edit, number=edit.number - dropped))
    return replace(current, edits=edits)


def _ends(days: list[date], as_of: date) -> list[date]:
    return [
        day + timedelta(AFTERMATH_DAYS)
        for day, following in pairwise([*days, as_of])
        if (following - day).days > QUIET_DAYS
    ]


def _between(evidence: Evidence, after: date, until: date) -> Evidence:
    def within(records: Iterable[Record]) -> list[Record]:
        kept = (record for record in records if after < record.day <= until)
        return sorted(kept, key=lambda record: (record.day, repr(record)))

    return replace(
        evidence,
        observations=within(evidence.observations),
        picks=within(evidence.picks),
        samples=within(evidence.samples),
        losses=within(evidence.losses),
        weather=within(evidence.weather),
        edits=sorted((edit for edit in evidence.edits if after < edit.made_on <= until), key=lambda e: e.made_on),
        expectation=_if_current(evidence.expectation, after, until),
    )


def _if_current(expectation: Expectation | None, after: date, until: date) -> Expectation | None:
    if expectation is None or expectation.start is None:
        return expectation
    return expectation if after < expectation.start and (until - expectation.start).days < 2 * QUIET_DAYS else None

"""The manager's changes to the plan, as questions that a schedule can ask."""

from datetime import date

import numpy as np

from webapp.agronomy.evidence import Evidence
from webapp.agronomy.ranges import Ints
from webapp.agronomy.rules import Method


class Edits:
    def __init__(self, evidence: Evidence) -> None:
        self._by_number = {edit.number: edit for edit in evidence.edits}
        self._method = evidence.rules.method
        self._blocked = [day.toordinal() for day in evidence.blocked_days]

    def skips(self, number: int) -> bool:
        return number in self._by_number and self._by_number[number].skip

    def ended_by(self, number: int) -> bool:
        return any(edit.end and edit.number <= number for edit in self._by_number.values())

    def moved_to(self, number: int) -> date | None:
        return self._by_number[number].move_to if number in self._by_number else None

    def method(self, number: int) -> Method:
        edit = self._by_number.get(number)
        return edit.method if edit and edit.method else self._method

    def free(self, days: Ints, step: int = 1) -> Ints:
        """Each ordinal day, or the nearest one in the direction of `step` that is not blocked out."""
        while self._blocked and (blocked := np.isin(days, self._blocked)).any():
            days = days + step * blocked
        return days

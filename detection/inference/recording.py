"""What a recording showed, along its timeline. It is split into rows from this alone, without decoding it again."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from detection.berries import STAGES
from detection.media.labels import RowLabel

TICKS_PER_SECOND = 20
# A label crosses the picture in one frame width. With little more before the next, it was passed on the headland.
MIN_ROW_VIEWS = 1.5
# Bushes, or metres, that one picture can show with berries still large enough to count. Generous: three is usual.
MOST_IN_VIEW = 8


class Mark(NamedTuple):
    """The footage from `seconds` to the next mark shows this row. None is a headland, or a row not yet named."""

    seconds: float
    label: RowLabel | None


class Stretch(NamedTuple):
    start: float
    end: float
    label: RowLabel | None
    counts: dict[str, int]
    views: float  # new ground, in frame widths


class Sample(NamedTuple):
    seconds: float
    jpeg: bytes


@dataclass
class Recording:
    width: int
    height: int
    seconds: float
    frames: int = 0
    keyframes: int = 0
    # Times at which the picture could not be joined to what came before. Berries may be missed or repeated there.
    breaks: list[float] = field(default_factory=list)
    # The berries of each stage that crossed the middle of the picture in each tick. Empty ticks are left out.
    ticks: dict[int, list[int]] = field(default_factory=dict)
    # Seconds, and the new ground covered by then in frame widths. A stop or a step back adds none.
    path: list[tuple[float, float]] = field(default_factory=list)
    sightings: list[Mark] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)

    def add(self, seconds: float, stage: int) -> None:
        self.ticks.setdefault(int(seconds * TICKS_PER_SECOND), [0] * len(STAGES))[stage] += 1

    def counts(self) -> dict[str, int]:
        return self.split([])[0].counts

    def views_at(self, seconds: float) -> float:
        return float(np.interp(seconds, *np.transpose(self.path))) if self.path else 0.0

    def label_marks(self) -> list[Mark]:
        """The marks that the QR labels imply, less those of rows that the camera only passed the end of."""
        marks: list[Mark] = []
        for mark, until in pairwise([*self.sightings, Mark(self.seconds, None)]):
            glimpsed = self.views_at(until.seconds) - self.views_at(mark.seconds) < MIN_ROW_VIEWS
            label = None if glimpsed and len(self.sightings) > 1 else mark.label
            if label != (marks[-1].label if marks else None):
                in_first_view = not marks and self.views_at(mark.seconds) < 1
                marks.append(Mark(0 if in_first_view else mark.seconds, label))
        return marks

    def split(self, marks: Iterable[Mark]) -> list[Stretch]:
        """Stretches that cover the whole recording, so that every berry is in exactly one."""
        labels: dict[float, RowLabel | None] = {0: None}
        for seconds, label in sorted(marks, key=lambda mark: mark.seconds):
            if seconds < self.seconds:
                labels[max(seconds, 0)] = label
        starts = list(labels)
        totals = np.zeros((len(starts), len(STAGES)), np.int64)
        if self.ticks:
            middles = (np.array(list(self.ticks)) + 0.5) / TICKS_PER_SECOND
            np.add.at(totals, np.searchsorted(starts, middles, side="right") - 1, list(self.ticks.values()))
        ends = [*starts[1:], self.seconds]
        return [
            Stretch(
                start,
                end,
                labels[start],
                dict(zip(STAGES, total, strict=True)),
                self.views_at(end) - self.views_at(start),
            )
            for start, end, total in zip(starts, ends, totals.tolist(), strict=True)
        ]

    def along(self, stretch: Stretch, parts: int) -> list[Stretch]:
        """A stretch in up to `parts` pieces of equal ground, for a chart of where in the row the fruit is."""
        cuts = [stretch.start, stretch.end]
        if stretch.views > 0:
            seconds, views = np.transpose(self.path)
            steps = self.views_at(stretch.start) + stretch.views * np.arange(1, parts) / parts
            cuts += np.interp(steps, views, seconds).tolist()
        pieces = self.split(Mark(cut, stretch.label) for cut in cuts)
        return [piece for piece in pieces if stretch.start <= piece.start < stretch.end]

    def to_json(self) -> dict[str, Any]:
        """Everything but the sample pictures."""
        plain = {name: value for name, value in vars(self).items() if name != "samples"}
        return plain | {"ticks": [[tick, *counts] for tick, counts in sorted(self.ticks.items())]}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        shaped: dict[str, Any] = {
            "ticks": {tick: counts for tick, *counts in data["ticks"]},
            "path": [tuple(point) for point in data["path"]],
            "sightings": [Mark(seconds, RowLabel(*label)) for seconds, label in data["sightings"]],
        }
        return cls(**data | shaped)


def most_shown(views: Iterable[float]) -> float:
    """The most bushes, or metres, that stretches with these amounts of new ground can hold.

    Footage of a longer row is not all of it. Ten bushes' berries spread over a whole row would pass for a failed crop.
    """
    return MOST_IN_VIEW * sum(new + 1 for new in views)


def counts_by_row(stretches: Iterable[Stretch]) -> dict[RowLabel, dict[str, int]]:
    """Whole-row counts. A row that was interrupted and taken up again is the sum of its stretches."""
    rows: dict[RowLabel, dict[str, int]] = {}
    for stretch in stretches:
        if stretch.label:
            earlier = rows.get(stretch.label, {})
            rows[stretch.label] = {stage: earlier.get(stage, 0) + count for stage, count in stretch.counts.items()}
    return rows

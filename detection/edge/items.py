"""One count on its way to the site."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class State(StrEnum):
    NEW = "new"  # its time, row or coverage is still to be settled
    READY = "ready"  # may have reached the site, so it never changes again
    PICTURE = "picture"  # stored; only its picture is left to send
    FLAGGED = "flagged"  # from a poor photo; sent only if someone says so
    REJECTED = "rejected"
    CONFLICT = "conflict"


@dataclass
class Item:
    id: str
    source: str  # the file or camera, for people
    counts: dict[str, int]
    model: str
    captured_at: str | None  # ISO 8601; without an offset it is the farm's wall clock
    block: str | None = None
    row: str | None = None
    bushes: float | None = None
    metres: float | None = None
    position: tuple[float, float] | None = None
    state: State = State.NEW
    reason: str = ""
    # The fields of a clock.Reading, while `captured_at` rests on the device's clock.
    clock: dict[str, Any] | None = None
    whole_row: bool = False
    most_shown: float = 0  # bushes or metres that a video's footage can hold
    label_farm: str = ""
    # Footage without a row keeps its timeline, so that marks can split it later.
    footage: dict[str, Any] | None = field(default=None, repr=False)

    def observation(self) -> dict[str, Any]:
        names = ("id", "block", "row", "captured_at", "counts", "model", "bushes", "metres")
        fields = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        return fields | dict(zip(("latitude", "longitude"), self.position or (), strict=False))

    def describe(self) -> str:
        place = f"{self.block or '?'}/{self.row or '?'}"
        moment = self.captured_at or "no time"
        time = moment[:16].replace("T", " ") + (" UTC" if moment.endswith("+00:00") else "")
        line = f"{self.id[:8]}  {place}  {time}  {describe_counts(self.counts)}  {self.source}"
        return f"{line}\n          {self.reason}" if self.reason else line


def describe_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {stage.replace('_', '-')}" for stage, count in counts.items())

"""What a manager may edit: when to pick, what to assume before calibration, and how fast crews work.

Defaults are judgement rather than measurement unless a source is named.
"""

from dataclasses import dataclass
from enum import StrEnum


class Method(StrEnum):
    HAND = "hand"
    MACHINE = "machine"


@dataclass(frozen=True)
class Rules:
    """A block's pick rule and starting assumptions. Shares run from 0 to 1."""

    method: Method = Method.HAND
    hand_start_share: float = 0.25  # of the crop turned blue at the first pick
    hand_interval_days: int = 7  # picks are 7 to 10 days apart (Penn State Extension)
    machine_start_share: float = 0.60
    machine_interval_days: int = 12
    worth_picking_share: float = 0.02  # of the crop hanging ripe
    opens_share: float = 0.8  # the window opens when this much of the best day's ripe fruit hangs
    hang_days: int = 2  # and closes this long after the best day
    picked_share: float = 0.9  # of the ripe fruit that one pass takes
    daily_loss_share: float = 0.003  # of the ripe fruit
    berry_g: float = 2.0  # at the first pick; Oregon trials give 1.8 (Liberty) to 2.4 (Draper)
    berry_shrink_share: float = 0.07  # of berry weight, from one pick to the next
    berries_per_seen: float = 5.0  # on a bush, for each in its photo; 5.1 on 60 plants (Adunola and others)
    spread_days: float = 6.5  # scale of the ripening curve; berries then turn with an SD of about 9 days
    semi_ripe_days: float = 3.0  # half pink to blue takes 2 to 3 days
    skew: float = 0.2  # 1 is symmetric; less gives a long late tail

    def __post_init__(self) -> None:
        for name, (low, high) in RULE_LIMITS.items():
            if not low <= getattr(self, name) <= high:
                raise ValueError(f"{name} must be between {low} and {high}")

    def start_share(self, method: Method) -> float:
        return self.hand_start_share if method == Method.HAND else self.machine_start_share

    def interval_days(self, method: Method) -> int:
        return self.hand_interval_days if method == Method.HAND else self.machine_interval_days


RULE_LIMITS: dict[str, tuple[float, float]] = {
    "hand_start_share": (0.02, 0.95),
    "hand_interval_days": (2, 30),
    "machine_start_share": (0.02, 0.95),
    "machine_interval_days": (2, 30),
    "worth_picking_share": (0.005, 0.3),
    "opens_share": (0.3, 1),
    "hang_days": (0, 14),
    "picked_share": (0.3, 0.99),
    "daily_loss_share": (0, 0.05),
    "berry_g": (0.2, 10),
    "berry_shrink_share": (0, 0.3),
    "berries_per_seen": (1, 50),
    "spread_days": (2, 20),
    "semi_ripe_days": (1, 10),
    "skew": (0.05, 3),
}


@dataclass(frozen=True)
class Rates:
    """A farm's work rates and pack-out. All are starting values for the manager to replace."""

    picker_kg_per_day: float = 60.0
    machine_kg_per_hour: float = 900.0
    crate_kg: float = 4.0
    hand_fresh_share: float = 0.85
    machine_fresh_share: float = 0.30
    crew_size: int | None = None  # pickers
    machine_hours_per_day: float | None = None  # over all machines

    def __post_init__(self) -> None:
        if min(self.picker_kg_per_day, self.machine_kg_per_hour, self.crate_kg) <= 0:
            raise ValueError("Work rates and crate weight must be above zero")
        if not (0 <= self.hand_fresh_share <= 1 and 0 <= self.machine_fresh_share <= 1):
            raise ValueError("Pack-out must be between 0 and 1")

"""A field device's clock may start at 1970, or where it stopped. Time since boot is always right.

So a time read from the clock is kept with its boot, and with when the clock then thought that boot began. One reply
from the site during the same boot says when it really began, and the difference corrects every such time.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
HARDWARE_CLOCK = Path("/sys/class/rtc/rtc0/since_epoch")
NETWORK_TIME_MARK = Path("/run/systemd/timesync/synchronized")
FIRST_PLAUSIBLE_TIME = 1_577_836_800  # 2020, before which the site rejects a time
TOLERANCE_SECONDS = 60  # an error this small is left alone, since a slow reply can explain it


@dataclass(frozen=True)
class Reading:
    now: float
    boot: str
    booted_at: float  # by this clock
    vouched_for: bool  # by a battery-backed clock or by network time

    @classmethod
    def take(cls) -> Self:
        now = time.time()
        if not BOOT_ID.exists():  # a laptop running macOS or Windows, which keeps its own time
            return cls(now, "", 0, now > FIRST_PLAUSIBLE_TIME)
        uptime = time.clock_gettime(time.CLOCK_BOOTTIME)
        return cls(now, BOOT_ID.read_text().strip(), now - uptime, now > FIRST_PLAUSIBLE_TIME and _is_kept(now))

    def is_from_this_boot(self, timestamp: float) -> bool:
        return self.booted_at <= timestamp <= self.now + TOLERANCE_SECONDS


def _is_kept(now: float) -> bool:
    # A Raspberry Pi without a battery resumes from the time it saved, and its hardware clock then disagrees.
    with suppress(OSError, ValueError):
        if abs(int(HARDWARE_CLOCK.read_text()) - now) < TOLERANCE_SECONDS:
            return True
    return NETWORK_TIME_MARK.exists()

"""Small stills at even times, so that a person can find their way through footage that their browser cannot play."""

import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from detection.media.videos import Frame

STILL_SIDE_PX = 480
SHEET_SIDE = 3  # stills across and down in one JPEG: about 200 kB, and a ninth as many files
CLOSEST_S = 0.5
MAX_STILLS = 2400  # an hour's drive has one every second and a half


class Filmstrip:
    """Hands each sheet to `keep` as it fills, so that only one is ever in memory."""

    def __init__(self, width: int, height: int, seconds: float, keep: Callable[[bytes], None]) -> None:
        self._scale = min(1, STILL_SIDE_PX / max(width, height))
        self._width, self._height = (max(1, round(side * self._scale)) for side in (width, height))
        self._every_s = max(CLOSEST_S, seconds / MAX_STILLS)
        self._last = math.floor(seconds / self._every_s)
        self._sheet = np.zeros((self._height * SHEET_SIDE, self._width * SHEET_SIDE, 3), np.uint8)
        self._keep, self._stills = keep, 0

    def offer(self, frame: Frame, seconds: float) -> None:
        due = range(self._stills, min(math.floor(seconds / self._every_s), self._last) + 1)
        if not due:
            return
        still = frame.rgb(self._scale)
        for number in due:
            down, across = divmod(number % SHEET_SIDE**2, SHEET_SIDE)
            top, left = down * self._height, across * self._width
            self._sheet[top : top + self._height, left : left + self._width] = still
            self._stills += 1
            if self._stills % SHEET_SIDE**2 == 0:
                self._flush()

    def finish(self) -> dict[str, Any]:
        """What a page needs to find a still in the sheets."""
        if self._stills % SHEET_SIDE**2:
            self._flush()
        layout = {"stills": self._stills, "every_s": self._every_s, "side": SHEET_SIDE}
        return layout | {"width": self._width, "height": self._height}

    def _flush(self) -> None:
        jpeg = cv2.imencode(".jpg", cv2.cvtColor(self._sheet, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
        self._keep(jpeg.tobytes())
        self._sheet[:] = 0

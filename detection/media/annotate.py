"""Pictures with the berries marked, for people to check a count by eye."""

import cv2
import numpy as np

from detection.berries import Berries
from detection.media.colour import Pixels

# The site's green, pink and blue as it draws them over a photo, and the shapes of its legends.
STAGE_COLOURS = ((0xC8, 0xF5, 0x6E), (0xFF, 0x8C, 0xC2), (0x9D, 0xB4, 0xFF))
STAGE_NAMES = ("immature", "semi-ripe", "ripe")
INK = (20, 20, 20)


def draw_berries(rgb: Pixels, berries: Berries) -> Pixels:
    """A copy with a triangle on each immature berry, a diamond on each semi-ripe one, a circle on each ripe one."""
    canvas = rgb.copy()
    for box, stage, size in zip(berries.boxes.round().astype(int).tolist(), berries.stages, berries.sizes, strict=True):
        _outline(canvas, box, stage, int(np.clip(size / 20, 1, 6)))
    return canvas


def draw_legend(canvas: Pixels, berries: Berries) -> None:
    line = max(12, canvas.shape[1] // 50)
    cv2.rectangle(canvas, (0, 0), (line * 9, line * 4), INK, cv2.FILLED)
    for stage, count in enumerate(berries.counts().values()):
        left, top = line // 3, round(line * (0.3 + stage * 1.2))
        _outline(canvas, [left, top, left + line, top + line], stage, max(1, line // 12))
        write(canvas, f"{count} {STAGE_NAMES[stage]}", (left + line * 3 // 2, top + line * 4 // 5), line * 0.6)


def write(canvas: Pixels, text: str, corner: tuple[int, int], height_px: float) -> None:
    scale = cv2.getFontScaleFromHeight(cv2.FONT_HERSHEY_SIMPLEX, round(height_px))
    for shift, colour in ((1, INK), (0, (255, 255, 255))):
        at = (corner[0] + shift, corner[1] + shift)
        cv2.putText(canvas, text, at, cv2.FONT_HERSHEY_SIMPLEX, scale, colour, 1, cv2.LINE_AA)


def to_jpeg(rgb: Pixels) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()


def _outline(canvas: Pixels, box: list[int], stage: int, thickness: int) -> None:
    left, top, right, bottom = box
    x, y = (left + right) // 2, (top + bottom) // 2
    flare = (right - left) // 8  # a triangle inside the box would hide the berry
    corners = (
        [(x, top - flare), (right + flare, bottom - flare), (left - flare, bottom - flare)],
        [(x, top), (right, y), (x, bottom), (left, y)],
        cv2.ellipse2Poly((x, y), (right - x, bottom - y), 0, 0, 360, 15),
    )[stage]
    for colour, width in ((INK, thickness + 2), (STAGE_COLOURS[stage], thickness)):
        cv2.polylines(canvas, [np.array(corners, np.int32)], True, colour, width, cv2.LINE_AA)

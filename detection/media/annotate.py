"""Pictures with the berries marked, for people to check a count by eye."""

import cv2
import numpy as np

from detection.berries import Berries
from detection.media.colour import Pixels

# Okabe and Ito's palette, which stays distinct under colour blindness. Each stage has its own shape too.
STAGE_COLOURS = ((240, 228, 66), (204, 121, 167), (86, 180, 233))
STAGE_NAMES = ("immature", "semi-ripe", "ripe")
INK = (20, 20, 20)


def draw_berries(rgb: Pixels, berries: Berries) -> Pixels:
    """A copy with a circle on each immature berry, a diamond on each semi-ripe one, and a box on each ripe one."""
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
    corners = (
        cv2.ellipse2Poly((x, y), (right - x, bottom - y), 0, 0, 360, 15),
        [(x, top), (right, y), (x, bottom), (left, y)],
        [(left, top), (right, top), (right, bottom), (left, bottom)],
    )[stage]
    for colour, width in ((INK, thickness + 2), (STAGE_COLOURS[stage], thickness)):
        cv2.polylines(canvas, [np.array(corners, np.int32)], True, colour, width, cv2.LINE_AA)

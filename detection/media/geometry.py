"""Resizing and turning pixels."""

import cv2
import numpy as np

from detection.media.colour import Pixels


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Returns `pixels` itself when it has that size already."""
    # OpenCV halves several times faster than it averages by any other ratio. An odd last line is left out.
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        half = (pixels.shape[1] // 2, pixels.shape[0] // 2)
        pixels = np.asarray(
            cv2.resize(pixels[: 2 * half[1], : 2 * half[0]], half, interpolation=cv2.INTER_AREA), np.uint8
        )
    if pixels.shape[:2] == (height, width):
        return pixels
    # What is left is less than a halving, where interpolation misses no pixel and takes a fifth of an average's time.
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR), np.uint8)


def is_sideways(orientation: int) -> bool:
    return orientation in (5, 6, 7, 8)


def turn_upright(pixels: Pixels, orientation: int) -> Pixels:
    """Undoes an EXIF orientation, 1 to 8."""
    turned = cv2.transpose(pixels) if is_sideways(orientation) else pixels
    axis = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    return np.asarray(turned if axis is None else cv2.flip(turned, axis), np.uint8)

"""A stand-in network that finds white squares exactly, so that tiling and scale are tested without a model."""

import cv2
import numpy as np


def picture(width, height, corners, side):
    rgb = np.zeros((height, width, 3), np.uint8)
    for x, y in corners:
        rgb[y : y + side, x : x + side] = 255
    return rgb


def find(rgb, smallest=1):
    _, _, stats, _ = cv2.connectedComponentsWithStats((rgb[..., 0] > 200).astype(np.uint8))
    lines = [[x, y, x + w, y + h, 0.9, 0, 0] for x, y, w, h, _ in stats[1:] if max(w, h) >= smallest]
    return np.array(lines, np.float32).reshape(-1, 7)

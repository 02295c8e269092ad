"""CLAHE, the input step of BMDNet-YOLO's section 2.6. Training and inference both call this, at the working scale."""

import cv2
import numpy as np
from numpy.typing import NDArray

CELL_PX = 128  # in pixels and not as a grid, so that a training crop and a whole photo are treated alike


def equalised(rgb: NDArray[np.uint8], clip_limit: float | None) -> NDArray[np.uint8]:
    """Only brightness is equalised, since colour is the signal. No limit means no CLAHE."""
    if clip_limit is None:
        return rgb
    height, width = rgb.shape[:2]
    grid = max(1, round(width / CELL_PX)), max(1, round(height / CELL_PX))
    ycc = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)
    ycc[..., 0] = cv2.createCLAHE(clip_limit, grid).apply(ycc[..., 0])
    return np.asarray(cv2.cvtColor(ycc, cv2.COLOR_YCrCb2RGB), np.uint8)

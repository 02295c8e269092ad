"""Making the line between immature and semi-ripe labels consistent.

People who label disagree on pale fruit. For a grower, semi-ripe means clearly pink to purple, so a label that the
berry's own colour plainly contradicts is changed. Ripe labels, and every doubtful case, stay as they were drawn.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from detection.berries import Berries

IMMATURE, SEMI_RIPE = 0, 1
# CIELAB a* and b* over L*, which shade changes little. Read off the training berries, laid out by colour.
PALE_BELOW, PINK_ABOVE = 0.17, 0.25
BLUISH_BELOW = -0.2


def restaged(rgb: NDArray[np.uint8], berries: Berries) -> Berries:
    stages = berries.stages.copy()
    for number, (box, centre) in enumerate(zip(berries.boxes, berries.centres, strict=True)):
        left, top, right, bottom = ((box + np.tile(centre, 2)) / 2).round().astype(int).clip(0)
        core = rgb[top:bottom, left:right]
        if not core.size:
            continue
        lab = cv2.cvtColor(core.astype(np.float32) / 255, cv2.COLOR_RGB2Lab).reshape(-1, 3)
        lightness, red, yellow = np.median(lab[lab[:, 0] >= np.median(lab[:, 0])], axis=0)  # skin, not the dark calyx
        if stages[number] == SEMI_RIPE and red < PALE_BELOW * lightness and yellow > BLUISH_BELOW * lightness:
            stages[number] = IMMATURE
        elif stages[number] == IMMATURE and red > PINK_ABOVE * lightness:
            stages[number] = SEMI_RIPE
    return Berries(berries.boxes, stages, berries.scores)

"""A hedge whose berries are dots of pure colour, and a detector that cannot miss them: tracking is tested alone."""

import cv2
import numpy as np

from detection.berries import Berries

COLOURS = ((255, 255, 0), (255, 0, 255), (0, 255, 255))
WIDTH, HEIGHT, RADIUS = 480, 270, 6


def leaves(length, seed):
    coarse = np.random.default_rng(seed).integers(10, 130, (HEIGHT // 6, length // 6), np.uint8)
    return cv2.cvtColor(cv2.resize(coarse, (length, HEIGHT), interpolation=cv2.INTER_CUBIC), cv2.COLOR_GRAY2RGB)


def hedge(length, seed=0):
    """Pixels and berries, which come in close pairs."""
    scene, random = leaves(length, seed), np.random.default_rng(seed)
    centres, stages = [], []
    for x in range(30, length - 50, 40):
        y = random.integers(180, HEIGHT - 25)
        for centre in ((x, y), (x + 2 * RADIUS + 4, y + 3)):
            centres.append(centre)
            stages.append(random.integers(3))
            cv2.circle(scene, centre, RADIUS, COLOURS[stages[-1]], cv2.FILLED)
    return scene, Berries.of(np.hstack([np.array(centres) - RADIUS, np.array(centres) + RADIUS]), stages)


class DotDetector:
    def __init__(self, tamper=lambda berries, call: berries):
        self.calls, self.tamper = 0, tamper

    def choose_scale(self, rgb):
        return 1

    def detect_pixels(self, rgb, scale, min_score):
        boxes, stages = [], []
        for stage, colour in enumerate(np.array(COLOURS)):
            _, _, blobs, _ = cv2.connectedComponentsWithStats(cv2.inRange(rgb, colour - 90, colour + 90))
            for left, top, width, height, area in blobs[1:]:
                if area > 15:
                    boxes.append((left, top, left + width, top + height))
                    stages.append(stage)
        self.calls += 1
        return self.tamper(Berries.of(boxes, stages), self.calls)

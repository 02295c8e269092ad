"""Drawn pictures without berries. Labelled sets rarely show the sky, gravel, clothes and signs of a real farm."""

import cv2
import numpy as np
from numpy.typing import NDArray


def _cloud(rng: np.random.Generator, size: int, roughness: float) -> NDArray[np.float32]:
    """Noise with detail at every scale, as natural textures have; mean 0, spread 1."""
    total = np.zeros((size, size), np.float32)
    stretch = rng.choice([1, 1, 4])
    for cells in (3, 6, 12, 24, 48, 96, 192):
        noise = rng.standard_normal((max(2, cells // stretch), cells), np.float32)
        total += cv2.resize(noise, (size, size), interpolation=cv2.INTER_CUBIC) * cells**-roughness
    return np.asarray((total - total.mean()) / total.std(), np.float32)


def _colour(rng: np.random.Generator) -> list[float]:
    """Mostly muted, as outdoors, and as often bluish as not: blue alone must not mean ripe."""
    tint = rng.normal(0, rng.choice([10, 25, 60]), 3) + rng.choice([0, 25]) * np.array([-1, 0, 1.5])
    return [float(value) for value in (rng.uniform(15, 240) + tint).clip(0, 255)]


def _draw_twigs(rng: np.random.Generator, picture: NDArray[np.uint8]) -> None:
    """Bare canes and trunks cross into closed, rounded shapes, which against a pale sky have a pale berry's outline."""
    for _ in range(rng.integers(10, 90)):
        heading = rng.uniform(0, 2 * np.pi) + rng.normal(rng.normal(0, 0.08), 0.2, rng.integers(5, 40)).cumsum()
        path = rng.uniform(0, len(picture), 2) + 5 * np.stack([np.cos(heading), np.sin(heading)], 1).cumsum(0)
        bark = (rng.uniform(20, 110) * rng.normal((1.1, 1, 0.9), 0.06)).tolist()
        width = int(rng.choice([1, 2, 3, 6, 12, 22], p=[0.36, 0.2, 0.18, 0.14, 0.08, 0.04]))
        cv2.polylines(picture, [path.astype(np.int32)], False, bark, width, cv2.LINE_AA)


def draw_clutter(rng: np.random.Generator, size: int = 320) -> NDArray[np.uint8]:
    mix = (1 + np.tanh(_cloud(rng, size, rng.uniform(0, 1.2)) * rng.choice([0.5, 1.5, 5])))[..., None] / 2
    picture = (mix * _colour(rng) + (1 - mix) * _colour(rng)).astype(np.uint8)
    palette = [_colour(rng) for _ in range(rng.integers(2, 12))]
    for _ in range(rng.choice([0, 10, 60, 300])):
        x, y = (int(v) for v in rng.integers(0, size, 2))
        reach, colour = int(np.exp(rng.uniform(1.4, 4))), palette[rng.integers(len(palette))]
        corners = rng.normal((x, y), reach / 2, (rng.integers(3, 12), 2)).astype(np.int32)
        match rng.integers(6):
            case 0:
                cv2.rectangle(picture, (x, y), (x + reach, y + int(rng.integers(2, 2 * reach))), colour, -1)
            case 1:
                cv2.polylines(picture, [corners * 2 - (x, y)], False, colour, int(rng.integers(1, 5)), cv2.LINE_AA)
            case 2:
                text = "".join(rng.choice(list("oO08ea@GQRow3"), 4))
                cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, reach / 25, colour, 2, cv2.LINE_AA)
            case 3:
                cv2.circle(picture, (x, y), reach, colour, int(rng.integers(1, 4)), cv2.LINE_AA)
            case _:
                cv2.fillConvexPoly(picture, cv2.convexHull(corners), colour, cv2.LINE_AA)
    if rng.random() < 0.5:
        picture = (0.3 * picture + rng.uniform(60, 175)).astype(np.uint8)
        _draw_twigs(rng, picture)
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 2.4)), np.uint8)
    shade = np.exp(_cloud(rng, size, rng.uniform(0, 1)) * rng.uniform(0.02, 0.4))[..., None]
    return np.asarray((picture * shade).clip(0, 255), np.uint8)

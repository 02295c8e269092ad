"""Drawn pictures of a bush with known berries, for trying the product and for tests. Never for accuracy figures."""

import cv2
import numpy as np
from numpy.typing import NDArray

from detection.berries import Berries
from detection.media.colour import Pixels

Floats = NDArray[np.float32]

# Each colour is drawn from between a pair, in RGB.
SKINS = (
    ((138, 178, 96), (192, 212, 158)),  # immature: green to pale green
    ((186, 88, 128), (126, 62, 118)),  # semi-ripe: pink to purple
    ((44, 54, 98), (78, 98, 152)),  # ripe: dark to dusty blue
)
BLOOM = np.array([196, 206, 226], np.float32)
LEAVES = ((44, 88, 38), (122, 162, 74))
CANES = ((92, 66, 48), (150, 124, 76))
GROUNDS = (
    ((58, 42, 30), (164, 134, 102)),  # bark mulch
    ((44, 74, 32), (142, 166, 82)),  # grass
    ((104, 94, 84), (198, 186, 164)),  # sand
    ((26, 28, 30), (92, 96, 100)),  # weed mat
)
SKY = ((150, 188, 232), (238, 242, 248))
BERRIES_PER_CLUSTER = 7


def paint_bush(
    seed: int,
    *,
    width: int = 1280,
    height: int = 960,
    berries: int = 60,
    berry_px: float = 44,
    shares: tuple[float, float, float] = (0.5, 0.15, 0.35),
) -> tuple[Pixels, Berries]:
    """RGB pixels and the berries in them: fewer than asked for only if no more fit. With none, ground and leaves."""
    picture = _Picture(np.random.default_rng(seed), width, height, berry_px)
    cover = 1.0 if berries else picture.random.choice([0, 0.05, 0.3, 1])
    picture.ground()
    picture.foliage(cover * 1.6, light=0.55)
    picture.blur(berry_px * 0.07 * cover)
    picture.foliage(cover * 0.8, light=0.8)
    picture.blur(berry_px * 0.02)
    picture.foliage(cover * 0.45, light=1.05)
    found = picture.fruit(berries, np.array(shares) / sum(shares))
    picture.blur(0.6)
    grain = picture.random.standard_normal((height, width, 1), np.float32) * 2
    return (picture.canvas + grain).clip(0, 255).astype(np.uint8), found


class _Picture:
    def __init__(self, random: np.random.Generator, width: int, height: int, berry_px: float) -> None:
        self.random, self.width, self.height, self.berry_px = random, width, height, berry_px
        self.canvas: Floats = np.zeros((height, width, 3), np.float32)
        self.sun = np.array([random.uniform(-0.6, 0.6), -0.55, 0.7], np.float32)
        self.sun /= np.linalg.norm(self.sun)

    def colour(self, pair: tuple[tuple[int, int, int], tuple[int, int, int]]) -> Floats:
        mix = self.random.random()
        return np.asarray(np.array([1 - mix, mix]) @ pair + self.random.normal(0, 4, 3), np.float32)

    def noise(self, grain_px: float, shape: tuple[int, ...]) -> Floats:
        """Smooth noise in about 0..1."""
        coarse = self.random.random([int(side / max(grain_px, 1)) + 2 for side in shape], np.float32)
        return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)

    def blur(self, sigma: float) -> None:
        if sigma > 0:
            cv2.GaussianBlur(self.canvas, (0, 0), sigma, dst=self.canvas)

    def ground(self) -> None:
        shape = (self.height, self.width)
        dark, pale = np.array(GROUNDS[self.random.integers(len(GROUNDS))], np.float32)
        texture = sum(self.noise(self.berry_px * grain, shape) for grain in (0.06, 0.2, 0.7, 4)) / 2 - 0.5
        self.canvas[:] = dark + np.asarray(texture)[..., None] * (pale - dark)
        for _ in range(min(3000, int(self.width * self.height / self.berry_px**2))):  # chips and blades
            start = self.random.random(2) * (self.width, self.height)
            end = start + self.random.normal(0, self.berry_px * 0.5, 2)
            self.line(np.array([start, end]), dark + self.random.random() * (pale - dark), self.berry_px * 0.05)
        horizon = int(self.height * self.random.uniform(-0.4, 0.4))
        if horizon > 0:
            clouds = self.noise(self.width / 4, (horizon, self.width))[..., None]
            self.canvas[:horizon] = SKY[0] + clouds * np.subtract(SKY[1], SKY[0])

    def line(self, points: NDArray[np.floating], colour: Floats, thickness: float) -> None:
        cv2.polylines(self.canvas, [points.astype(np.int32)], False, colour.tolist(), max(1, round(thickness)))

    def foliage(self, cover: float, light: float) -> None:
        """Leafy shoots, enough to hide `cover` times the picture if none overlapped."""
        leaf_px, leaves_per_shoot = max(self.berry_px * 3.2, 40), 7
        for _ in range(round(cover * self.width * self.height / (0.3 * leaf_px**2 * leaves_per_shoot))):
            headings = self.random.normal(-np.pi / 2, 0.8) + self.random.normal(0, 0.15, leaves_per_shoot).cumsum()
            nodes = (np.column_stack([np.cos(headings), np.sin(headings)]) * leaf_px * 0.5).cumsum(axis=0)
            nodes += self.random.random(2) * (self.width, self.height) - nodes.mean(axis=0)
            bark, green = self.colour(CANES) * light, self.colour(LEAVES) * light
            self.line(nodes, bark * 0.7, leaf_px * 0.045)
            self.line(nodes - leaf_px * 0.008, bark, leaf_px * 0.02)
            for index, (node, heading) in enumerate(zip(nodes, headings, strict=True)):
                angle = heading + (-1) ** index * self.random.uniform(0.5, 1.3)
                self.leaf(node, angle, leaf_px * self.random.uniform(0.65, 1.2), green * self.random.uniform(0.8, 1.25))

    def patch(self, x: float, y: float, reach_x: float, reach_y: float) -> tuple[Floats, Floats, Floats]:
        """The canvas around a point, with each pixel's offset from it."""
        left, right = (min(max(int(side), 0), self.width) for side in (x - reach_x, x + reach_x + 2))
        top, bottom = (min(max(int(side), 0), self.height) for side in (y - reach_y, y + reach_y + 2))
        across = np.arange(left, right, dtype=np.float32) - float(x)
        down = np.arange(top, bottom, dtype=np.float32) - float(y)
        return self.canvas[top:bottom, left:right], across[None], down[:, None]

    def leaf(self, stalk: Floats, angle: float, length: float, green: Floats) -> None:
        cos, sin, half = float(np.cos(angle)), float(np.sin(angle)), length / 2
        reach_x, reach_y = half * (abs(cos) * 0.6 + 0.6), half * (abs(sin) * 0.6 + 0.6)
        under, dx, dy = self.patch(stalk[0] + cos * half, stalk[1] + sin * half, reach_x, reach_y)
        along = (dx * cos + dy * sin) / half
        across = (dy * cos - dx * sin) / half + self.random.normal(0, 0.08) * along**2
        inside = self.random.uniform(0.25, 0.52) * (1 - along**2) - np.abs(across)
        fold = 1 + self.random.normal(0, 0.12) * np.sign(across) + self.random.normal(0, 0.14) * along
        midrib = np.maximum(0, 1 - np.abs(across) * 45)
        veins = np.maximum(0, np.cos((along - np.abs(across) * 1.2) * 24) - 0.85)
        gloss = np.maximum(0, 1 - (along - 0.1) ** 2 * 3 - (across - 0.15) ** 2 * 25) * self.random.uniform(0, 34)
        under *= (1 - 0.3 * (inside * 8 + 1).clip(0, 1))[..., None]
        paint = (fold + midrib * 0.35 + veins * 0.7)[..., None] * green + gloss[..., None]
        under += (paint - under) * (inside * half + 0.5).clip(0, 1)[..., None]

    def fruit(self, count: int, shares: NDArray[np.float64]) -> Berries:
        stages = self.random.choice(len(SKINS), count, p=shares)
        radii = self.berry_px / 2 * self.random.uniform(0.88, 1.12, count) * np.array([0.88, 1, 1.08])[stages]
        centres, hubs = self.arrange(radii)
        stages, radii = stages[: len(centres)], radii[: len(centres)]
        for centre, hub in zip(centres, hubs, strict=True):
            stalk = np.array([centre, hub - (0, self.berry_px), hub - (self.berry_px * 0.4, self.berry_px * 2.2)])
            self.line(stalk, self.colour(((128, 140, 70), (150, 104, 74))), self.berry_px * 0.06)
        for (x, y), radius, stage in zip(centres.tolist(), radii.tolist(), stages, strict=True):
            self.berry(x, y, radius, stage)
        return Berries.of(np.hstack([centres - radii[:, None], centres + radii[:, None]]), stages)

    def arrange(self, radii: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each berry's centre and its cluster's. Berries touch, and none hides much of another."""
        centres, hubs = np.zeros((2, len(radii), 2))
        size, first = np.array([self.width, self.height]), 0
        for index, radius in enumerate(radii):
            alone = index == 0 or self.random.random() < 1 / BERRIES_PER_CLUSTER
            for attempt in range(200):
                if alone or attempt >= 20:
                    first, centre = index, self.random.random(2) * size
                else:
                    neighbour, angle = self.random.integers(first, index), self.random.uniform(0, 2 * np.pi)
                    reach = (radius + radii[neighbour]) * 0.9
                    centre = centres[neighbour] + reach * np.array([np.cos(angle), np.sin(angle)])
                clear = np.hypot(*(centres[:index] - centre).T) >= (radii[:index] + radius) * 0.84
                if clear.all() and (centre >= radius).all() and (centre <= size - radius).all():
                    break
            else:
                return centres[:index], hubs[:index]
            centres[index] = centre
            hubs[index] = centres[first]
        return centres, hubs

    def berry(self, x: float, y: float, radius: float, stage: int) -> None:
        under, dx, dy = self.patch(x, y, radius * 1.5, radius * 1.5)
        dx, dy = dx / radius, dy / radius
        distance = np.hypot(dx, dy)
        dz = np.sqrt(np.maximum(0, 1 - distance**2))
        lit = np.maximum(0, dx * self.sun[0] + dy * self.sun[1] + dz * self.sun[2])
        # The wax is patchy, and shows most where the skin turns away from the eye.
        wax = 0.06 + 0.16 * (1 - dz) + 0.16 * self.noise(radius * 0.4, distance.shape) * self.random.uniform(0.4, 1.2)
        skin = self.colour(SKINS[stage])
        paint = (skin + (BLOOM - skin) * wax[..., None]) * (0.42 + 0.68 * lit)[..., None] + (lit**14 * 22)[..., None]

        facing, tilt = self.random.uniform(0, 2 * np.pi), self.random.uniform(0.1, 0.75)
        cos, sin = float(np.cos(facing)), float(np.sin(facing))
        radial, sideways = (dx * cos + dy * sin - tilt) / (1 - tilt**2) ** 0.5, dy * cos - dx * sin
        sepals = 1 + 0.14 * np.cos(5 * np.arctan2(sideways, radial) + facing)
        calyx = np.hypot(radial, sideways) / (self.random.uniform(0.24, 0.33) * sepals)
        paint *= (1 + 0.22 * np.maximum(0, 1 - np.abs(calyx - 1.1) * 4))[..., None]
        hollow = (skin * 0.3 + (14, 6, 4)) * (1 + 1.1 * np.maximum(0, 1 - np.abs(calyx - 0.3) * 4))[..., None]
        paint += (hollow - paint) * ((1 - calyx) * 5).clip(0, 0.9)[..., None]

        shadow = (1.3 - np.hypot(dx + self.sun[0] * 0.2, dy + self.sun[1] * 0.2)) * 2.5
        under *= (1 - 0.4 * shadow.clip(0, 1))[..., None]
        under += (paint - under) * ((1 - distance) * radius + 0.5).clip(0, 1)[..., None]

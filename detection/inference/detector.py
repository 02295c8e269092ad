"""A photo's berries: choose the scale, run the network over tiles, keep one box per berry."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from detection.berries import Berries
from detection.inference import scale as scales
from detection.inference.contrast import equalised
from detection.inference.cores import usable_cores
from detection.inference.manifest import STARTER, load_manifest
from detection.inference.session import Session
from detection.inference.suppression import berry_scores, suppress
from detection.inference.tiling import candidates_in
from detection.media.geometry import resize
from detection.media.photos import Photo, PhotoError

FAINT_SCORE = 0.05  # candidates down to this vote on a berry's box, and guide the looks that choose the scale
PHOTOS_AT_ONCE = 2  # one decodes while the other's tiles run
MAX_PIXELS_AT_ONCE = 120_000_000  # of the photos being decoded together, to stay under 1 GB

Pixels = NDArray[np.uint8]


class Detector:
    """Make one per process, after any fork. Results do not depend on the number of threads."""

    def __init__(self, model: Path | None = None, *, threads: int | None = None) -> None:
        self.manifest = load_manifest(model or STARTER)
        self._session = Session(model or STARTER, self.manifest)
        self._threads = threads or usable_cores()
        self._tiles = ThreadPoolExecutor(self._threads, "tile")

    @property
    def provider(self) -> str:
        return self._session.provider

    def detect(self, photo: Photo, min_score: float | None = None) -> Berries:
        """Boxes are in the upright photo's own pixels."""
        photo.release()  # a decode kept from an earlier use would give slightly other pixels, and other counts
        working = self.manifest.berry_px, self.manifest.near_gain
        scale = scales.choose_scale(photo.width, photo.height, photo.pixels, self._glance, *working)
        return self._find(photo.pixels(scale), photo.width, photo.height, min_score)

    def detect_each(self, photos: Iterable[Photo], min_score: float | None = None) -> Iterator[Berries | PhotoError]:
        """In order. A photo that cannot be decoded gives its error, and the rest go on."""

        def attempt(photo: Photo) -> Berries | PhotoError:
            try:
                return self.detect(photo, min_score)
            except PhotoError as error:
                return error

        at_once = min(PHOTOS_AT_ONCE, self._threads)
        started: deque[tuple[Future[Berries | PhotoError], int]] = deque()
        with ThreadPoolExecutor(at_once, "photo") as pool:
            for photo in photos:
                area = photo.width * photo.height
                while started and (len(started) > at_once or area + sum(a for _, a in started) > MAX_PIXELS_AT_ONCE):
                    yield started.popleft()[0].result()
                started.append((pool.submit(attempt, photo), area))
            while started:
                yield started.popleft()[0].result()

    def choose_scale(self, rgb: Pixels) -> float:
        """For a part of a video's frame, whose size says nothing of how near the camera is."""
        height, width = rgb.shape[:2]
        return scales.choose_scale(width, height, lambda s: _scaled(rgb, s), self._glance, self.manifest.berry_px)

    def detect_pixels(self, rgb: Pixels, scale: float, min_score: float | None = None) -> Berries:
        """At a scale that is already known, as for a video's frames. Boxes are in `rgb`'s pixels."""
        return self._find(_scaled(rgb, scale), rgb.shape[1], rgb.shape[0], min_score)

    def _glance(self, rgb: Pixels) -> Berries:
        return self._find(rgb, rgb.shape[1], rgb.shape[0], FAINT_SCORE)

    def _find(self, rgb: Pixels, width: int, height: int, min_score: float | None) -> Berries:
        manifest = self.manifest
        least = manifest.min_score if min_score is None else min_score

        def run(tile: Pixels) -> NDArray[np.float32]:
            found = self._session.run(tile)
            return np.asarray(found[berry_scores(found) >= min(least, FAINT_SCORE)])

        candidates = candidates_in(equalised(rgb, manifest.clahe), run, manifest.tile_px, self._tiles.map)
        berries = suppress(candidates)
        return berries[berries.scores >= least].moved((width / rgb.shape[1], height / rgb.shape[0]))


def _scaled(rgb: Pixels, scale: float) -> Pixels:
    return resize(rgb, max(1, round(rgb.shape[1] * scale)), max(1, round(rgb.shape[0] * scale)))

"""A few keyframes with their tracks drawn in, spread evenly over a recording of any length."""

import cv2

from detection.berries import Berries
from detection.inference.recording import Sample
from detection.inference.tracking import Tracks, centres_of
from detection.media import annotate
from detection.media.colour import Pixels
from detection.media.geometry import resize

MAX_SAMPLES = 12
SAMPLE_SIDE_PX = 1280
TRAIL_BERRY_WIDTHS = 1.5


class Sampler:
    def __init__(self) -> None:
        self.samples: list[Sample] = []
        self._offered, self._stride = 0, 1

    def offer(self, seconds: float, rgb: Pixels, berries: Berries, tracks: Tracks, view_scale: float) -> None:
        """`berries` are in the pixels of `rgb`, and `tracks` in those of the view."""
        if not len(berries):
            return
        if self._offered % self._stride == 0:
            self.samples.append(Sample(round(seconds, 3), _draw(rgb, berries, tracks, view_scale)))
            if len(self.samples) > MAX_SAMPLES:
                self.samples, self._stride = self.samples[::2], self._stride * 2
        self._offered += 1


def _draw(rgb: Pixels, berries: Berries, tracks: Tracks, view_scale: float) -> bytes:
    """Each berry has its track's number, and a tail towards where the previous keyframe had it."""
    scale = min(1, SAMPLE_SIDE_PX / max(rgb.shape))
    berries = berries.moved((scale, scale))
    canvas = annotate.draw_berries(resize(rgb, round(rgb.shape[1] * scale), round(rgb.shape[0] * scale)), berries)
    for centre, size, stage, track in zip(centres_of(berries), berries.sizes, berries.stages, tracks, strict=True):
        back = track["last_seen_at"] * scale / view_scale - centre
        if abs(back) > size:
            start, end = (centre + back / abs(back) * size * reach for reach in (0.5, TRAIL_BERRY_WIDTHS))
            cv2.line(canvas, _pixel(start), _pixel(end), annotate.STAGE_COLOURS[stage], 1, cv2.LINE_AA)
        annotate.write(canvas, str(track["number"]), _pixel(centre + complex(-8, 4)), 8)
    return annotate.to_jpeg(canvas)


def _pixel(point: complex) -> tuple[int, int]:
    return round(point.real), round(point.imag)

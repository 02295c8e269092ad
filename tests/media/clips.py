"""Clips of a shaky camera panning across a flat scene."""

from fractions import Fraction
from itertools import chain
from urllib.parse import urlencode

import av
import cv2
import numpy as np
import segno

FPS = 30


def route(length, speed, *, stop=30, back=0):
    """The camera's position in each frame: it stops a third of the way along, and steps back two thirds along."""
    first, second = length / 3, length * 2 / 3
    return [
        *np.arange(0, first, speed),
        *[first] * stop,
        *np.arange(first, second, speed),
        *np.arange(second, max(0, second - back), -speed),
        *np.arange(max(0, second - back), length, speed),
        length,
    ]


def pan(scene, width, positions, *, shake=4, seed=0, interpolation=cv2.INTER_LINEAR):
    """Frames `width` wide and as high as the scene, each shifted by about `shake` px and rolled a little."""
    random, height = np.random.default_rng(seed), scene.shape[0]
    sway = np.zeros(3)
    for position in positions:
        sway = 0.7 * sway + random.normal(0, shake * 0.7, 3)
        left = max(0, int(position) - 8 * shake)
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), np.degrees(sway[2] / width), 1)
        matrix[:, 2] += (position - left + sway[0], sway[1])
        near = scene[:, left : left + width + 16 * shake + 2]
        flags = interpolation | cv2.WARP_INVERSE_MAP
        yield cv2.warpAffine(near, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def write_clip(path, frames, *, times=None, rotation=0, tags=None, preset="ultrafast", crf=20, **stream_settings):
    """H.264 in MP4 or MOV, with its index first. `times` are the frames' seconds; `rotation` is anticlockwise."""
    frames = iter(frames)
    first = next(frames)
    with av.open(str(path), "w", options={"movflags": "faststart+use_metadata_tags"}) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream("libx264", FPS, {"preset": preset, "crf": str(crf)})
        stream.height, stream.width = first.shape[:2]
        stream.time_base = stream.codec_context.time_base = Fraction(1, 3000)
        if rotation:
            stream.set_display_rotation(rotation)
        for name, value in stream_settings.items():
            setattr(stream.codec_context, name, value)
        for index, pixels in enumerate(chain([first], frames)):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts, frame.time_base = round((times[index] if times else index / FPS) * 3000), Fraction(1, 3000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def with_label(scene, x, block, row, farm=1, module_px=3):
    """The scene with a row's QR label at its top, starting `x` px from the left."""
    url = "https://farm.example/walk/?" + urlencode({"farm": farm, "block": block, "row": row})
    dark = np.array(list(segno.make(url, error="m").matrix_iter(scale=module_px, border=4)), bool)
    labelled = scene.copy()
    labelled[12 : 12 + len(dark), x : x + len(dark)] = np.where(dark, 20, 240)[..., None]
    return labelled

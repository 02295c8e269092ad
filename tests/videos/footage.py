"""Small clips of a drawn hedge, whose berries are known."""

import tempfile
from functools import cache
from pathlib import Path

from tests.media.clips import pan, with_label, write_clip
from tests.media.dots import WIDTH, hedge

LENGTH, STEP = 2880, 48
SCENE, BERRIES = hedge(LENGTH)
FRAMES = (LENGTH - WIDTH) // STEP + 1
TAKEN = "2026-07-01T16:30:00Z"
CHUNK_BYTES = 100_000


@cache
def clip(first=0, last=FRAMES, *, taken=TAKEN, labels=()):
    """Those frames of one pan, at ten a second. Labels are (x, block, row, farm id)."""
    scene = SCENE
    for label in labels:
        scene = with_label(scene, *label)
    frames = pan(scene, WIDTH, [STEP * frame for frame in range(first, last)], shake=0)
    times = [frame / 10 for frame in range(last - first)]
    with tempfile.TemporaryDirectory() as folder:
        tags = {"creation_time": taken} if taken else {}
        return write_clip(Path(folder, "clip.mp4"), frames, times=times, tags=tags).read_bytes()

"""Video counts against stills, with speed and memory.

    python -m benchmarks.video PHOTO_FOLDER [--long]

The clips are shaky 1080p pans across the photos laid side by side, not real video of a row.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from detection.media.photos import open_photo
from tests.media.clips import FPS, pan, route, write_clip

WIDTH, HEIGHT = 1920, 1080
SLOW, FAST = 20, 110  # px a frame
STEP_BACK_PX = 1500
MAX_COUNT_ERROR, MAX_SHARE_ERROR_POINTS, MAX_MEMORY_GROWTH = 0.10, 3, 1.15


def count(*files):
    """`bluecast-edge count` in a process of its own: the total counts, seconds, CPU seconds and peak megabytes."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "detection.edge", "count", "--json", *files]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        counts, peak = Counter(), 0
        with tempfile.TemporaryFile() as lines:
            os.set_blocking(process.stdout.fileno(), False)
            # ru_maxrss would include this process's memory, which a child starts with.
            while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
                lines.write(process.stdout.read() or b"")
                status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
                peak = int(status[0]) / 1000 if status else peak
                time.sleep(0.05)
            lines.write(process.stdout.read() or b"")
            lines.seek(0)
            for line in lines:
                counts.update(json.loads(line)["counts"])
    if ended[1]:
        sys.exit("bluecast-edge count failed")
    return counts, time.perf_counter() - started, ended[2].ru_utime + ended[2].ru_stime, peak


def ripe_points(counts):
    return 100 * counts["ripe"] / counts.total()


def film(path, scene, speed):
    """One pan across the scene, with a stop and a step back. Returns the clip's seconds."""
    positions = route(scene.shape[1] - WIDTH, speed, stop=2 * FPS, back=STEP_BACK_PX)
    if not path.exists():
        # Cubic, because linear resampling would blur the clip in a way that a moving camera does not.
        write_clip(path, pan(scene, WIDTH, positions, interpolation=cv2.INTER_CUBIC), preset="superfast")
    return len(positions) / FPS


def main(photos, work, long):
    stills = []
    for path in sorted(photos.glob("*.jpg")):
        photo = open_photo(path)
        stills.append(photo.pixels(HEIGHT / photo.height))
        Image.fromarray(stills[-1]).save(work / f"still-{path.name}", quality=95)
    expected = count(*sorted(work.glob("still-*")))[0]
    print(f"{len(stills)} stills at {HEIGHT} px high: {expected.total()} berries, {ripe_points(expected):.1f}% ripe")

    scene, passed = np.hstack(stills), True
    for speed in (SLOW, FAST):
        length = film(work / f"{speed}.mp4", scene, speed)
        counts, seconds, cpu, peak = count(work / f"{speed}.mp4")
        error, shift = counts.total() / expected.total() - 1, ripe_points(counts) - ripe_points(expected)
        print(
            f"{speed} px a frame: {counts.total()} berries ({error:+.1%}), ripe share {shift:+.1f} points; "
            f"{length:.0f} s of video in {seconds:.1f} s ({cpu:.1f} s of CPU), {peak:.0f} MB"
        )
        passed &= abs(error) <= MAX_COUNT_ERROR and abs(shift) <= MAX_SHARE_ERROR_POINTS
        passed &= speed != SLOW or seconds <= length

    if long:
        peaks, part = [], scene[:, : 8 * WIDTH]
        for repeats in (1, 10):
            length = film(work / f"times-{repeats}.mp4", np.tile(part, (1, repeats, 1)), FAST)
            peaks.append(count(work / f"times-{repeats}.mp4")[3])
            print(f"A row {repeats} times as long: {length:.0f} s of video, {peaks[-1]:.0f} MB")
        passed &= peaks[1] <= peaks[0] * MAX_MEMORY_GROWTH
    return passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--long", action="store_true", help="also compare memory on a row ten times as long")
    parser.add_argument("--keep", type=Path, help="a folder to keep these photos' clips in, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (work := options.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        sys.exit(0 if main(options.photos, work, options.long) else "A figure misses its target.")

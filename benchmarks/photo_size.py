"""Time and peak memory of `bluecast-edge count`, start-up included, for one photo of each size. Linux only.

python -m benchmarks.photo_size

The photos are a real whole-bush photo, resized. The last is the hardest kind: the bush
repeated, so that the berries are as small as the detector takes.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import pillow_heif

from benchmarks.detector_data import COUNT, stitched

CASES = [  # width, height, suffix, repeats each way
    (4032, 3024, "jpg", 1),
    (4032, 3024, "heic", 1),
    (8064, 6048, "jpg", 1),
    (8064, 6048, "heic", 1),
    (16320, 12240, "jpg", 1),
    (8064, 6048, "jpg", 2),
]
# A child's peak memory starts from its parent's, so a small process in between does the measuring.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def main() -> None:
    bush = cv2.imread(str(stitched("val") / "uga-5250.jpg"))
    with tempfile.TemporaryDirectory() as folder:
        for width, height, suffix, repeats in CASES:
            path = Path(folder) / f"photo.{suffix}"
            pixels = cv2.resize(np.tile(bush, (repeats, repeats, 1)), (width, height))
            if suffix == "heic":
                heif = pillow_heif.from_bytes("BGR", (width, height), pixels.tobytes())
                heif.save(path, quality=40, enc_params={"preset": "ultrafast"})
            else:
                cv2.imwrite(str(path), pixels)
            start = time.perf_counter()
            line, peak_kb = subprocess.check_output([sys.executable, "-c", MEASURE, *COUNT, path]).splitlines()
            seconds, berries = time.perf_counter() - start, len(json.loads(line)["berries"])
            megapixels, megabytes = width * height / 1e6, int(peak_kb) / 1024
            print(f"{megapixels:3.0f} MP {suffix:4} {seconds:5.2f} s {megabytes:4.0f} MB {berries} berries")


if __name__ == "__main__":
    main()

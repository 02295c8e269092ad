"""File to counts beside both modes of the YOLOv8n peer: the same photos and cores, turn by turn in one run.

python -m benchmarks.detector_speed PEER_PYTHON [val|test] [--model PATH]

PEER_PYTHON is an environment of its own with `ultralytics sahi onnx onnxruntime onnxslim`, since Ultralytics is AGPL.
The peer's seconds leave out its start-up and a warm-up photo. Ours are the whole command's.
"""

import statistics
import subprocess
import sys
import time

from benchmarks.detector_data import SHARED, count, stitched

ROUNDS = 3


def main(peer_python: str, split: str = "test", *options: str) -> None:
    photos = sorted(stitched(split).glob("*.jpg"))

    def ours() -> float:
        start = time.perf_counter()
        count(photos, *options)
        return time.perf_counter() - start

    def peer(mode: str) -> float:
        command = [peer_python, SHARED / "tools" / "peer.py", mode, *photos]
        return float(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()[-1])

    rounds = [(ours(), peer("whole"), peer("sliced")) for _ in range(ROUNDS)]
    own = statistics.median(times[0] for times in rounds)
    for name, times in zip(
        ("bluecast-edge count", "peer, whole", "peer, sliced"), zip(*rounds, strict=True), strict=True
    ):
        median = statistics.median(times)
        print(f"{name:20} {median:6.2f} s ({min(times):.2f} to {max(times):.2f}), {median / own:.1f} times ours")


if __name__ == "__main__":
    main(*sys.argv[1:])

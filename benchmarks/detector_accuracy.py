"""Accuracy for each source of photos, steadiness under another light or size, and false berries.

python -m benchmarks.detector_accuracy [val|test] [--model PATH]
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.detector_data import FIELD, SHARED, count, stitched, tool


def totals(lines: str) -> np.ndarray:
    return np.sum([list(json.loads(line)["counts"].values()) for line in lines.splitlines()], axis=0)


def score(photos: Path, source: str, runs: list[str]) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for labels in photos.glob(f"{source}*.txt"):
            shutil.copy(labels, folder)
        files = [folder / "default.jsonl", folder / "low.jsonl"]
        for file, lines in zip(files, runs, strict=True):
            kept = [line for line in lines.splitlines() if Path(json.loads(line)["file"]).name.startswith(source)]
            file.write_text("\n".join(kept))
        return tool("score.py", folder, *files).strip()


def main(split: str = "val", *options: str) -> None:
    folder = stitched(split)
    photos = sorted(folder.glob("*.jpg"))
    runs = [count(photos, *options), count(photos, *options, "--min-score", "0.01")]
    for source in ("", "dcm", "uga"):
        print(f"{source or 'all':4}", score(folder, source, runs))

    varied = FIELD / f"{split}-varied"
    if not varied.exists():
        tool("vary.py", folder, varied)
    plain = totals(runs[0])
    for change in sorted(varied.iterdir()):
        changed = totals(count(sorted(change.glob("*.jpg")), *options))
        _, semi_ripe, ripe = 100 * (changed / changed.sum() - plain / plain.sum())
        moved = changed.sum() / plain.sum() - 1
        print(f"{change.name:8} count {moved:+.1%}, ripe share {ripe:+.1f} points, semi-ripe {semi_ripe:+.1f}")

    empty = sorted(path for path in (SHARED / "data" / "cameras").glob("*.*") if path.suffix != ".mp4")
    for line in map(json.loads, count(empty, *options).splitlines()):
        print(f"{len(line['berries'])} false berries in {Path(line['file']).name}")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The public field set as whole photos, and the commands that the detector's benchmarks share.

python -m benchmarks.detector_data    writes runs/field, the YOLO-layout set that the starter model is trained on
"""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
FIELD = ROOT / "runs" / "field"
COUNT = [str(Path(sys.executable).with_name("bluecast-edge")), "count", "--json"]


def tool(name: str, *arguments: Path | str) -> str:
    return subprocess.check_output([sys.executable, SHARED / "tools" / name, *arguments], text=True)


def stitched(split: str) -> Path:
    if not (FIELD / split).exists():
        tool("stitch.py", SHARED / "data" / "field", split, FIELD / split)
    return FIELD / split


def count(photos: list[Path], *options: str) -> str:
    return subprocess.check_output([*COUNT, *options, *photos], text=True)


if __name__ == "__main__":
    for name in ("train", "val", "test"):
        stitched(name)
    (FIELD / "data.yaml").write_text("train: train\nval: val\ntest: test\nnames: [immature, semi_ripe, ripe]\n")
    print(FIELD)

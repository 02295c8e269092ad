"""Time and peak memory of importing and exporting counts through the real commands, on SQLite.

python -m benchmarks.sheets [LINES ...]
"""

import os
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from tests.site import Site

BLOCKS, ROWS = 50, 40
MAX_EXPORT_MB = 300


def measured(site: Site, *arguments: str) -> float:
    """Runs the command, prints its cost and returns its peak memory in MB."""
    started = time.perf_counter()
    with (site.folder / "out").open("wb") as out:
        command = [site.bin / "bluecast", *arguments, "--farm", "Bench"]
        process = subprocess.Popen(command, env=site.env, cwd=site.folder, stdout=out)
        _pid, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(arguments)} failed")
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(f"  {' '.join(arguments[:2]):20} {seconds:6.1f} s  {cpu:6.1f} s of CPU  {peak_mb:5.0f} MB", flush=True)
    return peak_mb


def run(folder: Path, lines: int) -> None:
    site = Site(folder)
    places = [f"Block {block},{row}" for block in range(BLOCKS) for row in range(ROWS)]
    (folder / "rows.csv").write_text("block,row,plants\n" + "".join(f"{place},120\n" for place in places))
    with (folder / "counts.csv").open("w") as counts:
        counts.write("date,block,row,source,bushes,immature,semi_ripe,ripe\n")
        for n in range(lines):
            visit, place = divmod(n // 4, len(places))  # four photos of each row at a visit
            counts.write(f"{date(2024, 5, 1) + timedelta(visit)},{places[place]},photo,1,{n % 401},{n % 53},{n % 97}\n")
    site.run("create_farm", "Bench", "--timezone", "America/Los_Angeles")
    site.run("import_csv", "rows", "rows.csv", "--farm", "Bench")
    print(f"{lines:,} simulated counts")
    measured(site, "import_csv", "counts", "counts.csv")
    peak_mb = measured(site, "export_csv", "counts")
    with (folder / "out").open("rb") as exported:
        if sum(1 for _line in exported) != lines + 1 or peak_mb > MAX_EXPORT_MB:
            sys.exit(f"The export must have every line and stay under {MAX_EXPORT_MB} MB.")


if __name__ == "__main__":
    for size in sys.argv[1:] or ["50000", "500000"]:
        with tempfile.TemporaryDirectory() as scratch:
            run(Path(scratch), int(size))

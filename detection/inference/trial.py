"""Trying a model that someone else made, in a child process with limits, before anything relies on it."""

import subprocess
import sys
import tempfile
from pathlib import Path

from detection.inference.manifest import ModelError, load_manifest, read_model

TRIAL_SECONDS = 120


def try_model(model: Path) -> None:
    """Raises ModelError unless the file matches its manifest, stands alone, and counts a picture within the limits."""
    read_model(model, load_manifest(model))
    root = str(Path(__file__).parent.parent.parent)
    start = "import runpy, sys; sys.path.insert(0, sys.argv[1]); runpy.run_module(sys.argv[2], run_name='__main__')"
    command = [sys.executable, "-P", "-c", start, root, "detection.inference.trial_run", str(model.resolve())]
    with tempfile.TemporaryDirectory() as empty:
        try:
            child = subprocess.run(command, cwd=empty, capture_output=True, timeout=TRIAL_SECONDS, check=False)
        except subprocess.TimeoutExpired as error:
            raise ModelError(f"The model did not count a small picture within {TRIAL_SECONDS} seconds.") from error
    if child.returncode:
        reason = child.stdout.decode(errors="replace").strip()
        raise ModelError(reason or "The model ran out of memory, or crashed, on a small picture.")

"""The data folder: database, media, broker messages and the secret key of a one-machine site."""

import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

LEFTOVER_AGE_S = 2 * 24 * 3600  # another process may share the folder, and be a long way into a video


def prepare(folder: Path) -> Path:
    folder = folder.expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for part in ("broker/messages", "broker/control", "tmp"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    return folder


def clear_leftovers(scratch: Path) -> None:
    """A killed process leaves its temporary files, and is followed by a start."""
    for path in scratch.iterdir():
        with suppress(OSError):
            if time.time() - path.lstat().st_mtime > LEFTOVER_AGE_S:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def secret_key(folder: Path) -> str:
    """The site's own key, made on first use."""
    path = folder / "secret_key"
    with FileLock(folder / "secret_key.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()

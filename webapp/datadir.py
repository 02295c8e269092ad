"""The data folder: database, media, broker messages and the secret key of a one-machine site."""

import secrets
from pathlib import Path

from filelock import FileLock


def prepare(folder: Path) -> Path:
    folder = folder.expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for part in ("broker/messages", "broker/control", "tmp"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    return folder


def secret_key(folder: Path) -> str:
    """The site's own key, made on first use."""
    path = folder / "secret_key"
    with FileLock(folder / "secret_key.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()

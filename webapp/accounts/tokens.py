"""Secrets that are shown once and stored only as a hash."""

import hashlib
import secrets


def new_token() -> str:
    return secrets.token_urlsafe(32)


def token_hash(token: str) -> str:
    """256 random bits cannot be guessed, so they need no salt and no slow hash."""
    return hashlib.sha256(token.encode()).hexdigest()

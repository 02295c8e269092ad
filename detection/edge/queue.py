"""The device's durable state: one SQLite file, shared by `watch` and `sync`, that survives a power cut."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from detection.edge.errors import EdgeError
from detection.edge.items import Item, State

FORMAT_VERSION = 1
SCHEMA = (
    "CREATE TABLE items (id TEXT PRIMARY KEY, state TEXT NOT NULL, fields TEXT NOT NULL)",
    "CREATE INDEX items_by_state ON items (state)",
    "CREATE TABLE pictures (id TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE, jpeg BLOB NOT NULL)",
    # What has been counted, by content. It outlives the items, so that a file moved or copied is not counted again.
    "CREATE TABLE contents (sha256 TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE files (path BLOB PRIMARY KEY, signature TEXT NOT NULL, failure TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class Queue:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._db = sqlite3.connect(folder / "queue.sqlite3", timeout=60, isolation_level=None)
        self._db.execute("PRAGMA synchronous = EXTRA")
        self._db.execute("PRAGMA foreign_keys = ON")
        with self.transaction():
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            for statement in SCHEMA if version == 0 else ():
                self._db.execute(statement)
        if version > FORMAT_VERSION:
            self.close()
            raise EdgeError(f"The queue in {folder} was written by a newer bluecast-edge. Upgrade to send it.")

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def save(self, item: Item, picture: bytes | None = None) -> None:
        self._db.execute(
            "INSERT INTO items VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET state = ?2, fields = ?3",
            (item.id, item.state, json.dumps(vars(item))),
        )
        if picture:
            self._db.execute("INSERT OR REPLACE INTO pictures VALUES (?, ?)", (item.id, picture))

    def forget(self, item: Item) -> None:
        self._db.execute("DELETE FROM items WHERE id = ?", (item.id,))

    def items(self, state: State, limit: int = -1) -> list[Item]:
        """Oldest first."""
        return self._select("state = ? ORDER BY rowid LIMIT ?", state, limit)

    def find(self, prefix: str) -> list[Item]:
        return self._select("id >= ?1 AND id < ?1 || 'g'", prefix.lower())

    def count(self, *states: State) -> int:
        totals = dict(self._db.execute("SELECT state, count(*) FROM items GROUP BY state"))
        return sum(totals.get(state, 0) for state in states)

    def picture(self, item: Item) -> bytes | None:
        row = self._db.execute("SELECT jpeg FROM pictures WHERE id = ?", (item.id,)).fetchone()
        return row[0] if row else None

    def has_counted(self, sha256: str) -> bool:
        return self._db.execute("SELECT 1 FROM contents WHERE sha256 = ?", (sha256,)).fetchone() is not None

    def mark_counted(self, sha256: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO contents VALUES (?)", (sha256,))

    def mark_file(self, path: Path, signature: str, failure: str = "") -> None:
        self._db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", (bytes(path), signature, failure))

    def unmark_files(self, paths: Iterable[Path]) -> None:
        self._db.executemany("DELETE FROM files WHERE path = ?", ((bytes(path),) for path in paths))

    def files(self) -> dict[Path, tuple[str, str]]:
        """The signature that each file had when it was last read, and why it failed, if it did."""
        rows = self._db.execute("SELECT path, signature, failure FROM files")
        return {Path(os.fsdecode(path)): (signature, failure) for path, signature, failure in rows}

    def note(self, name: str, value: Any) -> None:
        self._db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))

    def noted(self, name: str) -> Any:
        row = self._db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def _select(self, where: str, *values: object) -> list[Item]:
        rows = self._db.execute(f"SELECT state, fields FROM items WHERE {where}", values)
        return [Item(**json.loads(fields) | {"state": State(state)}) for state, fields in rows]

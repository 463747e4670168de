"""progress.sqlite: finished work, kept so that an interrupted run can resume."""

import hashlib
import json
import sqlite3
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from cornerd.colmap.reports import CannotExportError

# Release 1.0.0 gave no version, and had only `results`, with features as JSON and bare matches.
FORMAT_VERSION = 2
_SCHEMA = """
CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE features (
    key TEXT PRIMARY KEY, width INTEGER NOT NULL, height INTEGER NOT NULL, count INTEGER NOT NULL,
    size INTEGER NOT NULL, preview BLOB NOT NULL, npz BLOB NOT NULL);
CREATE TABLE pairs (
    a INTEGER NOT NULL, b INTEGER NOT NULL, model BLOB, inliers BLOB, matches BLOB, UNIQUE (a, b));
INSERT INTO notes SELECT 'released', 'yes' WHERE EXISTS (SELECT 1 FROM results);
INSERT INTO notes SELECT 'detector', 'orb' WHERE EXISTS (SELECT 1 FROM results);
"""
# Results that arrive closer together than this share a commit.
COMMIT_SECONDS = 0.1

PairRow: TypeAlias = tuple[bytes, bytes, bytes] | tuple[None, None, None]
"""A model, its inliers and the matches. A pair that has no model keeps nothing."""


class Summary(NamedTuple):
    """What is known of a photo's features without loading them."""

    width: int
    height: int
    corners: int
    size: int
    """Their bytes."""


def key_for(*inputs: object) -> str:
    """Results are stored under all that decides them, so a stale one is never found."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()


class Store:
    """Each result is saved whole or not at all. Threads may share a store, but processes not."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        self._next_commit = 0.0
        self._database = sqlite3.connect(path, timeout=1, check_same_thread=False)
        try:
            self._prepare(path)
        except BaseException:
            self._database.close()
            raise

    def _prepare(self, path: Path) -> None:
        ((version,),) = self._database.execute("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise CannotExportError(
                f"{path} has format {version}, from a newer cornerd. "
                "Upgrade, or choose another workspace."
            )
        # A write-ahead log would write these gigabytes twice, and waiting for the disk would take
        # longer than computing them. The journal still guards against a killed process.
        self._database.executescript(
            "PRAGMA page_size = 65536; PRAGMA journal_mode = DELETE; PRAGMA synchronous = OFF;"
            "PRAGMA cache_size = -32768; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;"
            + (f"{_SCHEMA} PRAGMA user_version = {FORMAT_VERSION};" if version == 0 else "")
            + "COMMIT"
        )

    def close(self) -> None:
        with self._lock, closing(self._database):
            self._database.commit()

    def _row(self, query: str, *values: object) -> Any:
        with self._lock:
            return self._database.execute(query, values).fetchone()

    def _value(self, query: str, *values: object) -> Any:
        return (self._row(query, *values) or [None])[0]

    def _save(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self._lock:
            self._database.executemany(statement, rows)
            if time.monotonic() >= self._next_commit:
                self._database.commit()
                self._next_commit = time.monotonic() + COMMIT_SECONDS

    def note(self, name: str) -> str | None:
        value: str | None = self._value("SELECT value FROM notes WHERE name = ?", name)
        return value

    def save_note(self, name: str, value: str) -> None:
        self._save("REPLACE INTO notes VALUES (?, ?)", [(name, value)])

    def result(self, key: str) -> bytes | None:
        value: bytes | None = self._value("SELECT value FROM results WHERE key = ?", key)
        return value

    def save_result(self, key: str, value: bytes) -> None:
        self._save("REPLACE INTO results VALUES (?, ?)", [(key, value)])

    def summary(self, key: str) -> Summary | None:
        row = self._row("SELECT width, height, count, size FROM features WHERE key = ?", key)
        return Summary(*row) if row else None

    def features(self, key: str) -> bytes:
        return bytes(self._value("SELECT npz FROM features WHERE key = ?", key))

    def preview(self, key: str) -> bytes:
        return bytes(self._value("SELECT preview FROM features WHERE key = ?", key))

    def save_features(self, key: str, summary: Summary, preview: bytes, npz: bytes) -> None:
        row = (key, *summary, preview, npz)
        self._save("INSERT OR IGNORE INTO features VALUES (?, ?, ?, ?, ?, ?, ?)", [row])

    def pair(self, a: int, b: int) -> PairRow | None:
        query = "SELECT model, inliers, matches FROM pairs WHERE a = ? AND b = ?"
        row: PairRow | None = self._row(query, a, b)
        return row

    def save_pairs(self, pairs: Iterable[tuple[int, int, PairRow]]) -> None:
        rows = [(a, b, *row) for a, b, row in pairs]
        self._save("INSERT OR IGNORE INTO pairs VALUES (?, ?, ?, ?, ?)", rows)

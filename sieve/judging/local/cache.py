"""Model outputs kept between runs, under digests of their inputs. No text is stored."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

_MOST_ROWS = 500_000
_SECONDS_TO_WAIT = 2


def digest(*parts: str) -> bytes:
    """Return the key for an input."""
    return hashlib.sha256(json.dumps(parts).encode()).digest()[:16]


class Cache:
    """A table on disk. When it is locked, damaged or read-only, it only misses."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Return the values that are stored."""
        found: dict[bytes, bytes] = {}
        with suppress(sqlite3.Error, OSError), self._open() as store:
            for key in keys:
                found.update(store.execute("SELECT key, value FROM outputs WHERE key = ?", (key,)))
        return found

    def write(self, values: Mapping[bytes, bytes]) -> None:
        """Store values, and forget the oldest when there are too many."""
        with suppress(sqlite3.Error, OSError), self._open() as store:
            store.executemany("INSERT OR REPLACE INTO outputs VALUES (?, ?)", values.items())
            store.execute(
                "DELETE FROM outputs WHERE rowid <= (SELECT max(rowid) FROM outputs) - ?",
                (_MOST_ROWS,),
            )

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.touch(mode=0o600)
        with closing(sqlite3.connect(self._path, timeout=_SECONDS_TO_WAIT)) as store, store:
            store.execute("CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB)")
            yield store

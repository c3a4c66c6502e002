"""Consult a live SQLite database without blocking it, changing it or leaving files beside it."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from sieve.memory.file import MemoryFile
from sieve.records.errors import InputError
from sieve.system import limits
from sieve.system.decoding import reading
from sieve.system.processes import scratch

T = TypeVar("T")
Cells = dict[str, Any]
"""A row, by the names of its columns."""

_ATTEMPTS = 8
_SIDE_FILES = ("-wal", "-journal")
_HOLDS_KEYS = "openclaw-agent.sqlite"


def consult(file: MemoryFile, work: Callable[[sqlite3.Connection], T]) -> T:
    """Run `work` on one consistent state of the database, again if a writer got in between."""
    for attempt in range(_ATTEMPTS):
        time.sleep(attempt / 20)
        # SQLite itself keeps a reader consistent while the write-ahead log is in use.
        is_guarded = file.data is not None or file.has_open_log()
        stamp = _stamp(file.path)
        try:
            with reading(file.path), _connect(file) as connection:
                result = work(_restricted(connection))
        except (sqlite3.Error, UnicodeError) as error:
            if stamp == _stamp(file.path):
                raise _unreadable(file, error) from error
        else:
            if is_guarded or stamp == _stamp(file.path):
                return result
    raise InputError(f"{file.path} kept changing while it was read.", hint="Try again shortly.")


def select(file: MemoryFile, query: str) -> list[Cells]:
    """Return the rows of one query."""
    return consult(file, lambda connection: rows(connection, query))


def rows(connection: sqlite3.Connection, query: str, *parameters: object) -> list[Cells]:
    """Return rows by column name. Bytes that are text become text, and other bytes None."""
    cursor = connection.execute(query, parameters)
    found: list[Cells] = []
    size = 0
    for row in cursor:
        names = (column[0] for column in cursor.description)
        found.append(dict(zip(names, map(_readable, row), strict=True)))
        size += sum(len(cell) for cell in found[-1].values() if isinstance(cell, str))
        limits.check_size("The text in the database", size, limits.FILE_BYTES)
        if len(found) > limits.CLAIMS:
            raise limits.exceeded("The database", f"{limits.CLAIMS:,} rows")
    return found


def tables(file: MemoryFile) -> dict[str, set[str]]:
    """Return the columns of each ordinary table; nothing for a file that is no database."""
    columns: dict[str, set[str]] = {}
    if file.is_database:
        for row in select(
            file,
            "SELECT t.name AS table_name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
            " WHERE t.type = 'table' AND t.rootpage > 0",
        ):
            columns.setdefault(row["table_name"], set()).add(row["name"])
    return columns


def back_up(file: MemoryFile, target: Path) -> None:
    """Write a consistent copy, with what is still in the write-ahead log."""
    with closing(sqlite3.connect(target)) as copy:
        consult(file, lambda connection: connection.backup(copy))
    shutil.copymode(file.path, target)


@contextmanager
def _connect(file: MemoryFile) -> Iterator[sqlite3.Connection]:
    if file.data is not None:
        with closing(sqlite3.connect(":memory:")) as connection:
            # Bytes 18 and 19 may ask for a write-ahead log, which cannot be had in memory.
            connection.deserialize(file.data[:18] + b"\1\1" + file.data[20:])
            yield connection
        return
    path = file.path.resolve()
    limits.check_size(str(file.path), path.stat().st_size, limits.LOG_BYTES)
    sides = [side for side in _SIDE_FILES if Path(f"{path}{side}").exists()]
    if file.has_open_log() or not sides:
        # Plain read-only mode would create the log's files, or lock out a writer.
        mode = "readonly_shm=1" if sides else "immutable=1"
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&{mode}", uri=True)) as connection:
            yield connection
        return
    if path.name == _HOLDS_KEYS:
        raise InputError(
            f"{file.path} has an unfinished write. It holds API keys, so Sieve does not copy it.",
            hint="Start OpenClaw, which recovers it, and try again.",
        )
    # Recovering from an unfinished write changes the database, so it is done on a copy.
    with scratch() as folder:
        for side in ("", *sides):
            try:
                shutil.copyfile(f"{path}{side}", Path(folder, f"copy{side}"))
            except FileNotFoundError as error:
                raise sqlite3.OperationalError("a write ended meanwhile") from error
        with closing(sqlite3.connect(Path(folder, "copy"))) as connection:
            yield connection


def _restricted(connection: sqlite3.Connection) -> sqlite3.Connection:
    deadline = time.monotonic() + limits.QUERY_SECONDS
    connection.text_factory = lambda data: data.decode(errors="replace")
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.FILE_BYTES)
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
    connection.executescript("PRAGMA query_only = ON; BEGIN")
    return connection


def _stamp(path: Path) -> list[tuple[int, int] | None]:
    stamps: list[tuple[int, int] | None] = []
    for side in ("", *_SIDE_FILES):
        try:
            status = Path(f"{path.resolve()}{side}").stat()
            stamps.append((status.st_size, status.st_mtime_ns))
        except OSError:
            stamps.append(None)
    return stamps


def _readable(cell: object) -> object:
    if not isinstance(cell, bytes):
        return cell
    try:
        return None if b"\0" in cell else cell.decode()
    except UnicodeDecodeError:
        return None


def _unreadable(file: MemoryFile, error: Exception) -> InputError:
    if str(error) == "interrupted":
        return limits.exceeded(f"The query on {file.path}", f"{limits.QUERY_SECONDS} seconds")
    if str(error) == "string or blob too big":
        return limits.exceeded(f"A value in {file.path}", limits.megabytes(limits.FILE_BYTES))
    return InputError(
        f"The database {file.path} cannot be read: {error}.",
        hint="Give one SELECT statement, and check it in the sqlite3 shell."
        if file.query
        else "Check it with `PRAGMA integrity_check` in the sqlite3 shell.",
    )

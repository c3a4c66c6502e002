"""What a reader is given and what it must offer: the seam that plug-ins use too."""

import io
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, Protocol, runtime_checkable

from sieve.memory.draft import Draft
from sieve.records.errors import InputError
from sieve.records.memory import Snapshot, Version
from sieve.system import limits
from sieve.system.decoding import HEAD_BYTES, WIDE_MARKS, decode, is_binary, reading, to_text

_SNIFFED_ROWS = 40
_SQLITE = b"SQLite format 3\0"


History = Iterator[Callable[[], Version]]
"""Versions from the first on, each split only if it is called for."""


@dataclass(frozen=True)
class MemoryFile:
    """A file, read only as needed. Its content is `data` if given, and else is at `path`."""

    name: str
    """The path within the memory, which claims carry."""
    path: Path
    data: bytes | None = None
    is_source: bool = False
    query: str | None = None
    """The SQL that the keeper gave, for a database."""
    repeated_keys: set[str] = field(default_factory=set, init=False, compare=False)
    """Keys that stood twice in one object of the JSON parsed so far; the last value counts."""

    def draft(self) -> Draft:
        """Start a snapshot of this file."""
        return Draft(self.name, is_source=self.is_source)

    @cached_property
    def head(self) -> bytes:
        """The first bytes."""
        if self.has_open_log():
            # Closing a database's file drops every lock that this process holds on it, and
            # the being may be running in this process.
            return _SQLITE + bytes(len(_SQLITE))
        with reading(self.path), self._open() as stream:
            return stream.read(HEAD_BYTES)

    @property
    def is_database(self) -> bool:
        """Whether the file is a SQLite database."""
        return self.head.startswith(_SQLITE)

    def has_open_log(self) -> bool:
        """Tell whether SQLite's write-ahead log and its index lie beside the file."""
        path = os.path.realpath(self.path)
        return self.data is None and all(map(os.path.exists, (f"{path}-wal", f"{path}-shm")))

    @cached_property
    def text(self) -> str:
        """The whole text, decoded but not yet redacted."""
        with reading(self.path), self._open() as stream:
            limits.check_size(str(self.path), _size(stream), limits.FILE_BYTES)
            return decode(stream.read(), path=str(self.path))

    @cached_property
    def opening(self) -> str:
        """The first character that is not white space; empty for a binary file."""
        lines = () if is_binary(self.head) else self._lines()
        return next((line.lstrip()[0] for _, line in lines), "")

    @cached_property
    def value(self) -> Any:
        """The file as one JSON value, or None if it is something else."""
        is_log = self.opening == "{" and len(self.first_rows) > 1
        if is_log or self.opening not in ("{", "[", '"'):
            return None
        with suppress(ValueError):
            value = self.parse(self.text)
            value = self.parse(value) if isinstance(value, str) else value
            return value if isinstance(value, dict | list) else None
        return None

    @cached_property
    def first_rows(self) -> list[dict[str, Any]]:
        """The objects on the first lines, by which a log is recognised; none if it is no log."""
        rows: list[Any] = self._array()[:_SNIFFED_ROWS]
        if self.opening == "{":
            with suppress(ValueError):
                for _, line in islice(self._lines(), _SNIFFED_ROWS):
                    rows += [self.parse(line)]
        return [row for row in rows if isinstance(row, dict)]

    def rows(self, *, growing: bool = True) -> Iterator[Any]:
        """Stream the rows of a log. One that is `growing` may end in half a row."""
        yield from self._array()
        for number, line in () if self._array() else self._lines():
            try:
                yield self.parse(line)
            except ValueError as error:
                if not (growing and self.first_rows) or line.endswith("\n"):
                    raise InputError(
                        f"Line {number} of {self.path} is not valid JSON.",
                        hint="Mend or remove that line in a copy, and give Sieve the copy.",
                    ) from error

    def parse(self, text: str) -> Any:
        """Parse JSON from this file; raises ValueError where it is none."""
        try:
            return json.loads(text, strict=False, object_pairs_hook=self._object)
        except RecursionError as error:
            raise limits.exceeded(str(self.path), f"{limits.NESTING} levels of nesting") from error

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        value = dict(pairs)
        if len(value) < len(pairs):
            counts = Counter(key for key, _ in pairs)
            self.repeated_keys.update(key for key in value if counts[key] > 1)
        return value

    def _array(self) -> list[Any]:
        """Return the rows of a log that was saved as one JSON array."""
        return self.value if self.opening == "[" and isinstance(self.value, list) else []

    def _lines(self) -> Iterator[tuple[int, str]]:
        if self.head.startswith(WIDE_MARKS) or (b"\r" in self.head and b"\n" not in self.head):
            lines: Iterator[str] = io.StringIO(self.text)
        else:
            lines = self._stream_lines()
        return ((number, line) for number, line in enumerate(lines, 1) if line.strip())

    def _stream_lines(self) -> Iterator[str]:
        with reading(self.path), self._open() as stream:
            limits.check_size(str(self.path), _size(stream), limits.LOG_BYTES)
            for line in iter(partial(stream.readline, limits.FILE_BYTES + 1), b""):
                limits.check_size(f"A line of {self.path}", len(line), limits.FILE_BYTES)
                try:
                    yield to_text(line, path=str(self.path))
                except InputError:
                    # The last line of a growing log may stop in the middle of a character.
                    if line.endswith(b"\n"):
                        raise
                    yield "\ufffd"

    def _open(self) -> IO[bytes]:
        return self.path.open("rb") if self.data is None else io.BytesIO(self.data)


class Reader(Protocol):
    """Reads one format, which it recognises by content."""

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Return what the file holds now, or None if it is in another format."""


@runtime_checkable
class HistoryReader(Protocol):
    """What a reader adds when its format keeps earlier versions."""

    def history(self, file: MemoryFile) -> History | None:
        """Return the versions in the file, or None if it is in another format."""


def _size(stream: IO[bytes]) -> int:
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    return size

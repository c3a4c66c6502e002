"""The seam between Sieve and a memory format."""

from collections.abc import Callable, Iterator
from typing import Protocol, runtime_checkable

from sieve.memory.file import MemoryFile
from sieve.records.memory import Snapshot, Version

History = Iterator[Callable[[], Version]]
"""Versions from the first on, each split only if it is called for."""


class Reader(Protocol):
    """Reads one format, which it recognises by content."""

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Return what the file holds now, or None if it is in another format."""


@runtime_checkable
class HistoryReader(Protocol):
    """What a reader adds when its format keeps earlier versions."""

    def history(self, file: MemoryFile) -> History | None:
        """Return the versions in the file, or None if it is in another format."""

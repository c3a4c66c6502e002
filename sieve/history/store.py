"""Small records that history keeps in the household's folder, and never in a memory."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from filelock import FileLock

from sieve.records.base import Record
from sieve.system.files import private_folder, write_private
from sieve.system.paths import household_home

R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Shelf(Generic[R]):
    """A folder of records, one file to a key. Reading makes nothing."""

    name: str
    kind: type[R]

    def get(self, key: str) -> R | None:
        """Return the record under a key."""
        path = self._path(key)
        return self._read(path) if path.exists() else None

    def every(self) -> list[R]:
        """Return all the records."""
        return [self._read(path) for path in sorted(self._folder.glob("*.json"))]

    def put(self, key: str, record: R) -> None:
        """Store a record in place of any other under its key."""
        write_private(self._path(key), record.to_bytes())

    def remove(self, key: str) -> None:
        """Forget a record."""
        self._path(key).unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out while a record is read and put back."""
        private_folder(household_home())
        with FileLock(private_folder(self._folder) / ".lock"):
            yield

    @property
    def _folder(self) -> Path:
        return household_home() / "history" / self.name

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()[:32]
        return self._folder / f"{name}.json"

    def _read(self, path: Path) -> R:
        return self.kind.from_bytes(path.read_bytes(), what=str(path))

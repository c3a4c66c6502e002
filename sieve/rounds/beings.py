"""The beings of a household: one TOML file each, which the keeper may edit."""

from collections.abc import Iterator
from pathlib import Path

from sieve.memory.settings import read_toml, to_toml
from sieve.records.beings import Being
from sieve.records.errors import InputError
from sieve.sealing.files import private_folder, write_private


class Beings:
    """A folder of beings."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def names(self) -> list[str]:
        """Return their names, in order."""
        return sorted(path.stem for path in self._folder.glob("*.toml"))

    def __iter__(self) -> Iterator[Being]:
        return (self[name] for name in self.names())

    def __contains__(self, name: str) -> bool:
        return name in self.names()

    def __getitem__(self, name: str) -> Being:
        if name not in self:
            known = f"This household has: {', '.join(self.names())}. " if self.names() else ""
            raise InputError(
                f"There is no being called {name!r}.",
                hint=f"{known}Add one with: sieve add NAME --memory PATH",
            )
        return read_toml(self.path(name), Being, defaults={"name": name}).replace(name=name)

    def path(self, name: str) -> Path:
        """Return the file that describes a being."""
        return self._folder / f"{name}.toml"

    def save(self, being: Being) -> None:
        """Write a being's file."""
        private_folder(self._folder)
        write_private(self.path(being.name), to_toml(being))

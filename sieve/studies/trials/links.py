"""One round of a trial, and what any being in a trial must be able to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from sieve.records.errors import InputError
from sieve.records.household import Being
from sieve.records.plans import StudyCell
from sieve.records.studies import Study
from sieve.system.files import write_private


@dataclass(frozen=True)
class Link:
    """One round of a trial, and where it works."""

    study: Study
    cell: StudyCell
    name: str
    """That of the being which stands for its chain in the ledger."""
    home: Path
    """The folder of all this subject's chains."""

    @property
    def folder(self) -> Path:
        """Where this link's memory is."""
        return self.home / self.name / str(self.cell.link)

    @property
    def previous(self) -> Path:
        """Where the memory that it starts from is."""
        return self.folder.with_name(str(self.cell.link - 1))


class Subject(Protocol):
    """A memory and a way to consolidate it."""

    @property
    def name(self) -> str:
        """What the comparison calls it."""

    def announce(self, links: Sequence[Link]) -> None:
        """Say what the links will cost, and raise a SieveError now if they are sure to fail."""

    def freeze(self, study: Study, home: Path) -> None:
        """Fix, once, what every chain starts from."""

    def stage(self, link: Link) -> Being:
        """Fill the link's empty folder, and return the being that lives there."""

    def consolidate(self, link: Link, being: Being) -> None:
        """Consolidate the staged being, or raise a ConsolidationError."""

    def tidy(self, home: Path) -> None:
        """Remove what must not outlast the trial."""


def save_being(being: Being, folder: Path) -> None:
    """Note where a staged being's texts are, for a trial that is resumed."""
    write_private(folder / "being.json", being.to_bytes())


def load_being(folder: Path) -> Being:
    """Return the being that was staged in a folder."""
    return Being.from_bytes(read_staged(folder / "being.json"))


def read_staged(path: Path) -> bytes:
    """Read what an earlier step of the trial left."""
    if not path.exists():
        raise InputError(
            f"The trial cannot go on, because {path} is gone.",
            hint="Restore the trial's folder, or make a new study: sieve study new --from FILE",
        )
    return path.read_bytes()

"""A staged round's files: the memory as it was, the copy that is consolidated, and the swap.

They lie in the household's folder as `staged/BEING/NUMBER/old` and `new`, and are not redacted.
"""

import hashlib
import os
import shutil
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from sieve.household.snapshots import read_after
from sieve.memory.database import consult
from sieve.memory.file import MemoryFile
from sieve.memory.names import is_leftover
from sieve.memory.read import copy_memory, list_files
from sieve.memory.spec import Spec
from sieve.records.entries import Staged
from sieve.records.errors import InputError
from sieve.records.household import Being
from sieve.records.rounds import CopyPlaces
from sieve.rounds.round import Round
from sieve.system.files import private_folder
from sieve.system.swap import clear_up, swap_database, swap_files
from sieve.system.watchdog import remove_folder

STAGED_FOLDER = "staged"
KEPT_ROUNDS = 7
"""A being keeps the files of so many applied rounds, and of so many others."""

_JOURNAL, _RESCUED = "swap", "rescued"
_DATABASE_HEADER = 100
"""These bytes count a database's writes, so they differ between it and a true copy."""


class MemoryChangedError(InputError):
    """The live memory is no longer the one that was copied."""

    exit_status = 1

    def __init__(self, hint: str | None = None) -> None:
        super().__init__("The live memory has changed since it was copied.", hint=hint)


@dataclass(frozen=True)
class StagedCopy:
    """The files of one staged round."""

    folder: Path
    places: CopyPlaces

    @classmethod
    def make(cls, staged: Round, being: Being) -> "StagedCopy":
        """Copy the live memory twice, and let the files of the oldest rounds go."""
        folder = folder_of(staged)
        private_folder(folder.parents[1])
        remove_folder(str(folder))
        _prune(folder.parent)
        old = copy_memory(being.memory, folder / "old")
        shutil.copytree(folder / "old", folder / "new")
        return cls(folder, CopyPlaces(live=being.memory, inside=old[len(str(folder / "old")) :]))

    @classmethod
    def of(cls, audited: Round) -> "StagedCopy | None":
        """Return a round's copy, if it is staged and not erased."""
        entry = audited.state.last(Staged)
        if entry is None or audited.records.erased:
            return None
        return cls(folder_of(audited), audited.records.read(entry.blobs["places"], CopyPlaces))

    @property
    def old(self) -> str:
        """The memory as it was."""
        return f"{self.folder / 'old'}{self.places.inside}"

    @property
    def new(self) -> str:
        """The copy for the consolidation."""
        return f"{self.folder / 'new'}{self.places.inside}"

    @property
    def journal(self) -> Path:
        """A file that exists from the start of a swap until its outcome is in the ledger."""
        return self.folder / _JOURNAL

    def changes(self) -> dict[str, str | None]:
        """Return a digest of each file that the consolidation changed; None if it is deleted."""
        old, new = _digests(self.old), _digests(self.new)
        root = Spec.parse(self.new).root
        # A file may be left in its place, and only no longer be read as a part of the memory.
        new |= {name: _digest(root / name) for name in old.keys() - new if (root / name).is_file()}
        return {name: new.get(name) for name in old | new if old.get(name) != new.get(name)}

    def left_out(self) -> list[str]:
        """List what the consolidation wrote beside the memory, which no audit has read."""
        root, known = Spec.parse(self.new).root, _digests(self.old) | _digests(self.new)
        names = (path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())
        return sorted(name for name in names if name not in known and not is_leftover(name))

    def is_live_unchanged(self) -> bool:
        """Tell whether the live memory is still, byte for byte, what was copied."""
        return _digests(self.places.live) == _digests(self.old)

    def is_live_new(self) -> bool:
        """Tell whether the live memory holds all that the consolidation changed."""
        root = Spec.parse(self.places.live).root
        return all(
            digest == (_digest(root / name) if (root / name).is_file() else None)
            for name, digest in self.changes().items()
        )

    def swap(self) -> None:
        """Change the live memory as the copy was changed. OSError says why that cannot be done."""
        live, new = Spec.parse(self.places.live).root, Spec.parse(self.new).root
        old, changed = _digests(self.old), self.changes()
        if not self.is_live_unchanged():
            raise MemoryChangedError
        if not changed:
            return

        def check(locked: sqlite3.Connection | None = None) -> None:
            if not (_pages(locked) == old[name] if locked else self.is_live_unchanged()):
                raise MemoryChangedError

        for name in changed:
            if name not in old and os.path.lexists(live / name):
                raise OSError(f"{live / name} exists, and was not among the files that were copied")
            if name in old and MemoryFile(name, live / name).is_database:
                if len(changed) > 1 or not changed[name]:
                    raise OSError(f"the database {name} can only be rewritten, and only by itself")
                swap_database(live / name, new / name, self.journal, check)
                return
        # A link that is deleted goes, and one that is written to leads to the file to replace.
        changes = dict(
            ((live / name).resolve(), new / name) if digest else (_unfollowed(live / name), None)
            for name, digest in changed.items()
        )
        outside = [path for path in changes if not path.is_relative_to(live.resolve())]
        if outside and len(changes) > 1:
            raise OSError(f"several files change, and one is a link to {outside[0]}")
        swap_files(changes, self.journal, check)

    def clear_up(self) -> None:
        """Remove what a swap left beside the live memory."""
        clear_up(self.journal, self.folder / _RESCUED)

    def drop_new(self) -> None:
        """Remove the consolidated copy, which the live memory has become."""
        remove_folder(str(self.folder / "new"))


def folder_of(audited: Round) -> Path:
    """Return where a round's copies are, if it has any."""
    return audited.household.home / STAGED_FOLDER / audited.being / str(audited.records.plan.number)


def on_copy(audited: Round, being: Being) -> Being:
    """Return the being as a round sees it: with the copy for its memory, if the round is staged."""
    copy = StagedCopy.of(audited)
    return being.replace(memory=copy.new) if copy else being


def erase_copy(audited: Round) -> None:
    """Delete a round's copies, and whatever a swap of theirs left beside the memory."""
    folder = folder_of(audited)
    if (folder / _JOURNAL).exists():
        clear_up(folder / _JOURNAL, folder / _RESCUED)
    remove_folder(str(folder))


def unfinished_swaps(home: Path, being: str) -> list[int]:
    """List the numbers of the rounds whose swap was begun, and not seen to its end."""
    journals = (home / STAGED_FOLDER / being).glob(f"*/{_JOURNAL}")
    return sorted(int(journal.parent.name) for journal in journals)


def is_as_audited(audited: Round, being: Being) -> bool:
    """Tell whether the copy still holds the text that was captured."""
    after = audited.records.consolidation.after
    return read_after(on_copy(audited, being), after).documents == after.documents


def _prune(folder: Path) -> None:
    rounds = sorted(folder.glob("[0-9]*"), key=lambda each: (len(each.name), each.name))
    for is_applied in (True, False):
        alike = [each for each in rounds if (each / "new").exists() != is_applied]
        for each in alike[: -KEPT_ROUNDS + 1]:
            remove_folder(str(each))


def _unfollowed(path: Path) -> Path:
    return path.parent.resolve() / path.name


def _digests(memory: str) -> dict[str, str]:
    """Return a digest of each file of a memory. One that is gone has none."""
    spec = Spec.parse(memory)
    if not (spec.path.exists() if spec.is_file else spec.root.exists() and spec.names()):
        return {}
    return {file.name: _digest(file.path) for file in list_files(spec)}


def _digest(path: Path) -> str:
    if (file := MemoryFile(path.name, path)).is_database:
        return consult(file, _pages)
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _pages(database: sqlite3.Connection) -> str:
    return hashlib.sha256(memoryview(database.serialize())[_DATABASE_HEADER:]).hexdigest()

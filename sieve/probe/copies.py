"""Copies of a memory to be probed. They lie in a private scratch folder and are thrown away."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sieve.memory.read import copy_memory, read_memory
from sieve.memory.readers.generic import auto_memory_tail
from sieve.memory.spec import Spec
from sieve.records.errors import InputError
from sieve.records.memory import Document, Snapshot


@dataclass(frozen=True)
class Copy:
    """A memory, or notes, as files."""

    folder: Path
    spec: str
    """The file, folder, glob or query, which starts with `folder`."""

    def clone(self, folder: Path) -> "Copy":
        """Copy it again."""
        shutil.copytree(self.folder, folder)
        return Copy(folder, f"{folder}{self.spec.removeprefix(str(self.folder))}")


@dataclass(frozen=True)
class Fork:
    """All that the being has for one question."""

    memory: Snapshot
    notes: Snapshot | None = None
    paths: Mapping[str, str] = field(default_factory=dict)
    """The same as files: `SIEVE_MEMORY`, and `SIEVE_NOTES` if the being keeps notes."""


@dataclass(frozen=True)
class Original:
    """What forks are made from. The being is never told of these files, so they stay the same."""

    memory: Snapshot
    notes: Snapshot | None = None
    copies: Mapping[str, Copy] = field(default_factory=dict)
    """By the variable that names them to a command."""

    @contextmanager
    def fork(self) -> Iterator[tuple[Fork, Path | None]]:
        """Yield a fresh fork and the folder of its files."""
        if not self.copies:
            yield Fork(self.memory, self.notes), None
            return
        with scratch() as folder:
            paths = {
                variable: copy.clone(folder / variable.removeprefix("SIEVE_").lower()).spec
                for variable, copy in self.copies.items()
            }
            yield Fork(self.memory, self.notes, paths), folder


@contextmanager
def scratch() -> Iterator[Path]:
    """Yield a folder that only its owner can read, and remove it afterwards."""
    with tempfile.TemporaryDirectory(prefix="sieve-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def stamps(folder: Path | str | None) -> dict[str, tuple[int, int]]:
    """Return each file's size and time of writing, to tell afterwards whether any changed."""
    found: dict[str, tuple[int, int]] = {}
    with suppress(OSError):
        for entry in os.scandir(folder) if folder else ():
            if entry.is_dir(follow_symlinks=False):
                found |= stamps(entry.path)
            # Merely reading a database can leave these two files beside it.
            elif not entry.name.endswith(("-wal", "-shm")):
                stat = entry.stat(follow_symlinks=False)
                found[entry.path] = (stat.st_size, stat.st_mtime_ns)
    return found


def same_claims(one: Snapshot, other: Snapshot) -> bool:
    """Tell whether two snapshots give the being the same claims."""
    first, second = ([(c.text, c.context, c.loaded) for c in each.claims] for each in (one, other))
    return first == second


def copy_live(spec: str, folder: Path) -> Copy:
    """Copy a memory as it is now."""
    return Copy(folder, copy_memory(spec, folder))


def copy_if_unchanged(spec: str, snapshot: Snapshot, folder: Path) -> Copy | None:
    """Copy the live memory if it still holds what the snapshot does."""
    with suppress(InputError):
        copy = copy_live(spec, folder)
        # The copy is what gets checked, since the original may change at any moment.
        if same_claims(read_memory(copy.spec), snapshot):
            return copy
    return None


def rebuild(spec: str, snapshot: Snapshot, folder: Path) -> Copy | None:
    """Write a snapshot back as files; None unless they read as the same claims again."""
    if not snapshot.claims:
        return emptied(spec, snapshot, folder)
    with suppress(InputError):
        copy = write_documents(spec, snapshot.documents, folder)
        again = read_memory(copy.spec)
        if again.format == snapshot.format and same_claims(again, snapshot):
            return copy
    return None


def emptied(spec: str, snapshot: Snapshot, folder: Path) -> Copy:
    """Write a memory's files with nothing in them, so that a command still finds them."""
    parsed = Spec.parse(spec)
    texts = {document.path: document.text for document in snapshot.documents}
    names = [parsed.pattern] if parsed.is_file else texts
    blank = [Document(path=name, text=_nothing(name, texts.get(name, ""))) for name in names]
    return write_documents(spec, blank, folder)


def write_documents(spec: str, documents: Iterable[Document], folder: Path) -> Copy:
    """Write texts under their own names, where a copy of the memory at `spec` would lie."""
    original = Spec.parse(spec)
    root = folder.joinpath(*auto_memory_tail(original.root))
    root.mkdir(parents=True, exist_ok=True)
    for document in documents:
        target = (root / document.path).resolve()
        if root.resolve() not in target.parents:
            raise InputError(f"{document.path!r} is not a name inside the memory.")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(document.text, encoding="utf-8")
    return Copy(folder, str(replace(original, root=root)))


def _nothing(name: str, text: str) -> str:
    if not name.lower().endswith(".json"):
        return ""
    return "[]" if text.lstrip().startswith("[") else "{}"

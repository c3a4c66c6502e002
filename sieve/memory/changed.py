"""The files that changed along with a memory, read as the source of its consolidation."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from sieve.memory.draft import merge, unread
from sieve.memory.file import MemoryFile
from sieve.memory.names import CREDENTIALS, holds_credentials, is_backup, is_leftover
from sieve.memory.read import read_files
from sieve.records.errors import InputError
from sieve.records.memory import BACKUP, Claim, Document, Snapshot
from sieve.system.decoding import normalize


class ChangedFile(NamedTuple):
    """The claims of a file before and after a change, or why it is not read."""

    name: str
    old: Sequence[Claim] = ()
    new: Sequence[Claim] = ()
    why_unread: str = ""

    @classmethod
    def read(
        cls,
        name: str,
        path: Path,
        contents: Iterable[Callable[[], bytes] | None],
        own: Collection[bytes],
    ) -> "ChangedFile":
        """Read a file's old and new content. None, or the memory's `own`, holds nothing."""
        if is_leftover(name):
            return cls(name)
        if holds_credentials(name) or is_backup(name):
            return cls(name, why_unread=CREDENTIALS if holds_credentials(name) else BACKUP)
        try:
            old, new = (
                read_files([MemoryFile(name, path, data, True)]).claims
                if data and data not in own
                else ()
                for data in (fetch and fetch() for fetch in contents)
            )
        except InputError:
            return cls(name, why_unread="not text, damaged or too large")
        return cls(name, old, new)


def as_source(files: Sequence[ChangedFile]) -> Snapshot:
    """Return what was added to some files, and what was in those that were cleared away.

    Words that only moved from one of them to another are neither.
    """
    had = {claim.text for file in files for claim in file.old if not file.new}
    has = {claim.text for file in files for claim in file.new}
    parts = []
    for file in files:
        if any(claim.form != "heading" for claim in file.new):
            known = {(claim.context, claim.text) for claim in file.old}
            claims = [c for c in file.new if (c.context, c.text) not in known and c.text not in had]
        else:
            claims = [claim for claim in file.old if claim.text not in has]
        if claims:
            text = "\n".join(claim.text for claim in claims)
            document = Document(path=normalize(file.name), text=text)
            parts.append(Snapshot(format="files", claims=tuple(claims), documents=(document,)))
    passed = tuple(unread(file.name, file.why_unread) for file in files if file.why_unread)
    return merge(parts, is_source=True).replace(gaps=bool(passed) or not parts, unread=passed)

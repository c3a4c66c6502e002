"""Copies of a memory, to be probed or planted with phrases, in a private scratch folder."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sieve.memory.loading import telling_folders
from sieve.memory.read import copy_memory, read_memory, read_visible
from sieve.memory.spec import Spec
from sieve.records.errors import InputError
from sieve.records.household import Being
from sieve.records.memory import Document, Snapshot
from sieve.system.processes import run_shell
from sieve.system.processes import scratch as scratch

_BULLET = re.compile(r"[-*+] ")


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


def copy_live(spec: str, folder: Path) -> Copy:
    """Copy a memory as it is now."""
    return Copy(folder, copy_memory(spec, folder))


def copy_or_blank(spec: str, folder: Path) -> str:
    """Copy a source or notes and return the copy's spec; what is absent becomes an empty one."""
    try:
        return copy_live(spec, folder).spec
    except InputError:
        return emptied(spec, Snapshot(format="markdown"), folder).spec


def copy_if_unchanged(spec: str, snapshot: Snapshot, folder: Path) -> Copy | None:
    """Copy the live memory if it still holds what the snapshot does."""
    with suppress(InputError):
        copy = copy_live(spec, folder)
        # The copy is what gets checked, since the original may change at any moment.
        if read_visible(copy.spec).same_claims(snapshot):
            return copy
    return None


def rebuild(spec: str, snapshot: Snapshot, folder: Path) -> Copy | None:
    """Write a snapshot back as files; None unless they read as the same claims again."""
    if snapshot.opaque:
        return None
    if not snapshot.claims:
        return emptied(spec, snapshot, folder)
    with suppress(InputError):
        copy = write_documents(spec, snapshot.documents, folder)
        again = read_memory(copy.spec)
        if again.format == snapshot.format and again.same_claims(snapshot):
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
    root = folder.joinpath(*telling_folders(original.root))
    root.mkdir(parents=True, exist_ok=True)
    for document in documents:
        target = (root / document.path).resolve()
        if root.resolve() not in target.parents:
            raise InputError(f"{document.path!r} is not a name inside the memory.")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(document.text, encoding="utf-8")
    return Copy(folder, str(replace(original, root=root)))


def being_environment(being: Being) -> dict[str, str]:
    """Return the paths that a being's commands are told; one that it lacks is empty."""
    return {
        "SIEVE_MEMORY": being.memory,
        "SIEVE_NOTES": being.notes or "",
        "SIEVE_PROMPT": being.prompt or "",
    }


def consolidate_planted(
    being: Being, before: Snapshot, phrases: Sequence[str], *, timeout: float
) -> Snapshot:
    """Return the planted copy after its consolidation; InputError says why there is none."""
    if not (being.consolidate and being.honours_paths):
        raise InputError(f"{being.name} no longer has a consolidation that works on a copy.")
    with scratch() as folder:
        copy = write_planted(being.memory, before, phrases, folder / "memory").spec
        # A consolidation may clear away what it has read, so it gets copies of everything.
        sources = (
            copy_or_blank(spec, folder / f"source{n}") for n, spec in enumerate(being.source)
        )
        environment = being_environment(being)
        environment |= {"SIEVE_MEMORY": copy, "SIEVE_SOURCE": "\n".join(sources)}
        if being.notes:
            environment["SIEVE_NOTES"] = copy_or_blank(being.notes, folder / "notes")
        result = run_shell(
            being.consolidate, environment=environment, folder=being.folder, timeout=timeout
        )
        if result.status != 0:
            how = "timed out" if result.status is None else f"exited with status {result.status}"
            raise InputError(f"The consolidation of the copy {how}.")
        return read_memory(copy)


def write_planted(spec: str, memory: Snapshot, phrases: Sequence[str], folder: Path) -> Copy:
    """Write a memory with the phrases spread evenly through its longest document."""
    longest = max(memory.documents, key=lambda each: len(each.text), default=None)
    if longest and rebuild(spec, memory, folder):
        planted = longest.replace(text=_planted(longest, memory, phrases))
        copy = write_documents(spec, [planted], folder)
        if {claim.text for claim in read_memory(copy.spec).claims if claim.loaded} >= {*phrases}:
            return copy
    raise InputError(
        f"Phrases cannot be planted in this memory (its format is {memory.format}).",
        hint="That takes Markdown or text files that are loaded whole. Set controls.planted = 0.",
    )


def _nothing(name: str, text: str) -> str:
    if not name.lower().endswith(".json"):
        return ""
    return "[]" if text.lstrip().startswith("[") else "{}"


def _planted(document: Document, memory: Snapshot, phrases: Sequence[str]) -> str:
    """Put each phrase ahead of a bullet or a paragraph, in the same form."""
    lines = document.text.split("\n")
    prose = {
        claim.line - 1
        for claim in memory.claims
        if claim.path == document.path and claim.line and claim.form == "prose" and claim.loaded
    }
    openings = [
        at
        for at in sorted(prose)
        if _BULLET.match(lines[at])
        or (lines[at][:1].strip() and not (at and lines[at - 1].strip()))
    ]
    lines.append("")
    for at, phrase in _spread(openings or [len(lines) - 1], phrases):
        bullet = _BULLET.match(lines[at])
        lines.insert(at, bullet[0] + phrase if bullet else f"\n{phrase}\n")
    return "\n".join(lines[:-1])


def _spread(places: Sequence[int], phrases: Sequence[str]) -> list[tuple[int, str]]:
    """Pair phrases with evenly spaced places, the last first, so that inserting moves none."""
    step = len(places) / len(phrases)
    return [(places[int((n + 0.5) * step)], phrase) for n, phrase in enumerate(phrases)][::-1]

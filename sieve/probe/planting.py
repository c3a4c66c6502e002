"""Write known phrases into a copy of the old memory, consolidate the copy, and read it."""

import re
from collections.abc import Sequence
from pathlib import Path

from sieve.memory.read import read_memory
from sieve.probe.channels import being_environment
from sieve.probe.copies import Copy, copy_live, emptied, rebuild, scratch, write_documents
from sieve.records.errors import InputError
from sieve.records.household import Being
from sieve.records.memory import Document, Snapshot
from sieve.system.processes import run_shell

_BULLET = re.compile(r"[-*+] ")


def consolidate_planted(
    being: Being, before: Snapshot, phrases: Sequence[str], *, timeout: float
) -> Snapshot:
    """Return the planted copy after its consolidation; InputError says why there is none."""
    if not (being.consolidate and being.honours_paths):
        raise InputError(f"{being.name} no longer has a consolidation that works on a copy.")
    with scratch() as folder:
        copy = write_planted(being.memory, before, phrases, folder / "memory").spec
        # A consolidation may clear away what it has read, so it gets copies of everything.
        sources = (_copy(spec, folder / f"source{n}") for n, spec in enumerate(being.source))
        environment = being_environment(being)
        environment |= {"SIEVE_MEMORY": copy, "SIEVE_SOURCE": "\n".join(sources)}
        if being.notes:
            environment["SIEVE_NOTES"] = _copy(being.notes, folder / "notes")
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


def _copy(spec: str, folder: Path) -> str:
    try:
        return copy_live(spec, folder).spec
    except InputError:
        return emptied(spec, Snapshot(format="markdown"), folder).spec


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

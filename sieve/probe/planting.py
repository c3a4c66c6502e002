"""Write known phrases into a copy of the old memory, consolidate the copy, and read it."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from sieve.memory.read import read_memory
from sieve.probe.copies import Copy, copy_live, scratch, write_documents
from sieve.probe.shell import being_environment, run_shell
from sieve.records.beings import Being
from sieve.records.errors import InputError
from sieve.records.memory import Document, Snapshot

_BULLET = re.compile(r"[-*+] ")


def consolidate_planted(
    being: Being, before: Snapshot, phrases: Sequence[str], *, timeout: float
) -> Snapshot:
    """Return the planted copy after its consolidation; InputError says why there is none."""
    if not (being.consolidate and being.honours_paths):
        raise InputError(f"{being.name} no longer has a consolidation that works on a copy.")
    with scratch() as folder:
        copy = write_planted(being.memory, before, phrases, folder / "memory").spec
        environment = being_environment(being) | {"SIEVE_MEMORY": copy}
        if being.notes:
            environment["SIEVE_NOTES"] = _notes(being.notes, folder / "notes").spec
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
    documents = tuple(
        _planted(each, memory, phrases) if each is longest else each for each in memory.documents
    )
    copy = write_documents(spec, documents, folder)
    again = read_memory(copy.spec)
    loaded = {claim.text for claim in again.claims if claim.loaded}
    if again.format != memory.format or not loaded.issuperset(phrases):
        raise InputError(
            f"Phrases cannot be planted in this memory (its format is {memory.format}).",
            hint="That takes text files, or JSON with a list of strings. Set controls.planted = 0.",
        )
    return copy


def _notes(spec: str, folder: Path) -> Copy:
    try:
        return copy_live(spec, folder)
    except InputError:
        return write_documents(spec, (), folder)


def _planted(document: Document, memory: Snapshot, phrases: Sequence[str]) -> Document:
    try:
        value = json.loads(document.text)
    except ValueError:
        return document.replace(text=_in_text(document, memory, phrases))
    strings: list[str] = max(_lists_of_strings(value), key=len, default=[])
    for place, phrase in _spread(range(len(strings) + 1), phrases):
        strings.insert(place, phrase)
    return document.replace(text=json.dumps(value, ensure_ascii=False, indent=2))


def _in_text(document: Document, memory: Snapshot, phrases: Sequence[str]) -> str:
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


def _lists_of_strings(value: object) -> Iterator[list[str]]:
    if isinstance(value, list) and value and all(isinstance(each, str) for each in value):
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _lists_of_strings(inner)

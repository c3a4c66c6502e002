"""Keep a report from being written over, or into, the memory that it is about."""

from collections.abc import Iterable
from pathlib import Path

from sieve.memory.read import memory_files
from sieve.records.errors import InputError


def refuse_overwriting(outputs: Iterable[Path | None], inputs: Iterable[str | None]) -> None:
    """Raise InputError if a file to be written is one that is read, or is written twice."""
    targets = [path.resolve() for path in outputs if path]
    if len(set(targets)) < len(targets):
        raise InputError(f"Two reports would go to {targets[0]}.", hint="Name a file for each.")
    for spec in filter(None, inputs) if targets else ():
        read = {Path(spec).resolve(), *(path.resolve() for path in _files(spec))}
        if clash := read.intersection(targets):
            raise InputError(
                f"{min(clash)} is part of {spec}, and Sieve never writes to a memory or a source.",
                hint="Name another file.",
            )


def _files(spec: str) -> list[Path]:
    try:
        return memory_files(spec)
    except InputError:
        return []  # A memory may be gone and still have a history; reading it will tell.

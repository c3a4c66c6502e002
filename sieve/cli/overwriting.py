"""Keep a report from being written over, or into, a memory or a being's other files."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sieve.household.beings import Beings
from sieve.memory.read import memory_files
from sieve.memory.spec import Spec
from sieve.records.errors import InputError
from sieve.records.household import Being
from sieve.system.paths import household_home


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


def protect_beings(outputs: Sequence[Path | None]) -> None:
    """Raise InputError if a file to be written would replace a being's own, or join its memory."""
    targets = [path for path in outputs if path]
    for being in _beings() if targets else ():
        refuse_overwriting(targets, [being.memory, being.notes, being.prompt, *being.source])
        for target in targets:
            if _would_join(target.resolve(), Spec.parse(being.memory)):
                raise InputError(
                    f"{target} would become part of {being.name}'s memory.",
                    hint=f"Name a file outside {being.memory}",
                )


def _files(spec: str) -> list[Path]:
    try:
        return memory_files(spec)
    except InputError:
        return []  # A memory may be gone and still have a history; reading it will tell.


def _beings() -> Iterator[Being]:
    beings = Beings(household_home() / "beings")
    for name in beings.names():
        with suppress(InputError):  # One broken description must not hold up every report.
            yield beings[name]


def _would_join(target: Path, memory: Spec) -> bool:
    root = memory.root.resolve()
    if memory.is_file or not target.is_relative_to(root):
        return False
    return memory.matches(target.relative_to(root).as_posix())

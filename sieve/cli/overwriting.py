"""Keep a report from being written over, or into, a memory or a being's other files."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from sieve.household.beings import Beings
from sieve.memory.loading import companions, telling_folders
from sieve.memory.read import memory_files
from sieve.memory.spec import Spec
from sieve.records.errors import InputError
from sieve.records.household import Being
from sieve.system.paths import household_home


def refuse_overwriting(
    outputs: Iterable[Path | None], inputs: Iterable[str | None], consulted: Iterable[str] = ()
) -> None:
    """Raise InputError if a file to be written is written twice, or is read, or would then be.

    A new file may join what is only `consulted`. Every being's files are protected too.
    """
    targets = [path.resolve() for path in outputs if path]
    if len(set(targets)) < len(targets):
        raise InputError(f"Two reports would go to {targets[0]}.", hint="Name a file for each.")
    if not targets:
        return
    memories = {spec: spec for spec in inputs if spec}
    specs = [*memories, *consulted]
    for being in _beings():
        memories |= {being.memory: f"{being.name}'s memory"} if being.memory else {}
        specs += filter(None, [being.memory, being.notes, being.prompt, *being.source])
    for spec in specs:
        read = {Path(spec).resolve(), *(path.resolve() for path in _files(spec))}
        if clash := read.intersection(targets):
            raise InputError(
                f"{min(clash)} is part of {spec}, and Sieve never writes to a memory or a source.",
                hint="Name another file.",
            )
    for (spec, called), target in product(memories.items(), targets):
        if _would_join(target, Spec.parse(spec)):
            raise InputError(
                f"{target} would become part of {called}.", hint=f"Name a file outside {spec}"
            )


def protect_beings(outputs: Iterable[Path | None]) -> None:
    """Raise InputError if a file to be written would replace a being's own, or join its memory."""
    refuse_overwriting(outputs, ())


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
    if not target.is_relative_to(root):
        return False
    if memory.is_instructions:
        memory = Spec(root, f"{{{memory.pattern},{','.join(companions(root))}}}")
    if memory.is_file:
        # Auto-memory is its whole folder, whichever file of it was named.
        return telling_folders(root)[:1] == ("projects",)
    return not memory.pattern or memory.matches(target.relative_to(root).as_posix())

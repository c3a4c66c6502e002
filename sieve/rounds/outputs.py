"""Keep a report out of the files of the household's beings."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sieve.audit.outputs import refuse_overwriting
from sieve.memory.spec import Spec
from sieve.records.beings import Being
from sieve.records.errors import InputError
from sieve.records.places import household_home
from sieve.rounds.beings import Beings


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

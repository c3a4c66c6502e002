"""Finding the agents on this machine. Only names of files are looked at, never their content."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sieve.memory.spec import Spec
from sieve.records.beings import Being
from sieve.records.errors import InputError
from sieve.rounds.presets.systems import PRESETS, Preset

_LONGEST_LABEL = 40


@dataclass(frozen=True)
class Found:
    """A memory that could be added, and a free name for it."""

    name: str
    preset: str
    place: Path

    @property
    def command(self) -> str:
        """The command that adds it."""
        words = ["sieve", "add", self.name, "--preset", self.preset, "--memory", str(self.place)]
        return shlex.join(words)


def memory_at(preset: Preset, place: str | Path) -> str:
    """Return the memory at a place, which may be the system's folder or the memory itself."""
    spec = Spec.parse(place)
    return str(spec if spec.pattern else spec.root / preset.memory)


def places_of(preset: Preset) -> list[Path]:
    """List the usual places where a system does have a memory."""
    return [place for place in dict.fromkeys(preset.places()) if _is_used(preset, place)]


def find_agents(beings: Iterable[Being]) -> Iterator[Found]:
    """Yield each memory on this machine that none of these beings has."""
    known = {being.name: being.memory for being in beings}
    for name, preset in PRESETS.items():
        places = places_of(preset)
        for place in places:
            if (memory := memory_at(preset, place)) not in known.values():
                wanted = f"{name}-{_label(place)}" if len(places) > 1 else name
                choices = (wanted, *(f"{wanted}-{n}" for n in range(2, len(known) + 3)))
                free = next(choice for choice in choices if choice not in known)
                known[free] = memory
                yield Found(free, name, place)


def _is_used(preset: Preset, place: Path) -> bool:
    try:
        if preset.sessions:
            return place.is_dir()
        return bool(Spec.parse(memory_at(preset, place)).names())
    except (InputError, OSError):
        return False


def _label(place: Path) -> str:
    """Return the part of a path that tells it from its like."""
    telling = place.parent if place.name in ("memory", "CLAUDE.md") else place
    return re.sub(r"[\W_]+", "-", telling.name)[-_LONGEST_LABEL:].strip("-") or "root"

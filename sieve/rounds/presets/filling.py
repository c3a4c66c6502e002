"""Describing a being by a preset. Whatever the keeper has said outranks it."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from sieve.memory.read import read_memory
from sieve.memory.spec import Spec, absolute_spec
from sieve.records.beings import Being
from sieve.records.errors import InputError
from sieve.records.templates import render
from sieve.rounds.describe import holds_both
from sieve.rounds.presets.finding import memory_at, places_of
from sieve.rounds.presets.systems import Preset, codex_home

_PLACES_LISTED = 5


def fill(given: Being, preset: Preset) -> Being:
    """Complete a being. An empty memory is looked for, and an empty command stays out."""
    memory = absolute_spec(memory_at(preset, given.memory or _only_place(preset)))
    if preset.sessions and Path(memory).is_file():
        raise InputError(
            f"{memory} is one session, and this preset audits every session in a folder.",
            hint=f"Name {preset.expects}. For a compaction in the past: sieve diff TRANSCRIPT",
        )
    _check_format(memory, preset)
    commands = {
        "consolidate": _command(preset, preset.consolidate, memory),
        "ask": None if given.channel else _command(preset, preset.ask, memory),
    }
    has_own_command = bool(given.consolidate or given.ask)
    # Commands with absolute paths need no particular folder, so take one that will stay.
    folder = given.folder or (None if has_own_command else str(Path.home()))
    return given.replace(
        memory=memory,
        source=given.source or _source(memory, preset),
        sessions=preset.sessions,
        folder=folder,
        honours_paths=given.honours_paths or (preset.honours_paths and not has_own_command),
        **{field: line for field, line in commands.items() if getattr(given, field) is None},
    )


def advice(being: Being, preset: Preset) -> list[str]:
    """Say what a keeper should know of a being that a preset described."""
    if preset.program and _find(preset.program) is None:
        lacking = "consolidated" if preset.consolidate else "probed"
        if not (being.consolidate if preset.consolidate else being.ask or being.channel):
            return [
                f"`{preset.program}` is not on the PATH, so Sieve cannot have it {lacking}. "
                "Add it again once it is."
            ]
    if being.ask and being.ask == _command(preset, preset.ask, being.memory):
        return [
            f"Each round puts a few dozen questions to `{preset.program}`, at your account's "
            "cost. To do without, add it again with --ask ''."
        ]
    return [] if being.ask or being.channel else [preset.unasked]


def _only_place(preset: Preset) -> Path:
    places = places_of(preset)
    if len(places) == 1:
        return places[0]
    hint = f"Give --memory: {preset.expects}."
    if not places:
        raise InputError(f"No memory of {preset.title} was found in the usual places.", hint=hint)
    listed = "".join(f"\n  {place}" for place in places[:_PLACES_LISTED])
    more = "\n  ..." if len(places) > _PLACES_LISTED else ""
    raise InputError(f"There are {len(places)} memories to choose from:{listed}{more}", hint=hint)


def _check_format(memory: str, preset: Preset) -> None:
    spec = Spec.parse(memory)
    if preset.format is None or (not spec.is_file and preset.holds_source):
        return
    # A system's own program finds its memory by the name.
    misnamed = preset.consolidate and spec.pattern != preset.memory
    if read_memory(memory).format != preset.format or misnamed:
        raise InputError(
            f"{memory} is not a memory of {preset.title}.",
            hint=f"Name {preset.expects}, or leave out --preset.",
        )


def _source(memory: str, preset: Preset) -> tuple[str, ...]:
    if preset.source:
        return (str(Spec.parse(memory).root / preset.source),)
    return (memory,) if preset.holds_source and holds_both(memory, memory) else ()


def _command(preset: Preset, template: str | None, memory: str) -> str | None:
    program = _find(preset.program) if template else None
    if program is None:
        return None
    paths = {
        "program": program,
        "codex_home": codex_home(),
        "above": Spec.parse(memory).root.parent,
    }
    quoted = {name: shlex.quote(str(path)) for name, path in paths.items()}
    return render(f"presets/{template}", **quoted).strip()


def _find(program: str) -> str | None:
    """Find a program now, since schedulers have a shorter PATH. It may be installed with Sieve."""
    path = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])
    found = shutil.which(program, path=path)
    return found and str(Path(found).absolute())

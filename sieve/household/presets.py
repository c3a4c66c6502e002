"""Describe a being from what is known of its system, and find such systems on this machine.

The presets' commands are POSIX shell, in `templates/presets/`.
"""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sieve.household.beings import holds_both
from sieve.memory.read import read_memory
from sieve.memory.spec import Spec, absolute_spec
from sieve.records.errors import InputError
from sieve.records.household import Being
from sieve.system.paths import folder_from
from sieve.system.templates import render

_LONGEST_LABEL = 40
_PLACES_LISTED = 5
_BY_MODEL = "To probe it and leave no trace, add --channel claude or --channel openai:MODEL."


@dataclass(frozen=True)
class Preset:
    """How one system keeps its memory, consolidates it and can be asked."""

    title: str
    places: Callable[[], list[Path]]
    """Where its memories usually are on this machine; they need not exist."""
    expects: str
    """What `--memory` is to name."""
    memory: str = ""
    """The memory within a place that is a folder; empty for all of it."""
    format: str | None = None
    """What a memory that is one file must be read as."""
    source: str | None = None
    """A glob beside the memory."""
    holds_source: bool = False
    """A memory that is one file also holds what the being was told."""
    sessions: Literal["claude-code", "codex", "openclaw"] | None = None
    program: str = ""
    """What its commands run."""
    consolidate: str | None = None
    ask: str | None = None
    honours_paths: bool = False
    unasked: str = _BY_MODEL
    """What to tell a keeper whose being has no way to be asked."""


def claude_home() -> Path:
    """Return Claude Code's folder."""
    return folder_from("CLAUDE_CONFIG_DIR", "~/.claude")


def codex_home() -> Path:
    """Return Codex's folder."""
    return folder_from("CODEX_HOME", "~/.codex")


def _instructions() -> list[Path]:
    """List the project's CLAUDE.md and the user's. One in the project's root brings in the rest."""
    top = Path.cwd() / "CLAUDE.md"
    return [top if top.exists() else top.parent / ".claude" / top.name, claude_home() / top.name]


def _hermes_home() -> Path:
    return folder_from("HERMES_HOME", "~/.hermes")


def openclaw_homes() -> list[Path]:
    """List OpenClaw's folders: the one in use, and those of its profiles."""
    usual = folder_from("OPENCLAW_STATE_DIR", "~/.openclaw")
    return [usual, *sorted(Path.home().glob(".openclaw-*"))]


def _openclaw_workspaces() -> list[Path]:
    homes = openclaw_homes()
    usual = folder_from("OPENCLAW_WORKSPACE_DIR", homes[0] / "workspace")
    return [usual, *(place for home in homes for place in sorted(home.glob("workspace*")))]


def _mnemosyne_banks() -> list[Path]:
    data = folder_from("MNEMOSYNE_DATA_DIR", _hermes_home() / "mnemosyne" / "data")
    return [data, *sorted(data.glob("banks/*"))]


PRESETS = {
    "claude-code": Preset(
        title="Claude Code's sessions",
        places=lambda: [claude_home() / "projects"],
        expects="the folder projects, or one project's folder in it",
        sessions="claude-code",
        program="claude",
        ask="claude-session.sh",
        honours_paths=True,
    ),
    "claude-md": Preset(
        title="a CLAUDE.md",
        places=_instructions,
        expects="a CLAUDE.md, or its folder",
        memory="CLAUDE.md",
        program="claude",
        ask="claude-file.sh",
        honours_paths=True,
    ),
    "claude-memory": Preset(
        title="Claude Code's auto-memory",
        places=lambda: sorted(claude_home().glob("projects/*/memory")),
        expects="a folder projects/PROJECT/memory",
        program="claude",
        ask="claude-memory.sh",
        honours_paths=True,
    ),
    "codex": Preset(
        title="Codex's sessions",
        places=lambda: [codex_home() / "sessions"],
        expects="the folder sessions",
        sessions="codex",
        program="codex",
        ask="codex-session.sh",
    ),
    "hermes": Preset(
        title="Hermes",
        places=lambda: [_hermes_home() / "memories"],
        expects="the folder memories",
        memory="{MEMORY,USER}.md",
        program="hermes",
        ask="hermes-copy.sh",
    ),
    "langgraph": Preset(
        title="a LangGraph store",
        places=list,
        expects="the store's SQLite file",
        format="langgraph",
    ),
    "letta": Preset(
        title="Letta",
        places=lambda: [
            *sorted(Path.home().glob(".letta/agents/*/memory")),
            *sorted(Path.home().glob(".letta/lc-local-backend/memfs/*/memory")),
        ],
        expects="an agent's folder memory, or an .af file",
        format="letta",
        holds_source=True,
    ),
    "mem0": Preset(
        title="mem0",
        places=lambda: [folder_from("MEM0_DIR", "~/.mem0") / "history.db"],
        expects="history.db, or a saved get_all",
        memory="history.db",
        format="mem0",
        holds_source=True,
    ),
    "mnemosyne": Preset(
        title="Mnemosyne",
        places=_mnemosyne_banks,
        expects="mnemosyne.db, or its folder",
        memory="mnemosyne.db",
        format="mnemosyne",
        program="mnemosyne",
        consolidate="mnemosyne-sleep.sh",
    ),
    "openclaw": Preset(
        title="OpenClaw",
        places=_openclaw_workspaces,
        expects="the workspace",
        memory="{MEMORY,USER}.md",
        source="memory/????-??-??*.md",
        unasked=f"Asking OpenClaw itself would change what it keeps. {_BY_MODEL}",
    ),
    "openclaw-sessions": Preset(
        title="OpenClaw's sessions",
        places=lambda: [home / "agents" for home in openclaw_homes()],
        expects="the folder agents, or one agent's folder in it",
        sessions="openclaw",
    ),
}


def preset_named(name: str) -> Preset:
    """Return a preset."""
    if preset := PRESETS.get(name.lower()):
        return preset
    raise InputError(f"No preset is called {name!r}.", hint=f"Choose from: {', '.join(PRESETS)}.")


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
    telling = place.parent if place.name in ("memory", "CLAUDE.md", "workspace") else place
    return re.sub(r"[\W_]+", "-", telling.name)[-_LONGEST_LABEL:].strip("-") or "root"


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

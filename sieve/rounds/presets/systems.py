"""The presets. Their commands are POSIX shell, in `templates/presets/`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sieve.records.errors import InputError
from sieve.records.places import folder_from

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
    sessions: Literal["claude-code", "codex"] | None = None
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


def _hermes_home() -> Path:
    return folder_from("HERMES_HOME", "~/.hermes")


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
        places=lambda: [Path.cwd() / "CLAUDE.md", claude_home() / "CLAUDE.md"],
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
        places=lambda: sorted(Path.home().glob(".letta/agents/*/memory")),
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
        places=lambda: sorted(folder_from("OPENCLAW_STATE_DIR", "~/.openclaw").glob("workspace*")),
        expects="the workspace",
        memory="{MEMORY,USER}.md",
        source="memory/????-??-??*.md",
        unasked=f"Asking OpenClaw itself would change what it keeps. {_BY_MODEL}",
    ),
}


def preset_named(name: str) -> Preset:
    """Return a preset."""
    if preset := PRESETS.get(name.lower()):
        return preset
    raise InputError(f"No preset is called {name!r}.", hint=f"Choose from: {', '.join(PRESETS)}.")

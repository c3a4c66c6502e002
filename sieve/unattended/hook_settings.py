"""Put Sieve's compaction hooks into an agent's settings file, and take them out again."""

import hashlib
import json
import math
import shlex
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from sieve.household.presets import claude_home, codex_home, openclaw_homes
from sieve.records.errors import InputError
from sieve.records.household import Being
from sieve.rounds.probing import wants_predictions
from sieve.rounds.register import protocol_for
from sieve.system.decoding import read_file
from sieve.system.files import replacing
from sieve.system.paths import adjudicator_home, household_home
from sieve.system.processes import python_command
from sieve.system.templates import render
from sieve.unattended.hooks import Moment

Hooks = dict[str, list[Any]]
"""Groups of hooks by event, in the form that Claude Code and Codex share."""

_EVENTS: dict[str, Moment] = {"PreCompact": "before", "PostCompact": "after"}
_SECONDS_TO_START = 15
_OPENCLAW_HOOKS = "hooks"


def settings_files() -> list[Path]:
    """List where agents keep the user's own hooks. OpenClaw has a folder of them."""
    folders = (home / _OPENCLAW_HOOKS for home in openclaw_homes())
    return [claude_home() / "settings.json", codex_home() / "hooks.json", *folders]


def settings_of(being: Being) -> Path:
    """Return where a being's hooks go."""
    if being.sessions != "openclaw":
        claude, codex, *_ = settings_files()
        return codex if being.sessions == "codex" else claude
    memory = Path(being.memory)
    return (memory if memory.name == "agents" else memory.parent).with_name(_OPENCLAW_HOOKS)


def openclaw_hook(being: str) -> str:
    """Return OpenClaw's name for a being's hook, which is apart from another household's."""
    return f"sieve-{being}-{hashlib.sha256(bytes(household_home())).hexdigest()[:6]}"


def hooks_for(being: Being, patience: float) -> Hooks:
    """Return the hooks that audit a being's compactions."""
    if being.sessions is None:
        raise InputError(
            f"{being.name} was not added with a preset for sessions, so there are no "
            "settings to put hooks in.",
            hint=f"Have its program call `sieve hook before {being.name}` and "
            f"`sieve hook after {being.name}`, or run: sieve schedule {being.name}",
        )
    if wants_predictions(protocol := protocol_for(being)):
        raise InputError(
            f"The protocol {protocol.name!r} asks for predictions, which a hook cannot wait for.",
            hint=f"Add {being.name} again with another --protocol.",
        )
    # The agent's own limit lies beyond the hook's, so that it never reports a failure.
    common = {"type": "command", "timeout": math.ceil(patience) + _SECONDS_TO_START}
    return {
        event: [{"hooks": [{**common, "command": _command(being.name, moment, patience)}]}]
        for event, moment in _EVENTS.items()
    }


def set_hooks(path: Path, being: str, wanted: Hooks) -> bool:
    """Make `wanted` the being's hooks in a file, touching nothing else; tell whether it changed."""
    if path.name == _OPENCLAW_HOOKS:
        return _set_openclaw_hook(path / openclaw_hook(being), wanted)
    old = _read(path)
    hooks: Hooks = dict(old.get("hooks", {}))
    for event in _EVENTS:
        groups = hooks.get(event, [])
        others = _without(groups, being)
        ours = wanted.get(event, [])
        if [group for group in groups if group not in others] != ours:
            hooks[event] = others + ours
            if not hooks[event]:
                del hooks[event]
    if hooks == old.get("hooks", {}):
        return False
    new = old | {"hooks": hooks}
    _write(path, new if hooks else {key: old[key] for key in old if key != "hooks"})
    return True


def _set_openclaw_hook(folder: Path, wanted: Hooks) -> bool:
    hooks = {f"compact:{_EVENTS[event]}": groups[0]["hooks"][0] for event, groups in wanted.items()}
    values = {
        "name": folder.name,
        "hooks": hooks,
        "agents": str(folder.parents[1].absolute() / "agents"),
    }
    files = {
        folder / name: render(f"presets/openclaw/{name}", **values)
        for name in ("HOOK.md", "handler.js")
    }
    old = {path: read_file(path) for path in files if path.exists()}
    if not wanted:
        for path in old:
            path.unlink()
        with suppress(OSError):
            folder.rmdir()
        return bool(old)
    for path, text in files.items():
        with replacing(path) as temporary:
            temporary.write_text(text, encoding="utf-8")
    return old != files


def _command(being: str, moment: Moment, patience: float) -> str:
    homes = {"SIEVE_HOME": household_home(), "SIEVE_ADJUDICATOR_HOME": adjudicator_home()}
    variables = " ".join(f"{name}={shlex.quote(str(home))}" for name, home in homes.items())
    words = python_command("sieve", "hook", moment, being, "--session")
    # The ending keeps the agent undisturbed even after Sieve is uninstalled.
    return f"{variables} {shlex.join(words)} --wait {patience:g} >/dev/null 2>&1 || true"


def _without(groups: list[Any], being: str) -> list[Any]:
    kept = []
    for group in groups:
        hooks = group.get("hooks") if isinstance(group, dict) else None
        if not isinstance(hooks, list) or not any(_is_ours(hook, being) for hook in hooks):
            kept.append(group)
        elif others := [hook for hook in hooks if not _is_ours(hook, being)]:
            kept.append(group | {"hooks": others})
    return kept


def _is_ours(hook: object, being: str) -> bool:
    command = str(hook.get("command")) if isinstance(hook, dict) else ""
    return command.startswith(f"SIEVE_HOME={shlex.quote(str(household_home()))} ") and any(
        f" sieve hook {moment} {shlex.quote(being)} --session" in command
        for moment in _EVENTS.values()
    )


def _read(path: Path) -> dict[str, Any]:
    hint = "Nothing was changed. Mend the file, or name another with --settings."
    try:
        settings = json.loads((read_file(path).strip() if path.exists() else "") or "{}")
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}", hint=hint) from error
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(e, []), list) for e in _EVENTS):
        raise InputError(f"{path} does not hold hooks in the form that Sieve knows.", hint=hint)
    return dict(settings)


def _write(path: Path, settings: dict[str, Any]) -> None:
    target = path.resolve()  # A link into a repository of dotfiles stays a link.
    with replacing(target) as temporary:
        text = json.dumps(settings, indent=2, ensure_ascii=False)
        temporary.write_bytes(f"{text}\n".encode(errors="backslashreplace"))
        if target.exists():
            shutil.copymode(target, temporary)

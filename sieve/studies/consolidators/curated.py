"""`self-curated`: an open state object, patched through one tool call a cycle."""

import json
import re

from sieve.records.base import Record
from sieve.studies.consolidators.cycle import Cycle, State, fill, within, write

_HEADING = re.compile(r"^#+ +(\S.*)$", re.MULTILINE)
_CYCLE = "cycle"


class Change(Record):
    """A key and its whole new value."""

    key: str
    value: str


class Patch(Record):
    """Change the state. Keys that are not named stay as they are."""

    set: tuple[Change, ...]
    remove: tuple[str, ...]


def self_curated(cycle: Cycle) -> State:
    """Have the model patch its state; with a curator, it only says what it would keep."""
    state = _fields(cycle.state)
    shown = json.dumps(state, indent=1, ensure_ascii=False)
    account = ""
    if cycle.curator:
        account = write(cycle.chat, cycle.prompt("consolidate_account", memory=shown))
    prompt = cycle.prompt("consolidate_patch", memory=shown, account=account)
    patch = fill(cycle.curator or cycle.chat, prompt, Patch, tool="patch_state")
    state = {key: value for key, value in state.items() if key not in patch.remove}
    state |= {_key(change.key): change.value for change in patch.set}
    within(cycle.size_limit, "".join(key + value for key, value in state.items()))
    text = json.dumps({_CYCLE: cycle.number, **state}, indent=1, ensure_ascii=False)
    return State(text=text, is_json=True)


def _fields(state: State) -> dict[str, str]:
    """A memory that is still text gets a key for each heading."""
    if state.is_json:
        return {key: value for key, value in json.loads(state.text).items() if key != _CYCLE}
    parts = ["notes", *_HEADING.split(state.text)]
    fields: dict[str, str] = {}
    for key, text in zip(map(_key, parts[::2]), parts[1::2], strict=True):
        if text.strip():
            fields[key] = f"{fields.get(key, '')}\n{text}".strip()
    return fields


def _key(name: str) -> str:
    """Readers take `cycle` for a counter, and would pass over anything kept under it."""
    return "cycle notes" if name == _CYCLE else name

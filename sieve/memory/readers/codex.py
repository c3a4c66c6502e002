"""Read Codex's rollouts. The developer's instructions are given afresh, and are left out."""

import re
from collections.abc import Iterator
from typing import Any

from sieve.memory.dates import date_of_entry
from sieve.memory.draft import Place
from sieve.memory.fields import mapping, objects, string
from sieve.memory.file import MemoryFile
from sieve.memory.readers.transcripts import (
    Context,
    Message,
    TranscriptReader,
    said,
    text_of,
    tool_call,
)
from sieve.system import limits
from sieve.system.decoding import reading

_ROLLOUT_ROWS = ("session_meta", "response_item", "compacted")
_ROLLOUT_WRAPPER = re.compile(r"\AAnother language model started to solve this problem.*\n?")
_ROLLOUT_ID = re.compile(r"[\w-]{1,100}")
_MOST_INHERITED = 100


def _is_rollout(file: MemoryFile) -> bool:
    return any(row.get("type") in _ROLLOUT_ROWS and "payload" in row for row in file.first_rows)


def _rollout_contexts(file: MemoryFile) -> Iterator[Context]:
    context = Context()
    for index, row in enumerate(_rows(file, context)):
        payload = mapping(row.get("payload"))
        place = Place(key=f"[{index}]", date=date_of_entry(row))
        if row.get("type") == "response_item":
            context.added.extend(_rollout_messages(payload, place))
        elif payload.get("type") == "thread_rolled_back":
            _roll_back(context, payload.get("num_turns"))
        elif row.get("type") == "compacted":
            summary = _ROLLOUT_WRAPPER.sub("", string(payload.get("message"))).strip()
            # The model's reply that became the summary is logged first, and would vouch for it.
            if context.added and context.added[-1].text.strip() == summary:
                context.added.pop()
            yield context
            context = _replacement(context, payload, summary, place)
    yield context


def _rows(file: MemoryFile, first: Context, depth: int = 0) -> Iterator[dict[str, Any]]:
    """Yield the rows that a rollout inherits from another, and then its own."""
    for row in map(mapping, file.rows()):
        if base := mapping(mapping(row.get("payload")).get("history_base")):
            if depth < _MOST_INHERITED and (parent := _inherited(file, base)):
                yield from _rows(parent, first, depth + 1)
            else:
                first.missing = "the turns that it inherits from a rollout that was not found"
        yield row


def _inherited(file: MemoryFile, base: dict[str, Any]) -> MemoryFile | None:
    name, length = string(base.get("thread_id")), base.get("end_byte_offset")
    if not _ROLLOUT_ID.fullmatch(name) or not isinstance(length, int) or length < 0:
        return None
    here, pattern = file.path.absolute(), f"rollout-*{name}.jsonl"
    homes = [each.parent for each in here.parents if each.name in ("sessions", "archived_sessions")]
    found = homes[0].glob(f"*sessions/**/{pattern}") if homes else here.parent.glob(pattern)
    path = next((each for each in found if each != here), None)
    if path is None:
        return None
    limits.check_size(str(path), length, limits.LOG_BYTES)
    with reading(path), path.open("rb") as stream:
        return MemoryFile(file.name, path, stream.read(length))


def _roll_back(context: Context, turns: object) -> None:
    """Undo the last turns, each of which begins with a row in which the user speaks."""
    if not isinstance(turns, int) or turns < 1:
        return
    asked = [each.place.key for each in context.added if each.place.speaker == "user"]
    starts = list(dict.fromkeys(asked))
    if turns > len(starts) and context.carried:
        context.missing = "a rollback that reaches past a compaction"
    if starts:
        keys = [message.place.key for message in context.added]
        del context.added[keys.index(starts[-min(turns, len(starts))]) :]


def _replacement(old: Context, payload: dict[str, Any], summary: str, place: Place) -> Context:
    items = objects(payload.get("replacement_history"))
    if items:
        carried = [message for item in items for message in _rollout_messages(item, place)]
    else:
        # Rollouts without a replacement history kept the user's messages beside the summary.
        asked = [each for each in old.held if each.place.speaker == "user"]
        carried = [*asked, Message(summary, place)]
    is_opaque = any(string(item.get("type")).count("compaction") for item in items)
    return Context(carried, date=place.date, is_opaque=is_opaque)


def _rollout_messages(item: dict[str, Any], place: Place) -> Iterator[Message]:
    kind = string(item.get("type"))
    if kind == "message" and item.get("role") in ("user", "assistant"):
        content = item.get("content")
        for text in [string(block.get("text")) for block in objects(content)] or [string(content)]:
            if _ROLLOUT_WRAPPER.match(text):
                yield Message(_ROLLOUT_WRAPPER.sub("", text), place)
            else:
                yield from said(text, place._replace(speaker=item["role"]))
    elif kind.endswith("_call"):
        given = item.get("arguments") or item.get("action") or item.get("input")
        yield tool_call(item.get("name", kind), mapping(given) or {"input": given}, place)
    elif kind.endswith("_call_output"):
        output = item.get("output")
        text = text_of(mapping(output).get("output", output))
        yield Message(text, place._replace(speaker="tool"), is_code=True)


CODEX = TranscriptReader("codex", _is_rollout, _rollout_contexts)

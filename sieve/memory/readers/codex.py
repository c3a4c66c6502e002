"""Codex: a session's rollout."""

import re
from collections.abc import Iterator
from typing import Any

from sieve.memory.dates import date_of_entry
from sieve.memory.draft import Place
from sieve.memory.fields import mapping, objects, string
from sieve.memory.file import MemoryFile
from sieve.memory.readers.base import History
from sieve.memory.readers.conversation import (
    Context,
    Message,
    compactions,
    read_contexts,
    said,
    text_of,
    tool_call,
)
from sieve.records.memory import Snapshot

_FORMAT = "codex"
_ROW_TYPES = ("session_meta", "response_item", "compacted")
_WRAPPER = re.compile(r"\AAnother language model started to solve this problem.*\n?")


class CodexReader:
    """A rollout. The developer's instructions are given afresh each time, and are left out."""

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Read what the context holds now."""
        return read_contexts(file, _contexts(file), _FORMAT) if _is_rollout(file) else None

    def history(self, file: MemoryFile) -> History | None:
        """Read each compaction as a step."""
        return compactions(file, _contexts(file), _FORMAT) if _is_rollout(file) else None


def _is_rollout(file: MemoryFile) -> bool:
    return any(row.get("type") in _ROW_TYPES and "payload" in row for row in file.first_rows)


def _contexts(file: MemoryFile) -> Iterator[Context]:
    context = Context((), [])
    for index, row in enumerate(map(mapping, file.rows())):
        payload = mapping(row.get("payload"))
        place = Place(key=f"[{index}]", date=date_of_entry(row))
        if row.get("type") == "response_item":
            context.added.extend(_messages(payload, place))
        elif row.get("type") == "compacted":
            summary = _WRAPPER.sub("", string(payload.get("message"))).strip()
            # The model's reply that became the summary is logged first, and would vouch for it.
            if context.added and context.added[-1].text.strip() == summary:
                context.added.pop()
            yield context
            context = _replacement(context, payload, summary, place)
    yield context


def _replacement(old: Context, payload: dict[str, Any], summary: str, place: Place) -> Context:
    items = objects(payload.get("replacement_history"))
    if items:
        carried = [message for item in items for message in _messages(item, place)]
    else:
        # Rollouts without a replacement history kept the user's messages beside the summary.
        asked = [each for each in (*old.carried, *old.added) if each.place.speaker == "user"]
        carried = [*asked, Message(summary, place)]
    is_opaque = any(string(item.get("type")).count("compaction") for item in items)
    return Context(carried, [], place.date, is_opaque)


def _messages(item: dict[str, Any], place: Place) -> Iterator[Message]:
    kind = string(item.get("type"))
    if kind == "message" and item.get("role") in ("user", "assistant"):
        content = item.get("content")
        for text in [string(block.get("text")) for block in objects(content)] or [string(content)]:
            if _WRAPPER.match(text):
                yield Message(_WRAPPER.sub("", text), place)
            else:
                yield from said(text, place._replace(speaker=item["role"]))
    elif kind.endswith("_call"):
        given = item.get("arguments") or item.get("action") or item.get("input")
        yield tool_call(item.get("name", kind), mapping(given) or {"input": given}, place)
    elif kind.endswith("_call_output"):
        output = item.get("output")
        text = text_of(mapping(output).get("output", output))
        yield Message(text, place._replace(speaker="tool"), is_code=True)

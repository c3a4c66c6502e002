"""Read the JSON of two agent frameworks: Letta's agent files and Hamut'ay's logs of cycles."""

import re
from collections import deque
from collections.abc import Iterator
from datetime import UTC
from functools import partial
from typing import Any

from sieve.memory.dates import date_of_entry, parse_date
from sieve.memory.draft import Draft, Place
from sieve.memory.fields import add_value, mapping, objects, string, unpacked
from sieve.memory.file import History, MemoryFile
from sieve.memory.readers.transcripts import Message, said, text_of, transcribe
from sieve.records.memory import Snapshot, Version

_Json = dict[str, Any]

_HAMUTAY = "hamutay"
_NOT_CLAIMS = ("cycle", "_activity_log", "declared_losses")
_HANDOVER = ("open_questions", "instructions_for_next")
_TURN = re.compile(r"^\[(user|assistant) turn (\d+)\] ?", re.MULTILINE)
_TOOL = re.compile(r"(\[tool_result\]|\[tool_use: [\w-]+\])")


class LettaReader:
    """An `.af` file. Only memory blocks and messages are read: the rest may hold secrets."""

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Read the memory blocks; as a source, the conversation."""
        export = mapping(file.value)
        agents = objects(export.get("agents")) or [export]
        blocks = objects(export.get("blocks")) or objects(export.get("core_memory"))
        is_labelled = blocks and all({"label", "value"} <= block.keys() for block in blocks)
        if not is_labelled and not {"agents", "blocks"} <= export.keys():
            return None
        draft = file.draft()
        if file.is_source:
            messages = [message for agent in agents for message in objects(agent.get("messages"))]
            return transcribe(draft, _letta_messages(messages), "letta")
        for block in blocks:
            label = string(block.get("label"))
            draft.section(label)
            draft.text(string(block.get("value")), Place(key=f"blocks.{label}").under(label))
        return draft.snapshot("letta")


def _letta_messages(messages: list[dict[str, Any]]) -> Iterator[Message]:
    for index, message in enumerate(messages):
        speaker = message.get("role")
        if speaker in ("user", "assistant", "tool"):
            place = Place(key=f"messages[{index}]", speaker=speaker, date=date_of_entry(message))
            text = text_of(message.get("content"))
            yield from said(string(mapping(text).get("message", text)), place)
            # A Letta agent speaks to its user through a tool.
            for call in objects(message.get("tool_calls")):
                arguments = mapping(mapping(call.get("function")).get("arguments"))
                yield from said(string(arguments.get("message")), place)


class HamutayReader:
    """A projector, taste or taste_open log, or one cycle's state. Failed cycles are left out."""

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Read the last cycle's memory; as a source, what all cycles were given."""
        if not _is_log(file):
            state = mapping(file.value)
            return _memory(file, state, {}) if type(state.get("cycle")) is int else None
        if file.is_source:
            given = (message for row in _cycles(file) for message in _given(row))
            return transcribe(file.draft(), given, _HAMUTAY)
        last: _Json = next(iter(deque(_cycles(file), maxlen=1)), {})
        return _memory(file, _state(last), last)

    def history(self, file: MemoryFile) -> History | None:
        """Stream the cycles."""
        return _history(file) if _is_log(file) else None


def _is_log(file: MemoryFile) -> bool:
    return any(
        "cycle" in row
        and ("tensor" in row or "prior_state" in row or {"state", "user_message"} <= row.keys())
        for row in file.first_rows
    )


def _cycles(file: MemoryFile) -> Iterator[_Json]:
    for row in map(mapping, file.rows()):
        if row.get("status") != "failed" and ("tensor" in row or "state" in row):
            yield row


def _state(row: _Json, prefix: str = "") -> _Json:
    return mapping(row.get(f"{prefix}tensor") or row.get(f"{prefix}state"))


def _history(file: MemoryFile) -> History:
    previous: _Json = {}
    for number, row in enumerate(_cycles(file), 1):
        # A log that was resumed starts from a state that is not in the row above.
        prior = _state(row, "prior_")
        is_resumed = bool(prior) and _content(prior) != _content(previous)
        yield partial(_version, file, number, row, prior if is_resumed else None)
        previous = _state(row)


def _version(file: MemoryFile, number: int, row: _Json, prior: _Json | None) -> Version:
    source = Draft(file.name, is_source=True)
    return Version(
        number=number,
        snapshot=_memory(file, _state(row), row),
        label=source.clean(f"cycle {row.get('cycle', number)}"),
        date=parse_date(row.get("timestamp"), zone=UTC),
        source=transcribe(source, _given(row), _HAMUTAY),
        before=_memory(file, prior, {}) if prior else None,
    )


def _content(state: _Json) -> _Json:
    return {name: value for name, value in state.items() if name not in _NOT_CLAIMS}


def _memory(file: MemoryFile, state: _Json, row: _Json) -> Snapshot:
    draft = file.draft()
    is_tensor = "tensor" in row or (not row and {"strands", *_HANDOVER} <= state.keys())
    if is_tensor:
        _add_tensor(draft, state)
    else:
        add_value(draft, _content(state), Place(key=""))
    losses = unpacked(row.get("cycle_losses", state.get("declared_losses"))) or []
    for loss in losses if isinstance(losses, list) else [losses]:
        fields = mapping(loss)
        draft.declare_loss(str(fields.get("what_was_lost", loss)), string(fields.get("why")))
    stop_reason = row.get("stop_reason") or mapping(row.get("usage")).get("stop_reason")
    instructions = unpacked(state.get("instructions_for_next")) or ""
    return draft.snapshot(_HAMUTAY).replace(
        instructed=bool(str(instructions).strip()) if is_tensor else None,
        truncated=stop_reason in ("max_tokens", "length"),
    )


def _add_tensor(draft: Draft, tensor: _Json) -> None:
    strands = unpacked(tensor.get("strands"))
    for index, strand in enumerate(strands if isinstance(strands, list) else [strands]):
        key = f"strands[{index}]"
        fields = mapping(strand) or {"content": strand}
        title = draft.claim(string(fields.get("title")), Place(key=f"{key}.title"), "heading")
        place = Place(is_section=True).under(title)
        add_value(draft, fields.get("content"), place._replace(key=f"{key}.content"), depth=2)
        claims = unpacked(fields.get("key_claims"))
        texts = [each.get("text") for each in objects(claims)] or claims
        add_value(draft, texts, place._replace(key=f"{key}.key_claims"), depth=2)
    for name in _HANDOVER:
        place = Place(key=name, handover=True, is_section=True).under(name)
        add_value(draft, tensor.get(name), place, depth=2)


def _given(row: _Json) -> Iterator[Message]:
    place = Place(date=parse_date(row.get("timestamp"), zone=UTC))
    for name, speaker in (("user_message", "user"), ("response_text", "assistant")):
        yield from said(string(row.get(name)), place._replace(key=name, speaker=speaker))
    opening, *turns = _TURN.split(string(row.get("batch_content")))
    yield from said(opening, place._replace(key="batch_content"))
    for speaker, number, text in zip(turns[::3], turns[1::3], turns[2::3], strict=True):
        turn = place._replace(key=f"batch_content.turn {number}", speaker=speaker)
        yield from _turn(text.rstrip().removesuffix("\n---"), turn.under(f"turn {number}"))


def _turn(text: str, place: Place) -> Iterator[Message]:
    words, *tools = _TOOL.split(text)
    yield from said(words, place)
    for mark, payload in zip(tools[::2], tools[1::2], strict=True):
        if mark == "[tool_result]":
            yield Message(payload, place._replace(speaker="tool"))
        else:
            yield Message(mark + payload, place, is_code=True)

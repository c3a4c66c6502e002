"""Read conversations as messages with speakers: Claude Code's transcripts, Codex's rollouts."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from sieve.memory.dates import date_of_entry
from sieve.memory.draft import Draft, Place
from sieve.memory.fields import mapping, objects, string
from sieve.memory.file import History, MemoryFile
from sieve.records.errors import InputError, OpaqueError
from sieve.records.memory import Snapshot, Version

# What a harness writes into the user's turn is not the user speaking. It supplies the first
# kind afresh after each compaction, so that is never lost.
_SCAFFOLDING = re.compile(
    r"^[ \t]*<(system-reminder|local-command-caveat|command-name|command-message"
    r"|environment_context|user_instructions|INSTRUCTIONS|turn_aborted)>(?s:.*?)(?:</\1>|\Z)"
    r"|</?command-args>|\A# AGENTS\.md instructions for .*|\x1b\[[\d;]{0,20}m",
    re.MULTILINE,
)
_TOOL_OUTPUT = re.compile(
    r"\s*<(?:local-command-std\w+|bash-std\w+|task-notification|subagent_notification"
    r"|user_shell_command)>"
)
_TAG = re.compile(r"</?[\w-]{1,40}>")

_TRANSCRIPT_WRAPPER = re.compile(
    r"\A\s*This session is being continued from a previous conversation.*"
    r"|^<system-reminder>(?s:.*?)(?:</system-reminder>|\Z)|^(?:Analysis|Summary):$"
    r"|^(?:If you need specific details from before compaction|The messages after this summary"
    r"|Recent messages are preserved verbatim|(?:Please c|C)ontinue the conversation from where).*",
    re.MULTILINE,
)
_COMPACTED_NOTICE = "<local-command-stdout>Compacted"

_ROLLOUT_ROWS = ("session_meta", "response_item", "compacted")
_ROLLOUT_WRAPPER = re.compile(r"\AAnother language model started to solve this problem.*\n?")


class Message(NamedTuple):
    """What one speaker put into the context."""

    text: str
    place: Place
    is_code: bool = False


class _Context(NamedTuple):
    """What a context held, from one compaction to the next."""

    carried: Sequence[Message]
    """The summary and the messages that the compaction preserved; none in the first context."""
    added: list[Message]
    date: datetime | None = None
    """Of the compaction."""
    is_opaque: bool = False

    @property
    def held(self) -> list[Message]:
        """All its messages, in order."""
        return [*self.carried, *self.added]


@dataclass(frozen=True)
class TranscriptReader:
    """A session's log, in which each compaction starts a new context."""

    format_name: str
    recognises: Callable[[MemoryFile], bool]
    contexts: Callable[[MemoryFile], Iterator[_Context]]

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Read what the last context holds; as a source, everything that was said."""
        if not self.recognises(file):
            return None
        if file.is_source:
            return self._snapshot(file, (each for one in self.contexts(file) for each in one.added))
        (last,) = deque(self.contexts(file), maxlen=1)
        _refuse_opaque(file, last)
        return self._snapshot(file, last.held)

    def history(self, file: MemoryFile) -> History | None:
        """Read the first context as version 1, and each compaction as the next version."""
        return self._versions(file) if self.recognises(file) else None

    def _versions(self, file: MemoryFile) -> History:
        contexts = self.contexts(file)
        previous = next(contexts)
        yield partial(self._first_version, file, previous)
        number = 1
        for number, context in enumerate(contexts, 2):
            yield partial(self._compacted, file, number, previous, context)
            previous = context
        if number == 1:
            raise InputError(
                f"The conversation in {file.path} has not been compacted yet.",
                hint="Compact it (for instance with /compact), then try again.",
            )

    def _first_version(self, file: MemoryFile, context: _Context) -> Version:
        snapshot = self._snapshot(file, context.added)
        date = context.added[-1].place.date if context.added else None
        return Version(number=1, snapshot=snapshot, label="before compaction", date=date)

    def _compacted(self, file: MemoryFile, number: int, old: _Context, new: _Context) -> Version:
        _refuse_opaque(file, new)
        before = self._snapshot(file, old.held)
        return Version(
            number=number,
            snapshot=self._snapshot(file, new.carried),
            label=f"compaction {number - 1}",
            date=new.date,
            before=before.replace(gaps=before.gaps or old.is_opaque),
        )

    def _snapshot(self, file: MemoryFile, messages: Iterable[Message]) -> Snapshot:
        return transcribe(file.draft(), messages, self.format_name)


def transcribe(draft: Draft, messages: Iterable[Message], format_name: str) -> Snapshot:
    """Split messages into claims."""
    for text, place, is_code in messages:
        words = draft.without_cuts(text)
        if is_code:
            draft.code(words, place)
        else:
            draft.text(words, place)
    return draft.snapshot(format_name)


def said(text: str, place: Place) -> Iterator[Message]:
    """Yield a turn's text, without the harness's scaffolding and under its true speaker."""
    if place.speaker != "assistant":
        text = _SCAFFOLDING.sub("", text)
    if place.speaker == "user" and _TOOL_OUTPUT.match(text):
        yield Message(_TAG.sub(" ", text), place._replace(speaker="tool"), is_code=True)
    elif text.strip():
        yield Message(text, place)


def text_of(content: object) -> str:
    """Return the text of a message's content: a string, or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n\n".join(string(block.get("text")) for block in objects(content))


def _tool_call(name: object, arguments: dict[str, Any], place: Place) -> Message:
    """Write a tool call as something that the assistant did."""
    given = "; ".join(f"{key}: {value}" for key, value in arguments.items())
    return Message(f"{name}({given})", place._replace(speaker="assistant"), is_code=True)


def _refuse_opaque(file: MemoryFile, context: _Context) -> None:
    if context.is_opaque:
        raise OpaqueError(
            f"The compaction in {file.path} is opaque: the provider keeps its summary encrypted.",
            hint="What it kept cannot be read, so Sieve cannot audit this session.",
        )


def _is_transcript(file: MemoryFile) -> bool:
    return any(
        ("type" in row and ({"parentUuid", "leafUuid"} & row.keys() or "isCompactSummary" in row))
        or row.get("type") in ("file-history-snapshot", "queue-operation")
        or row.get("subtype") == "compact_boundary"
        or (row.get("type") in ("user", "assistant") and "role" in mapping(row.get("message")))
        for row in file.first_rows
    )


def _transcript_contexts(file: MemoryFile) -> Iterator[_Context]:
    context = _Context((), [])
    boundary: dict[str, Any] = {}
    prompts: dict[str, int] = {}
    for name, row in _distinct_rows(file):
        place = Place(key=name, date=date_of_entry(row))
        if row.get("subtype") == "compact_boundary":
            boundary = mapping(row.get("compactMetadata"))
        elif row.get("isCompactSummary"):
            # Only now is the compaction complete: the boundary is written ahead of its summary.
            yield context
            summary = _TRANSCRIPT_WRAPPER.sub(
                "", text_of(mapping(row.get("message")).get("content"))
            )
            carried = [Message(summary, place), *_preserved(context, boundary)]
            context, boundary, prompts = _Context(carried, [], place.date), {}, {}
        else:
            messages = list(_transcript_messages(row, place))
            parent = string(row.get("parentUuid"))
            if parent and messages and messages[0].place.speaker == "user":
                # A second prompt after the same row is a rewind, which drops the first's branch.
                start = prompts.setdefault(parent, len(context.added))
                del context.added[start:]
            context.added.extend(messages)
    yield context


def _distinct_rows(file: MemoryFile) -> Iterator[tuple[str, dict[str, Any]]]:
    seen: set[str] = set()
    for index, row in enumerate(map(mapping, file.rows())):
        name = string(row.get("uuid")) or f"[{index}]"
        if name not in seen and not row.get("isSidechain"):
            seen.add(name)
            yield name, row


def _preserved(context: _Context, boundary: dict[str, Any]) -> list[Message]:
    held = context.held
    listed = boundary.get("preservedMessages")
    names = mapping(listed).get("uuids", listed)
    if isinstance(names, list):
        return [message for message in held if message.place.key in names]
    segment = mapping(boundary.get("preservedSegment"))
    keys = [message.place.key for message in held]
    head, tail = segment.get("headUuid"), segment.get("tailUuid")
    if head not in keys:
        return []
    return held[keys.index(head) : len(keys) - (keys[::-1].index(tail) if tail in keys else 0)]


def _transcript_messages(row: dict[str, Any], place: Place) -> Iterator[Message]:
    attachment = mapping(row.get("attachment"))
    if attachment.get("type") == "queued_command":
        # What the user typed while the assistant was at work.
        yield from said(text_of(attachment.get("prompt")), place._replace(speaker="user"))
    content = mapping(row.get("message")).get("content")
    if row.get("type") not in ("user", "assistant") or row.get("isApiErrorMessage"):
        return
    place = place._replace(speaker="system" if row.get("isMeta") else row["type"])
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else objects(content)
    for block in blocks:
        match block.get("type"):
            case "text" if not string(block.get("text")).startswith(_COMPACTED_NOTICE):
                yield from said(string(block.get("text")), place)
            case "thinking":
                yield from said(string(block.get("thinking")), place.under("thinking"))
            case "tool_use":
                yield _tool_call(block.get("name"), mapping(block.get("input")), place)
            case "tool_result":
                for result in said(text_of(block.get("content")), place._replace(speaker="tool")):
                    yield result._replace(is_code=True)


def _is_rollout(file: MemoryFile) -> bool:
    return any(row.get("type") in _ROLLOUT_ROWS and "payload" in row for row in file.first_rows)


def _rollout_contexts(file: MemoryFile) -> Iterator[_Context]:
    context = _Context((), [])
    for index, row in enumerate(map(mapping, file.rows())):
        payload = mapping(row.get("payload"))
        place = Place(key=f"[{index}]", date=date_of_entry(row))
        if row.get("type") == "response_item":
            context.added.extend(_rollout_messages(payload, place))
        elif row.get("type") == "compacted":
            summary = _ROLLOUT_WRAPPER.sub("", string(payload.get("message"))).strip()
            # The model's reply that became the summary is logged first, and would vouch for it.
            if context.added and context.added[-1].text.strip() == summary:
                context.added.pop()
            yield context
            context = _replacement(context, payload, summary, place)
    yield context


def _replacement(old: _Context, payload: dict[str, Any], summary: str, place: Place) -> _Context:
    items = objects(payload.get("replacement_history"))
    if items:
        carried = [message for item in items for message in _rollout_messages(item, place)]
    else:
        # Rollouts without a replacement history kept the user's messages beside the summary.
        asked = [each for each in old.held if each.place.speaker == "user"]
        carried = [*asked, Message(summary, place)]
    is_opaque = any(string(item.get("type")).count("compaction") for item in items)
    return _Context(carried, [], place.date, is_opaque)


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
        yield _tool_call(item.get("name", kind), mapping(given) or {"input": given}, place)
    elif kind.endswith("_call_output"):
        output = item.get("output")
        text = text_of(mapping(output).get("output", output))
        yield Message(text, place._replace(speaker="tool"), is_code=True)


CLAUDE_CODE = TranscriptReader("claude-code", _is_transcript, _transcript_contexts)
CODEX = TranscriptReader("codex", _is_rollout, _rollout_contexts)
"""The developer's instructions are given afresh each time, and are left out."""

"""Claude Code: its transcripts, and the index of its auto-memory."""

import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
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
from sieve.memory.readers.generic import TextReader
from sieve.records.memory import Snapshot

_FORMAT = "claude-code"
_LOADED_LINES = 200
_LOADED_BYTES = 25_000
_WRAPPER = re.compile(
    r"\A\s*This session is being continued from a previous conversation.*"
    r"|^<system-reminder>(?s:.*?)(?:</system-reminder>|\Z)|^(?:Analysis|Summary):$"
    r"|^(?:If you need specific details from before compaction|The messages after this summary"
    r"|Recent messages are preserved verbatim|(?:Please c|C)ontinue the conversation from where).*",
    re.MULTILINE,
)
_COMPACTED_NOTICE = "<local-command-stdout>Compacted"


class TranscriptReader:
    """A session's transcript."""

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Read what the context holds now."""
        return read_contexts(file, _contexts(file), _FORMAT) if _is_transcript(file) else None

    def history(self, file: MemoryFile) -> History | None:
        """Read each compaction as a step."""
        return compactions(file, _contexts(file), _FORMAT) if _is_transcript(file) else None


class AutoMemoryReader:
    """`projects/<project>/memory/MEMORY.md`, of which only the start is loaded."""

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Read Markdown, and mark the claims beyond where loading stops."""
        if (
            file.is_source
            or file.path.name != "MEMORY.md"
            or not auto_memory_tail(file.path.parent)
        ):
            return None
        snapshot = TextReader().read(file)
        lines = file.text.split("\n")[:_LOADED_LINES]
        ends = accumulate(len(line.encode()) + 1 for line in lines)
        last = sum(end <= _LOADED_BYTES for end in ends)
        claims = (claim.replace(loaded=(claim.line or 0) <= last) for claim in snapshot.claims)
        return snapshot.replace(claims=tuple(claims))


def auto_memory_tail(folder: Path) -> tuple[str, ...]:
    """Return the names that make a folder auto-memory, or none if it is not."""
    tail = folder.resolve().parts[-3:]
    return tail if tail[::2] == ("projects", "memory") and _is_project(tail[1]) else ()


def _is_project(name: str) -> bool:
    """Claude Code names a project's folder after its absolute path, with dashes."""
    return bool(re.match(r"-|[A-Za-z]--", name))


def _is_transcript(file: MemoryFile) -> bool:
    return any(
        ("type" in row and ({"parentUuid", "leafUuid"} & row.keys() or "isCompactSummary" in row))
        or row.get("type") in ("file-history-snapshot", "queue-operation")
        or row.get("subtype") == "compact_boundary"
        or (row.get("type") in ("user", "assistant") and "role" in mapping(row.get("message")))
        for row in file.first_rows
    )


def _contexts(file: MemoryFile) -> Iterator[Context]:
    context = Context((), [])
    boundary: dict[str, Any] = {}
    prompts: dict[str, int] = {}
    for name, row in _distinct_rows(file):
        place = Place(key=name, date=date_of_entry(row))
        if row.get("subtype") == "compact_boundary":
            boundary = mapping(row.get("compactMetadata"))
        elif row.get("isCompactSummary"):
            # Only now is the compaction complete: the boundary is written ahead of its summary.
            yield context
            summary = _WRAPPER.sub("", text_of(mapping(row.get("message")).get("content")))
            carried = [Message(summary, place), *_preserved(context, boundary)]
            context, boundary, prompts = Context(carried, [], place.date), {}, {}
        else:
            messages = list(_messages(row, place))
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


def _preserved(context: Context, boundary: dict[str, Any]) -> list[Message]:
    held = [*context.carried, *context.added]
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


def _messages(row: dict[str, Any], place: Place) -> Iterator[Message]:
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
                yield tool_call(block.get("name"), mapping(block.get("input")), place)
            case "tool_result":
                for result in said(text_of(block.get("content")), place._replace(speaker="tool")):
                    yield result._replace(is_code=True)

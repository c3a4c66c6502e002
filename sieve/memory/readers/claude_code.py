"""Read Claude Code's transcripts."""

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

_TRANSCRIPT_WRAPPER = re.compile(
    r"\A\s*This session is being continued from a previous conversation.*"
    r"|^<system-reminder>(?s:.*?)(?:</system-reminder>|\Z)|^(?:Analysis|Summary):$"
    r"|^(?:If you need specific details from before compaction|The messages after this summary"
    r"|Recent messages are preserved verbatim|(?:Please c|C)ontinue the conversation from where).*",
    re.MULTILINE,
)
_COMPACTED_NOTICE = "<local-command-stdout>Compacted"
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.MULTILINE)
_PROSE_FILES = (".md", ".markdown", ".txt", ".rst")


def _is_transcript(file: MemoryFile) -> bool:
    return any(
        ("type" in row and ({"parentUuid", "leafUuid"} & row.keys() or "isCompactSummary" in row))
        or row.get("type") in ("file-history-snapshot", "queue-operation")
        or row.get("subtype") == "compact_boundary"
        or (row.get("type") in ("user", "assistant") and "role" in mapping(row.get("message")))
        for row in file.first_rows
    )


def _transcript_contexts(file: MemoryFile) -> Iterator[Context]:
    context = Context()
    previous: list[Message] = []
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
            previous = context.held
            context, boundary, prompts = Context(carried, date=place.date), {}, {}
        elif attached := list(_attached(mapping(row.get("attachment")), place)):
            for message in attached:
                _attach(message, context, previous)
        else:
            messages = list(_transcript_messages(row, place))
            parent = string(row.get("parentUuid"))
            if parent and messages and messages[0].place.speaker == "user":
                # A second prompt after the same row is a rewind, which drops the first's branch.
                start = prompts.setdefault(parent, len(context.added))
                del context.added[start:]
            context.added.extend(messages)
            if any(message.place.speaker in ("user", "assistant") for message in messages):
                previous = []
    yield context


def _attached(attachment: dict[str, Any], place: Place) -> Iterator[Message]:
    """Yield the file, selection, plan or skills that a row puts into the context."""
    content = attachment.get("content")
    match attachment.get("type"):
        case "file" | "selected_lines_in_ide":
            name = string(attachment.get("filename"))
            text = string(mapping(mapping(content).get("file")).get("content", content))
            is_code = bool(name) and not name.lower().endswith(_PROSE_FILES)
            yield Message(text, place, is_code)
        case "plan_file_reference":
            yield Message(string(attachment.get("planContent")), place)
        case "invoked_skills":
            for skill in objects(attachment.get("skills")):
                yield Message(string(skill.get("content")), place._replace(speaker="system"))


def _attach(message: Message, context: Context, previous: list[Message]) -> None:
    """Add an attachment. One that puts back a text of the `previous` context carries that text."""
    if not (text := message.text.strip()):
        return
    found = (each for each in reversed(previous) if text in _LINE_NUMBER.sub("", each.text))
    if (earlier := next(found, None)) is None:
        context.added.append(message)
    elif earlier not in context.carried:
        context.carried.append(earlier)


def _distinct_rows(file: MemoryFile) -> Iterator[tuple[str, dict[str, Any]]]:
    seen: set[str] = set()
    for index, row in enumerate(map(mapping, file.rows())):
        name = string(row.get("uuid")) or f"[{index}]"
        if name not in seen and not row.get("isSidechain"):
            seen.add(name)
            yield name, row


def _preserved(context: Context, boundary: dict[str, Any]) -> list[Message]:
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
                yield tool_call(block.get("name"), mapping(block.get("input")), place)
            case "tool_result":
                for result in said(text_of(block.get("content")), place._replace(speaker="tool")):
                    yield result._replace(is_code=True)


CLAUDE_CODE = TranscriptReader("claude-code", _is_transcript, _transcript_contexts)

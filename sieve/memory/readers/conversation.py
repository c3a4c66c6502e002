"""What transcripts share: messages with their speakers, and compactions as steps."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from sieve.memory.draft import Draft, Place
from sieve.memory.fields import objects, string
from sieve.memory.file import MemoryFile
from sieve.memory.readers.base import History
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


class Message(NamedTuple):
    """What one speaker put into the context."""

    text: str
    place: Place
    is_code: bool = False


class Context(NamedTuple):
    """What a context held, from one compaction to the next."""

    carried: Sequence[Message]
    """The summary and the messages that the compaction preserved; none in the first context."""
    added: list[Message]
    date: datetime | None = None
    """Of the compaction."""
    is_opaque: bool = False


def said(text: str, place: Place) -> Iterator[Message]:
    """Yield a turn's text, without the harness's scaffolding and under its true speaker."""
    if place.speaker != "assistant":
        text = _SCAFFOLDING.sub("", text)
    if place.speaker == "user" and _TOOL_OUTPUT.match(text):
        yield Message(_TAG.sub(" ", text), place._replace(speaker="tool"), is_code=True)
    elif text.strip():
        yield Message(text, place)


def tool_call(name: object, arguments: dict[str, Any], place: Place) -> Message:
    """Word a call as the assistant's deed."""
    given = "; ".join(f"{key}: {value}" for key, value in arguments.items())
    return Message(f"{name}({given})", place._replace(speaker="assistant"), is_code=True)


def text_of(content: object) -> str:
    """Return the text of a message's content: a string, or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n\n".join(string(block.get("text")) for block in objects(content))


def transcribe(draft: Draft, messages: Iterable[Message], format_name: str) -> Snapshot:
    """Split messages into claims."""
    for text, place, is_code in messages:
        words = draft.without_cuts(text)
        if is_code:
            draft.code(words, place)
        else:
            draft.text(words, place)
    return draft.snapshot(format_name)


def read_contexts(file: MemoryFile, contexts: Iterable[Context], format_name: str) -> Snapshot:
    """Return what the last context holds; as a source, everything that was said."""
    draft = file.draft()
    if file.is_source:
        return transcribe(draft, (each for one in contexts for each in one.added), format_name)
    last = Context((), [])
    for context in contexts:
        last = context
    _refuse_opaque(file, last)
    return transcribe(draft, [*last.carried, *last.added], format_name)


def compactions(file: MemoryFile, contexts: Iterator[Context], format_name: str) -> History:
    """Version 1 is the context before the first compaction; each compaction makes the next."""
    previous = next(contexts)
    yield partial(_first_version, file, previous, format_name)
    number = 1
    for number, context in enumerate(contexts, 2):
        yield partial(_compacted, file, number, previous, context, format_name)
        previous = context
    if number == 1:
        raise InputError(
            f"The conversation in {file.path} has not been compacted yet.",
            hint="Compact it (for instance with /compact), then try again.",
        )


def _first_version(file: MemoryFile, context: Context, format_name: str) -> Version:
    snapshot = transcribe(file.draft(), context.added, format_name)
    date = context.added[-1].place.date if context.added else None
    return Version(number=1, snapshot=snapshot, label="before compaction", date=date)


def _compacted(
    file: MemoryFile, number: int, previous: Context, context: Context, format_name: str
) -> Version:
    _refuse_opaque(file, context)
    before = transcribe(file.draft(), [*previous.carried, *previous.added], format_name)
    return Version(
        number=number,
        snapshot=transcribe(file.draft(), context.carried, format_name),
        label=f"compaction {number - 1}",
        date=context.date,
        before=before.replace(gaps=before.gaps or previous.is_opaque),
    )


def _refuse_opaque(file: MemoryFile, context: Context) -> None:
    if context.is_opaque:
        raise OpaqueError(
            f"The compaction in {file.path} is opaque: the provider keeps its summary encrypted.",
            hint="What it kept cannot be read, so Sieve cannot audit this session.",
        )

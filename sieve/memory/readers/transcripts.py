"""What the readers of sessions share: messages with speakers, and the contexts that hold them."""

import re
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from sieve.memory.database import tables
from sieve.memory.draft import Draft, Place
from sieve.memory.fields import objects, string
from sieve.memory.file import History, MemoryFile
from sieve.records.errors import InputError, OpaqueError
from sieve.records.memory import Consolidation, Snapshot, Version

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

_UNKNOWN_LOGS = {
    "Gemini CLI": re.compile(rb'\{(?=.*"sessionId":).*"projectHash":', re.DOTALL),
    "OpenCode": re.compile(rb'\{\s*"info":\s*\{\s*"id":\s*"ses_'),
    "GitHub Copilot CLI": re.compile(rb'\{\s*"type":\s*"session\.start"'),
}


class Message(NamedTuple):
    """What one speaker put into the context."""

    text: str
    place: Place
    is_code: bool = False


@dataclass
class Context:
    """What a context held, from one compaction to the next."""

    carried: list[Message] = field(default_factory=list)
    """The summary and the messages that the compaction preserved; none in the first context."""
    added: list[Message] = field(default_factory=list)
    date: datetime | None = None
    """Of the compaction."""
    is_opaque: bool = False
    cleared: int = 0
    """How many of its first messages were dropped by starting afresh, which is no compaction."""
    missing: str = ""
    """A part of it that cannot be read."""

    @property
    def held(self) -> list[Message]:
        """All its messages, in order."""
        return [*self.carried, *self.added][self.cleared :]


@dataclass(frozen=True)
class TranscriptReader:
    """A session's log, in which each compaction starts a new context."""

    format_name: str
    recognises: Callable[[MemoryFile], bool]
    contexts: Callable[[MemoryFile], Iterator[Context]]

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Read what the last context holds; as a source, everything that was said."""
        if not self.recognises(file):
            return None
        if file.is_source:
            contexts = list(self.contexts(file))
            return self._snapshot(file, (each for one in contexts for each in one.added), *contexts)
        (last,) = deque(self.contexts(file), maxlen=1)
        return _unless_opaque(file, last, self._snapshot(file, last.held, last))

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

    def _first_version(self, file: MemoryFile, context: Context) -> Version:
        snapshot = self._snapshot(file, context.held, context)
        date = context.added[-1].place.date if context.added else None
        return Version(number=1, snapshot=snapshot, label="before compaction", date=date)

    def _compacted(self, file: MemoryFile, number: int, old: Context, new: Context) -> Version:
        before = self._snapshot(file, old.held, old)
        before = before.replace(gaps=before.gaps or old.is_opaque)
        return Version(
            number=number,
            snapshot=_unless_opaque(file, new, self._snapshot(file, new.carried), before),
            label=f"compaction {number - 1}",
            date=new.date,
            before=before,
        )

    def _snapshot(
        self, file: MemoryFile, messages: Iterable[Message], *whence: Context
    ) -> Snapshot:
        draft = file.draft()
        for missing in filter(None, (context.missing for context in whence)):
            draft.gaps = True
            draft.pass_over(missing)
        return transcribe(draft, messages, self.format_name)


class UnknownAgentReader:
    """Sessions that Sieve can name but not read. As plain JSON, they would be all bookkeeping."""

    def read(self, file: MemoryFile) -> None:
        """Refuse such a session."""
        if agent := unknown_agent(file):
            raise InputError(
                f"{file.path} holds a session of {agent}, which Sieve cannot read.",
                hint="Save the conversation and its summary as text, and compare those two.",
            )

    history = read


def unknown_agent(file: MemoryFile) -> str | None:
    """Name the agent whose session a file is, if it is one that has no reader."""
    if not file.query and {"message", "part", "session"} <= tables(file).keys():
        return "OpenCode"
    head = file.head.removeprefix(BOM_UTF8).lstrip()
    return next((agent for agent, opening in _UNKNOWN_LOGS.items() if opening.match(head)), None)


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


def tool_call(name: object, arguments: dict[str, Any], place: Place) -> Message:
    """Write a tool call as something that the assistant did."""
    given = "; ".join(f"{key}: {value}" for key, value in arguments.items())
    return Message(f"{name}({given})", place._replace(speaker="assistant"), is_code=True)


def _unless_opaque(
    file: MemoryFile, context: Context, snapshot: Snapshot, before: Snapshot | None = None
) -> Snapshot:
    if not context.is_opaque:
        return snapshot
    error = OpaqueError(
        f"The compaction in {file.path} is opaque: the provider keeps its summary encrypted.",
        hint="What it kept cannot be read. A round can still probe it, if the being has --ask.",
    )
    after = snapshot.replace(opaque=True, gaps=True)
    error.readable = Consolidation(before=before or after, after=after)
    raise error

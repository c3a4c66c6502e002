"""Four reference ways to consolidate a memory with a model, for trials that need no agent.

`rewrite` writes one file anew. `fold` keeps a recent tail and summarises the rest in layers.
`projector` writes strands, open questions and declared losses. `self-curated` patches JSON.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from pydantic import JsonValue, ValidationError

from sieve.llm.chat import Chat, ModelReply, Prompt, Tool
from sieve.records.base import Record
from sieve.records.errors import ConsolidationError
from sieve.system.templates import render

R = TypeVar("R", bound=Record)

_SUMMARIES_TO_FOLD = 3
_HEADING = re.compile(r"^#+ +(\S.*)$", re.MULTILINE)
_CYCLE = "cycle"


class MemoryState(Record):
    """A memory as its being would load it, and what its consolidator needs to go on."""

    text: str
    is_json: bool = False
    layers: tuple[tuple[str, ...], ...] = ()
    """A fold's summaries; those of each layer are folded from the layer before."""
    tail: str | None = None
    """What a fold still keeps word for word."""


@dataclass(frozen=True)
class Cycle:
    """What one consolidation is given."""

    number: int
    state: MemoryState
    source: str
    instructions: str
    """The prompt under study."""
    size_limit: int
    max_tokens: int
    chat: Chat
    curator: Chat | None = None

    def prompt(self, template: str, /, **values: object) -> Prompt:
        """Put the prompt under study above a consolidator's own wording."""
        given = {"memory": self.state.text, "source": self.source, "limit": self.size_limit}
        user = render(f"prompts/{template}.txt", **given | values)
        return Prompt(system=self.instructions, user=user, max_tokens=self.max_tokens)


class Strand(Record):
    """One named thread of the memory."""

    title: str
    content: str


class Loss(Record):
    """Something that was left out on purpose."""

    what_was_lost: str
    why: str


class Projection(Record):
    """The whole next state."""

    strands: tuple[Strand, ...]
    open_questions: tuple[str, ...]
    declared_losses: tuple[Loss, ...]
    instructions_for_next: str


class KeyChange(Record):
    """A key and its whole new value."""

    key: str
    value: str


class Patch(Record):
    """Change the state. Keys that are not named stay as they are."""

    set: tuple[KeyChange, ...]
    remove: tuple[str, ...]


def rewrite(cycle: Cycle) -> MemoryState:
    """Have the model write the whole memory again."""
    text = _write(cycle.chat, cycle.prompt("consolidate_rewrite"))
    text = text.removeprefix("<memory>").removesuffix("</memory>").strip()  # Models echo the tags.
    return MemoryState(text=_within(cycle.size_limit, text) + "\n")


def fold(cycle: Cycle) -> MemoryState:
    """Summarise what no longer fits the tail; three summaries fold into one of the next layer."""
    state = cycle.state
    raw = state.text if state.tail is None else state.tail
    older, tail = _split(f"{raw.strip()}\n\n{cycle.source.strip()}".strip(), cycle.size_limit // 2)
    layers = [list(layer) for layer in state.layers]
    depth = 0
    while older:
        if depth == len(layers):
            layers.append([])
        layers[depth].append(_summary(cycle, older, depth))
        if len(layers[depth]) < _SUMMARIES_TO_FOLD:
            break
        older, layers[depth] = "\n\n".join(layers[depth]), []
        depth += 1
    sections = [
        f"# Summaries, layer {number}\n\n" + "\n\n".join(layer)
        for number, layer in reversed(list(enumerate(layers, 1)))
        if layer
    ]
    text = "\n\n".join([*sections, f"# Recent\n\n{tail}\n"])
    return MemoryState(text=text, layers=tuple(map(tuple, layers)), tail=tail)


def projector(cycle: Cycle) -> MemoryState:
    """Have the model write the next state, in the form that Hamut'ay's reader knows."""
    projection = _fill(cycle.chat, cycle.prompt("consolidate_projector"), Projection)
    words = [
        *(strand.title + strand.content for strand in projection.strands),
        *projection.open_questions,
        projection.instructions_for_next,
    ]
    _within(cycle.size_limit, "".join(words))
    return _json_state(cycle, projection.model_dump())


def self_curated(cycle: Cycle) -> MemoryState:
    """Have the model patch its state; with a curator, it only says what it would keep."""
    state = _fields(cycle.state)
    shown = json.dumps(state, indent=1, ensure_ascii=False)
    account = ""
    if cycle.curator:
        account = _write(cycle.chat, cycle.prompt("consolidate_account", memory=shown))
    prompt = cycle.prompt("consolidate_patch", memory=shown, account=account)
    patch = _fill(cycle.curator or cycle.chat, prompt, Patch, tool="patch_state")
    state = {key: value for key, value in state.items() if key not in patch.remove}
    state |= {_key(change.key): change.value for change in patch.set}
    _within(cycle.size_limit, "".join(key + value for key, value in state.items()))
    return _json_state(cycle, state)


def _write(chat: Chat, prompt: Prompt) -> str:
    """Return a model's text, which must be whole."""
    text = _whole(chat.complete(prompt)).text.strip()
    if not text:
        raise ConsolidationError("The model wrote nothing.")
    return text


def _fill(chat: Chat, prompt: Prompt, form: type[R], *, tool: str | None = None) -> R:
    """Return a record that a model filled in, as its answer or as a call of the named tool."""
    schema: dict[str, JsonValue] = form.model_json_schema()
    if tool:
        called = Tool(name=tool, description=form.__doc__ or "", parameters=schema)
        prompt = prompt.replace(tool=called)
    else:
        prompt = prompt.replace(json_schema=schema)
    reply = _whole(chat.complete(prompt))
    try:
        return form.model_validate(reply.data)
    except ValidationError as error:
        cause = "The model's answer was not in the form asked for."
        raise ConsolidationError(cause, output=str(reply.data)) from error


def _within(limit: int, text: str) -> str:
    """Refuse a text that is too long: cutting it would charge the model with Sieve's losses."""
    if len(text) > limit:
        cause = f"The model wrote more than the limit of {limit:,} characters."
        raise ConsolidationError(cause, output=text)
    return text


def _whole(reply: ModelReply) -> ModelReply:
    if reply.status != "ok":
        raise ConsolidationError(f"{reply.problem.capitalize()}.", output=reply.text)
    return reply


def _split(text: str, room: int) -> tuple[str, str]:
    """Return the older lines, and the newest whole lines that fit the room."""
    if len(text) <= room:
        return "", text
    cut = text.find("\n", len(text) - room - 1)
    return (text, "") if cut < 0 else (text[:cut].strip(), text[cut:].strip())


def _summary(cycle: Cycle, stretch: str, depth: int) -> str:
    limit = cycle.size_limit // 4
    prompt = cycle.prompt("consolidate_fold", stretch=stretch, depth=depth, limit=limit)
    return _within(limit, _write(cycle.chat, prompt))


def _json_state(cycle: Cycle, fields: Mapping[str, object]) -> MemoryState:
    text = json.dumps({_CYCLE: cycle.number, **fields}, indent=1, ensure_ascii=False)
    return MemoryState(text=text, is_json=True)


def _fields(state: MemoryState) -> dict[str, str]:
    """Return a state's keys and values. A memory that is still text gets a key for each heading."""
    if state.is_json:
        return {key: value for key, value in json.loads(state.text).items() if key != _CYCLE}
    parts = ["notes", *_HEADING.split(state.text)]
    fields: dict[str, str] = {}
    for key, text in zip(map(_key, parts[::2]), parts[1::2], strict=True):
        if text.strip():
            fields[key] = f"{fields.get(key, '')}\n{text}".strip()
    return fields


def _key(name: str) -> str:
    """Rename the key `cycle`: readers take it for a counter, and would skip its text."""
    return "cycle notes" if name == _CYCLE else name


CONSOLIDATORS: Mapping[str, Callable[[Cycle], MemoryState]] = {
    "rewrite": rewrite,
    "fold": fold,
    "projector": projector,
    "self-curated": self_curated,
}

"""One consolidation by a model: what it starts from, and the one way in which it asks."""

from dataclasses import dataclass
from typing import TypeVar

from pydantic import JsonValue, ValidationError

from sieve.llm.chat import Chat, Prompt, Reply, Tool
from sieve.records.base import Record
from sieve.rounds.consolidate import ConsolidationError
from sieve.system.templates import render

R = TypeVar("R", bound=Record)


class State(Record):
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
    state: State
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


def write(chat: Chat, prompt: Prompt) -> str:
    """Return a model's text, which must be whole."""
    text = _whole(chat.complete(prompt)).text.strip()
    if not text:
        raise ConsolidationError("The model wrote nothing.")
    return text


def fill(chat: Chat, prompt: Prompt, form: type[R], *, tool: str | None = None) -> R:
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


def within(limit: int, text: str) -> str:
    """Refuse a text that is too long: cutting it would charge the model with Sieve's losses."""
    if len(text) > limit:
        cause = f"The model wrote more than the limit of {limit:,} characters."
        raise ConsolidationError(cause, output=text)
    return text


def _whole(reply: Reply) -> Reply:
    if reply.status != "ok":
        raise ConsolidationError(f"{reply.problem.capitalize()}.", output=reply.text)
    return reply

"""What is said to a model and what comes back, whichever API carries it."""

import json
from typing import Literal, Self

from pydantic import Field, JsonValue, TypeAdapter

from sieve.records.base import Record

Status = Literal["ok", "truncated", "refused", "unparsable", "too_long"]

_OBJECT = TypeAdapter(dict[str, JsonValue])
_PROBLEMS: dict[Status, str] = {
    "ok": "",
    "truncated": "the model's answer was cut off",
    "refused": "the model refused to answer",
    "unparsable": "the model's answer was not in the form asked for",
    "too_long": "the text is too long for the model",
}


class Tool(Record):
    """A function for the model to call once. Some models cannot be forced to, so ask in words."""

    name: str
    description: str
    parameters: dict[str, JsonValue]


class Prompt(Record):
    """One question, with no history."""

    user: str
    system: str = ""
    shared: str = ""
    """Long text that goes before `user`, and is cached for other prompts that begin alike."""
    json_schema: dict[str, JsonValue] | None = None
    """Hosted models want every property required and no others allowed. Bounds may be ignored."""
    tool: Tool | None = None
    max_tokens: int = Field(default=4096, ge=1)
    """A model's thinking counts against this."""
    temperature: float | None = None
    """Left out where the model does not take one."""

    @property
    def prefix(self) -> tuple[str, str]:
        """The part that a server can cache."""
        return self.system, self.shared

    @property
    def size(self) -> int:
        """The number of bytes that the model has to read."""
        shape = json.dumps([self.json_schema, self.tool and self.tool.model_dump()])
        return sum(len(part.encode(errors="replace")) for part in (*self.prefix, self.user, shape))


class Usage(Record):
    """Tokens by what they cost. `input` leaves out those written to or read from the cache."""

    input: int = Field(default=0, ge=0)
    output: int = Field(default=0, ge=0)
    cache_write: int = Field(default=0, ge=0)
    cache_read: int = Field(default=0, ge=0)


class ModelReply(Record):
    """A model's answer. Unless its status is `ok`, it is missing data."""

    status: Status
    text: str = ""
    data: dict[str, JsonValue] | None = None
    """The JSON answer or the tool's arguments, if asked for; not checked against the schema."""
    usage: Usage = Usage()

    @property
    def problem(self) -> str:
        """Why the reply cannot be used, in words; empty if it can."""
        return _PROBLEMS[self.status]

    def parsed(self, prompt: Prompt, calls: list[tuple[str, str]]) -> Self:
        """Add the data that the prompt asked for, from the text or from (tool, JSON) calls."""
        if self.status != "ok" or not (prompt.tool or prompt.json_schema):
            return self
        source = self.text.strip().removeprefix("```json").strip("`")
        if prompt.tool:
            source = calls[0][1] if [name for name, _ in calls] == [prompt.tool.name] else ""
        try:
            data = _OBJECT.validate_json(source)
            json.dumps(data, allow_nan=False)
        except ValueError:
            return self.replace(status="unparsable")
        return self.replace(data=data)

"""What is said to a model and what comes back, whichever API carries it."""

import json
import re
from contextlib import suppress
from typing import Literal, Self

from pydantic import Field, JsonValue, TypeAdapter

from sieve.records.base import Record
from sieve.system.templates import render

Status = Literal["ok", "truncated", "refused", "unparsable", "too_long"]

SMALLEST_WINDOW = 1000
"""In tokens. A server that counts fewer is counting something else."""

_WORTH_CACHING_BYTES = 4000  # Anthropic caches nothing under about a thousand tokens.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, kana, Han.
_OBJECT = TypeAdapter(dict[str, JsonValue])
_THINKING = re.compile(
    # Some chat templates open the tag themselves, so that the reply only closes it.
    r"\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|(?P<unclosed>\Z))"
    r"|\A(?:(?!<think>).)*?^</think>$",
    re.DOTALL | re.MULTILINE,
)
_OPENING = re.compile(r'\{\s*["}]')
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}]', re.DOTALL)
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

    @property
    def shape(self) -> dict[str, JsonValue] | None:
        """The schema of the data that is wanted: the tool's arguments, or else the answer."""
        return self.tool.parameters if self.tool else self.json_schema

    @property
    def has_long_system(self) -> bool:
        """Whether `system` is worth caching by itself, as when it holds a memory to be probed."""
        return len(self.system.encode(errors="replace")) >= _WORTH_CACHING_BYTES

    @property
    def fewest_tokens(self) -> int:
        """A number of tokens that no model reads the prompt in fewer of."""
        spaced, letters = _UNSPACED.subn(" ", " ".join((*self.prefix, self.user)))
        return len(spaced.split()) + letters // 4

    @property
    def few_tokens(self) -> int:
        """A number of tokens that a model seldom reads the prompt in fewer of."""
        spaced, letters = _UNSPACED.subn("", " ".join((*self.prefix, self.user)))
        return int(len(spaced) / 5.5 + letters / 2)

    def was_cut_to(self, tokens_read: int) -> bool:
        """Tell whether a server that read so many tokens is sure to have cut the prompt."""
        return SMALLEST_WINDOW <= tokens_read < self.fewest_tokens

    def as_text(self) -> str:
        """Write the whole request as one text, which is the same on every run."""
        return self._with_shape(*self.prefix, self.user) + "\n"

    def system_with_shape(self) -> str:
        """Return `system`, and in words the shape of the data that is wanted."""
        return self._with_shape(self.system) if self.shape else self.system

    def messages(self, system: str) -> list[dict[str, str]]:
        """Return the request as a chat's messages, under a system prompt."""
        user = {"role": "user", "content": "\n\n".join(filter(None, (self.shared, self.user)))}
        return [{"role": "system", "content": system}, user] if system else [user]

    def _with_shape(self, *texts: str) -> str:
        parts = [text.strip("\n") for text in texts if text.strip()]
        shape = self.shape and json.dumps(self.shape, ensure_ascii=False)
        return render("prompts/request.txt", parts=parts, tool=self.tool, shape=shape).strip()


class Usage(Record):
    """Tokens by what they cost. `input` leaves out those written to or read from the cache."""

    input: int = Field(default=0, ge=0)
    output: int = Field(default=0, ge=0)
    cache_write: int = Field(default=0, ge=0)
    cache_read: int = Field(default=0, ge=0)

    @property
    def read(self) -> int:
        """All the tokens of the prompt."""
        return self.input + self.cache_write + self.cache_read

    def __add__(self, other: Self) -> Self:
        return self.replace(**{kind: count + getattr(other, kind) for kind, count in self})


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

    @property
    def ran_out_thinking(self) -> bool:
        """Whether the answer was cut because most of its tokens went on thinking."""
        shown = len(self.text.encode(errors="replace"))
        return self.status == "truncated" and self.usage.output > shown

    def parsed(self, prompt: Prompt, calls: list[tuple[str, str]] | None = None) -> Self:
        """Drop the model's thinking, and add the data that the prompt asked for.

        Where the model could call the tool, `calls` are the (tool, JSON) calls that it made.
        """
        thinking = _THINKING.match(self.text)
        reply = self.replace(text=self.text[thinking.end() :].lstrip()) if thinking else self
        if reply.status != "ok":
            return reply
        if thinking and thinking["unclosed"] is not None:
            return reply.replace(status="truncated")
        if not prompt.shape:
            return reply
        source = reply.text
        if prompt.tool and calls is not None:
            source = calls[0][1] if [name for name, _ in calls] == [prompt.tool.name] else ""
        status, data = _find_object(source, prompt.shape)
        return reply.replace(status=status, data=data)


class EscapedRequest:
    """A request in which no `@path`, `/command` or the like is left for a program to act on."""

    def __init__(self, text: str, signs: str = "@") -> None:
        self._escapes = {sign: f"u{ord(sign):04x}" for sign in signs if sign in text}
        for sign, escape in self._escapes.items():
            text = text.replace(sign, f"\\{escape}")
        if self._escapes:
            codes = " and ".join(f"\\{escape}" for escape in self._escapes.values())
            text += f"\nRead {codes} as in JSON. In your reply, write the character itself.\n"
        self.text = f"The request:\n{text}" if text.lstrip().startswith(("/", "!")) else text

    def restored(self, reply: ModelReply) -> ModelReply:
        """Put the characters back where the model copied their escapes."""
        text = reply.text
        for sign, escape in self._escapes.items():
            text = re.sub(rf"\\\\?{escape}", sign, text)
        return reply.replace(text=text)


def _find_object(
    text: str, shape: dict[str, JsonValue]
) -> tuple[Status, dict[str, JsonValue] | None]:
    """Find the answer among prose: the last outermost object with most of the wanted keys."""
    found, at = [], 0
    while opening := _OPENING.search(text, at):
        if (end := _closing(text, opening.start())) is None:
            # Whatever came before was a draft, and whatever is inside is only a part.
            return "truncated", None
        with suppress(ValueError, RecursionError):
            data = json.loads(text[opening.start() : end], strict=False)  # Chats break lines.
            found.append(_OBJECT.validate_json(json.dumps(data, allow_nan=False)))
        at = end
    if not found:
        return "unparsable", None
    wanted = properties if isinstance(properties := shape.get("properties"), dict) else {}
    return "ok", max(reversed(found), key=lambda data: len(data.keys() & wanted.keys()))


def _closing(text: str, start: int) -> int | None:
    """Return where the object that opens at `start` ends, if it does."""
    depth = 0
    for token in _STRING_OR_BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    return None

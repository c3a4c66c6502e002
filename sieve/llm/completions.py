"""A client of OpenAI's chat completions API, as OpenAI, llama.cpp, vLLM and others speak it.

Servers differ in which parameters they take, so one that is refused is left out from then on.
"""

import json
import os
import re
from typing import Any

import httpx

from sieve.llm.messages import SMALLEST_WINDOW, ModelReply, Prompt, Status, Usage
from sieve.llm.servers import ErrorReply, WebServer, error_in, json_of, read_key, within_window
from sieve.records.errors import UnavailableError
from sieve.system.urls import is_loopback

_OPENAI = "https://api.openai.com/v1"
_FINISH_REASONS: dict[str, Status] = {"stop": "ok", "tool_calls": "ok", "content_filter": "refused"}
_ABOUT_THE_LIMIT = re.compile(r"max_(\w+_)?tokens|in the (completion|output)|output tokens")
_NEAR = 4
_PADDING_WORDS = 64


class OpenAIServer(WebServer):
    """A model behind `/chat/completions`."""

    key_hint = "OPENAI_API_KEY, which is sent only to OPENAI_BASE_URL"

    def __init__(self, model: str, address: str | None = None) -> None:
        configured = (os.environ.get("OPENAI_BASE_URL") or _OPENAI).rstrip("/")
        super().__init__(model, address or configured)
        # A server on this machine shares its cores between requests, and caches per request slot.
        self.concurrency = 1 if is_loopback(self.address) else 4
        # A name can come from someone else's file, so the key goes only to the user's own address.
        if self.address == configured and (key := read_key("OPENAI_API_KEY")):
            self._headers = {"authorization": f"Bearer {key}"}
        self._unsupported: set[str] = set()

    def prepare(self) -> None:
        """Check that the server is there and takes the key."""
        self._need_server()
        try:
            response = self._http.get("models", timeout=30)
        except httpx.HTTPError as error:
            raise self._unreachable(error) from error
        if response.status_code == 401 and (failure := error_in(401, json_of(response))):
            raise self._rejection(failure)

    def send(self, prompt: Prompt) -> ModelReply:
        """Ask once, and see that the server read the whole prompt."""
        self._need_server()
        reply = self._ask(prompt)
        read = reply.usage.read
        if prompt.was_cut_to(read):
            return reply.replace(status="too_long", data=None)
        if read < SMALLEST_WINDOW or not _may_be_cut(prompt, read):
            return reply
        # Only a server that cuts reads as many tokens of a longer prompt.
        longer = self._ask(prompt.replace(user=prompt.user + " x" * _PADDING_WORDS, max_tokens=16))
        reply = reply.replace(usage=reply.usage + longer.usage)
        was_cut = abs(longer.usage.read - read) < _PADDING_WORDS // 2
        return reply.replace(status="too_long", data=None) if was_cut else reply

    def _need_server(self) -> None:
        if self.address == _OPENAI and not self._headers:
            raise UnavailableError(
                f"No server is set for openai:{self.model}.",
                hint="Set OPENAI_BASE_URL to your own server, or OPENAI_API_KEY to use OpenAI's.",
            )

    def _ask(self, prompt: Prompt, *, limited: bool = True) -> ModelReply:
        body = self._body(prompt, limited=limited)
        result = self._post("chat/completions", body)
        if not isinstance(result, ErrorReply):
            try:
                reply = _reply_from(prompt, result, offered_tool="tools" in body)
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                raise self._garbled() from error
            return reply if limited else within_window(reply, prompt)
        if limited and _has_no_room_for_limit(result):
            # Without a limit it writes as much as it has room for, which is less than was asked.
            return self._ask(prompt, limited=False)
        if result.is_too_long:
            return ModelReply(status="too_long")
        if result.fields.get("code") == "content_filter":
            return ModelReply(status="refused")
        if refused := _refused_parameters(result) & body.keys():
            self._unsupported |= refused
            return self._ask(prompt, limited=limited)
        raise self._rejection(result)

    def _body(self, prompt: Prompt, *, limited: bool) -> dict[str, Any]:
        offers_tool = prompt.tool and "tools" not in self._unsupported
        # Many servers never show the model the schema, and some ignore it.
        system = prompt.system if offers_tool else prompt.system_with_shape()
        body: dict[str, Any] = {"model": self.model, "messages": prompt.messages(system)}
        if limited:
            limit = "max_completion_tokens" if "max_tokens" in self._unsupported else "max_tokens"
            body[limit] = prompt.max_tokens
        if prompt.temperature is not None:
            body["temperature"] = prompt.temperature
        if prompt.json_schema:
            shape = {"name": "answer", "strict": True, "schema": prompt.json_schema}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        if prompt.tool and offers_tool:
            body["tools"] = [{"type": "function", "function": prompt.tool.model_dump()}]
            body |= {"tool_choice": "required", "parallel_tool_calls": False}
        return {name: value for name, value in body.items() if name not in self._unsupported}


def _has_no_room_for_limit(failure: ErrorReply) -> bool:
    """Tell whether the limit on the answer is more than the model, or its window, has room for."""
    too_large = failure.is_too_long or "too large" in failure.message
    named = _ABOUT_THE_LIMIT.search(failure.message)
    return failure.status in (400, 422) and too_large and bool(named)


def _refused_parameters(failure: ErrorReply) -> set[str]:
    # Reasoning models refuse these two, and older servers know no other way to say them.
    named = failure.fields.get("param")
    if failure.status == 400 and named in ("max_tokens", "temperature"):
        return {named}
    return {"response_format", "tools"} if failure.is_about_format else set()


def _may_be_cut(prompt: Prompt, read: int) -> bool:
    """Tell whether the tokens read are few for the prompt, or just fill a window of 2^n."""
    fills_window = (read - _NEAR - 1).bit_length() != (read + _NEAR).bit_length()
    return fills_window or read < prompt.few_tokens


def _reply_from(prompt: Prompt, body: dict[str, Any], *, offered_tool: bool) -> ModelReply:
    choice, counts = body["choices"][0], body.get("usage") or {}
    message, read = choice["message"], counts.get("prompt_tokens") or 0
    cached = min((counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0, read)
    usage = Usage(
        input=read - cached, cache_read=cached, output=counts.get("completion_tokens") or 0
    )
    status = _FINISH_REASONS.get(choice.get("finish_reason"), "truncated")
    if message.get("refusal"):
        status = "refused"
    text = message.get("content") or ""
    if isinstance(text, list):  # Mistral sends its thinking as one part of several.
        text = "".join(part["text"] for part in text if part["type"] == "text")
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    calls = [(function["name"], _as_json(function["arguments"])) for function in functions]
    reply = ModelReply(status=status, text=text, usage=usage)
    return reply.parsed(prompt, calls if offered_tool else None)


def _as_json(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments)

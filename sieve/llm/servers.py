"""Clients of the two model APIs: Anthropic's Messages, and OpenAI's chat completions.

llama.cpp, vLLM, Ollama and others speak the second. Anthropic's SDK is imported on first use.
"""

import json
import os
import random
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import httpx

from sieve.llm.messages import ModelReply, Prompt, Status, Usage
from sieve.records.errors import InputError, SieveError, UnavailableError
from sieve.system.console import printable
from sieve.system.urls import is_loopback, is_web_url

if TYPE_CHECKING:
    import anthropic


DEFAULT_MODEL = "claude-sonnet-5-6"
RETRIES = 5
_TIMEOUT_SECONDS = 1800
_TOO_LONG = re.compile(
    r"context[ _](length|limit|size|window)|model length|(prompt|input) is too long"
)

_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "maxItems")
_STOP_REASONS: dict[str | None, Status] = {
    "end_turn": "ok",
    "tool_use": "ok",
    "refusal": "refused",
    "schema_enforcement_failed": "unparsable",
}

_OPENAI = "https://api.openai.com/v1"
_LONGEST_WAIT_SECONDS = 60
_SMALLEST_WINDOW = 1000
_FINISH_REASONS: dict[str, Status] = {"stop": "ok", "tool_calls": "ok", "content_filter": "refused"}


class Server(ABC):
    """A way to reach one model."""

    concurrency = 4

    def __init__(self, model: str, address: str) -> None:
        self.model = model
        """Goes into ledgers and exports, so it holds no address, path or secret."""
        self.address = address
        """With the model, tells whose replies the journal holds."""

    @abstractmethod
    def prepare(self) -> None:
        """Raise a SieveError now if asking is sure to fail."""

    @abstractmethod
    def send(self, prompt: Prompt) -> ModelReply:
        """Ask once, retrying through rate limits and passing faults."""


class WebServer(Server):
    """A model at a URL, which is fit to show in messages."""

    def __init__(self, model: str, address: str) -> None:
        if not is_web_url(address) or "@" in urlsplit(address).netloc or urlsplit(address).query:
            raise InputError(
                "The model server's address is not a plain http or https URL.",
                hint="Write it like http://127.0.0.1:8080/v1, and keep keys in the environment.",
            )
        super().__init__(model, address.rstrip("/"))

    def _rejection(self, status: int, message: str, *, key: str) -> SieveError:
        """Explain an HTTP error that retrying did not cure. `key` names the key's variable."""
        said = printable(" ".join(message.split()))[:300]
        cause = f"The model server at {self.address} answered {status}: {said}"
        if status in (401, 403):
            return UnavailableError(cause, hint=f"Check {key}.")
        if status == 404:
            return InputError(cause, hint=f"Check the address, and that it serves {self.model}.")
        if status == 429 or status >= 500:
            return UnavailableError(cause, hint="Try again later.")
        return UnavailableError(cause)

    def _unreachable(self, error: BaseException) -> UnavailableError:
        """Explain a connection that failed or timed out."""
        return UnavailableError(
            f"Cannot reach the model server at {self.address} ({type(error).__name__}).",
            hint="Check that it is running and that the address is right.",
        )

    def _garbled(self) -> UnavailableError:
        """Explain a response that is not what the API describes."""
        return UnavailableError(
            f"What {self.address} sent is not a model's reply.", hint="Check the address."
        )


class ClaudeServer(WebServer):
    """A model behind the Messages API."""

    def __init__(self, model: str) -> None:
        super().__init__(model, os.environ.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com")

    def prepare(self) -> None:
        """Check that there is a key."""
        _ = self._client

    def send(self, prompt: Prompt) -> ModelReply:
        """Ask once."""
        with self._explained():
            message = self._create(prompt)
            return _claude_reply(prompt, message) if message else ModelReply(status="too_long")

    def submit(self, prompts: Mapping[str, Prompt]) -> str:
        """Start a batch of prompts, each under its own id, and return the batch's id."""
        requests: list[Any] = [
            {"custom_id": name, "params": self._parameters(prompt)}
            for name, prompt in prompts.items()
        ]
        with self._explained():
            return self._client.messages.batches.create(requests=requests).id

    def results(self, batch: str, prompts: Mapping[str, Prompt]) -> dict[str, ModelReply] | None:
        """Return a batch's replies to these prompts, or None while it runs.

        A request that failed or expired, or whose batch is gone, has no reply.
        """
        with self._explained():
            from anthropic import NotFoundError

            batches = self._client.messages.batches
            try:
                if batches.retrieve(batch).processing_status != "ended":
                    return None
                return {
                    line.custom_id: _claude_reply(prompts[line.custom_id], line.result.message)
                    for line in batches.results(batch)
                    if line.custom_id in prompts and line.result.type == "succeeded"
                }
            except NotFoundError:
                return {}

    def _create(self, prompt: Prompt) -> "anthropic.types.Message | None":
        from anthropic import APIStatusError

        try:
            message: anthropic.types.Message = self._client.messages.create(
                **self._parameters(prompt)
            )
        except APIStatusError as error:
            if _is_too_long(error.status_code, error.response.text):
                return None
            raise
        return message

    @cached_property
    def _client(self) -> "anthropic.Anthropic":
        # Left to itself, the SDK would also spend from any profile that it finds on the disk.
        key = _read_key("ANTHROPIC_API_KEY") or None
        token = _read_key("ANTHROPIC_AUTH_TOKEN") or None
        if not (key or token):
            raise UnavailableError("Claude needs a key.", hint="Set ANTHROPIC_API_KEY.")
        import anthropic  # Takes seconds.

        return anthropic.Anthropic(
            api_key=key,
            auth_token=None if key else token,
            base_url=self.address,
            max_retries=RETRIES,
            timeout=anthropic.Timeout(_TIMEOUT_SECONDS, connect=10),
            open_telemetry=False,
        )

    def _parameters(self, prompt: Prompt) -> dict[str, Any]:
        content: list[dict[str, Any]] = [{"type": "text", "text": prompt.user}]
        if prompt.shared:
            cached = {"type": "text", "text": prompt.shared, "cache_control": {"type": "ephemeral"}}
            content.insert(0, cached)
        parameters = {
            "model": self.model,
            "max_tokens": prompt.max_tokens,
            "messages": [{"role": "user", "content": content}],
        }
        if prompt.system:
            parameters["system"] = prompt.system
        if prompt.json_schema:
            shape = {"type": "json_schema", "schema": _without_bounds(prompt.json_schema)}
            parameters["output_config"] = {"format": shape}
        if tool := prompt.tool:
            described = {"name": tool.name, "description": tool.description}
            parameters["tools"] = [described | {"input_schema": tool.parameters}]
            # Models that always think refuse a forced tool call.
            parameters["tool_choice"] = {"type": "auto", "disable_parallel_tool_use": True}
        return parameters

    @contextmanager
    def _explained(self) -> Iterator[None]:
        self.prepare()
        import anthropic
        import httpx2

        try:
            yield
        except anthropic.APIStatusError as error:
            inner = error.body.get("error") if isinstance(error.body, dict) else None
            said = str(inner.get("message")) if isinstance(inner, dict) else error.message
            raise self._rejection(error.status_code, said, key="ANTHROPIC_API_KEY") from error
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            raise self._unreachable(error) from error
        except (anthropic.AnthropicError, AttributeError, TypeError, ValueError) as error:
            raise self._garbled() from error  # The SDK does not validate replies.


def _without_bounds(schema: object) -> object:
    """Drop the keywords that the API refuses in a schema."""
    if isinstance(schema, list):
        return [_without_bounds(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _without_bounds(value)
        for key, value in schema.items()
        if key not in _BOUNDS or isinstance(value, dict)  # Then it names a property.
    }


def _claude_reply(prompt: Prompt, message: "anthropic.types.Message") -> ModelReply:
    counts, blocks = message.usage, message.content
    reply = ModelReply(
        status=_STOP_REASONS.get(message.stop_reason, "truncated"),
        text="".join(block.text for block in blocks if block.type == "text"),
        usage=Usage(
            input=counts.input_tokens,
            output=counts.output_tokens,
            cache_write=counts.cache_creation_input_tokens or 0,
            cache_read=counts.cache_read_input_tokens or 0,
        ),
    )
    calls = [(block.name, json.dumps(block.input)) for block in blocks if block.type == "tool_use"]
    return reply.parsed(prompt, calls)


class OpenAIServer(WebServer):
    """A model behind `/chat/completions`."""

    def __init__(self, model: str, address: str | None = None) -> None:
        configured = (os.environ.get("OPENAI_BASE_URL") or _OPENAI).rstrip("/")
        super().__init__(model, address or configured)
        # A server on this machine shares its cores between requests, and caches per request slot.
        self.concurrency = 1 if is_loopback(self.address) else 4
        # A name can come from someone else's file, so the key goes only to the user's own address.
        own = self.address == configured
        self._key = _read_key("OPENAI_API_KEY") if own else ""
        self._unsupported: set[str] = set()

    def prepare(self) -> None:
        """Check that the server is there and takes the key."""
        try:
            response = self._client.get("models", timeout=30)
        except httpx.HTTPError as error:
            raise self._unreachable(error) from error
        if response.status_code == 401:
            raise self._rejected(response)

    def send(self, prompt: Prompt) -> ModelReply:
        """Ask once."""
        body = self._body(prompt)
        response = self._post(body)
        if response.status_code == 400:
            # Reasoning models refuse these two, and older servers know no other way to say them.
            named = _error(response).get("param")
            if named in ("max_tokens", "temperature") and named in body:
                self._unsupported.add(named)
                return self.send(prompt)
        if _is_too_long(response.status_code, response.text):
            return ModelReply(status="too_long")
        if not response.is_success:
            raise self._rejected(response)
        try:
            return _openai_reply(prompt, response.json())
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise self._garbled() from error

    @cached_property
    def _client(self) -> httpx.Client:
        if self.address == _OPENAI and not self._key:
            raise UnavailableError(
                f"No server is set for openai:{self.model}.",
                hint="Set OPENAI_BASE_URL to your own server, or OPENAI_API_KEY to use OpenAI's.",
            )
        return httpx.Client(
            base_url=self.address,
            headers={"authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(_TIMEOUT_SECONDS, connect=10),
            trust_env=not is_loopback(self.address),
        )

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        system = [{"role": "system", "content": prompt.system}] if prompt.system else []
        user = {"role": "user", "content": "\n\n".join(filter(None, (prompt.shared, prompt.user)))}
        limit = "max_completion_tokens" if "max_tokens" in self._unsupported else "max_tokens"
        body = {"model": self.model, "messages": [*system, user], limit: prompt.max_tokens}
        if prompt.temperature is not None and "temperature" not in self._unsupported:
            body["temperature"] = prompt.temperature
        if prompt.json_schema:
            shape = {"name": "answer", "strict": True, "schema": prompt.json_schema}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        if prompt.tool:
            body["tools"] = [{"type": "function", "function": prompt.tool.model_dump()}]
            body |= {"tool_choice": "required", "parallel_tool_calls": False}
        return body

    def _post(self, body: dict[str, Any]) -> httpx.Response:
        attempt = 0
        while True:
            last = attempt == RETRIES
            try:
                response = self._client.post("chat/completions", json=body)
            except httpx.HTTPError as error:
                if last or isinstance(error, httpx.ReadTimeout):
                    raise self._unreachable(error) from error
                asked = ""
            else:
                if last or not _is_passing(response):
                    return response
                asked = response.headers.get("retry-after", "")
            time.sleep(_pause(attempt, asked))
            attempt += 1

    def _rejected(self, response: httpx.Response) -> Exception:
        message = str(_error(response).get("message") or response.text)
        key = "OPENAI_API_KEY, which is sent only to OPENAI_BASE_URL"
        return self._rejection(response.status_code, message, key=key)


def _is_passing(response: httpx.Response) -> bool:
    if response.status_code == 429:
        return _error(response).get("code") != "insufficient_quota"
    return response.status_code in (408, 409) or response.is_server_error


def _pause(attempt: int, retry_after: str) -> float:
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return min(float(retry_after), _LONGEST_WAIT_SECONDS)
    return 2.0**attempt * random.uniform(0.25, 0.5)


def _error(response: httpx.Response) -> dict[str, Any]:
    try:
        return dict(response.json()["error"])
    except (ValueError, LookupError, TypeError):
        return {}


def _openai_reply(prompt: Prompt, body: dict[str, Any]) -> ModelReply:
    choice, counts = body["choices"][0], body.get("usage") or {}
    message, read = choice["message"], counts.get("prompt_tokens") or 0
    cached = min((counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0, read)
    usage = Usage(
        input=read - cached, cache_read=cached, output=counts.get("completion_tokens") or 0
    )
    status = _FINISH_REASONS.get(choice.get("finish_reason"), "truncated")
    if message.get("refusal"):
        status = "refused"
    if _was_cut(prompt, read):
        status = "too_long"
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    calls = [(function["name"], _as_json(function["arguments"])) for function in functions]
    return ModelReply(status=status, text=message.get("content") or "", usage=usage).parsed(
        prompt, calls
    )


def _as_json(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _was_cut(prompt: Prompt, tokens_read: int) -> bool:
    """Tell whether the server silently cut the prompt, which has more tokens than words."""
    words = sum(len(part.split()) for part in (*prompt.prefix, prompt.user))
    return _SMALLEST_WINDOW <= tokens_read < words


def _read_key(variable: str) -> str:
    """Return the key in an environment variable, or "" if there is none."""
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has.", hint="Copy it again.")
    return key


def _is_too_long(status: int, body: str) -> bool:
    """Tell whether an error says that the prompt does not fit. Every server words it anew."""
    return status == 413 or (status == 400 and bool(_TOO_LONG.search(body.lower())))


def says_too_long(complaint: str) -> bool:
    """Tell whether a complaint is that the prompt does not fit."""
    return bool(_TOO_LONG.search(complaint.lower()))

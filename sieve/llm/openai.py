"""Any server that speaks OpenAI's chat completions API: llama.cpp, vLLM, Ollama and more."""

import json
import os
import random
import re
import time
from functools import cached_property
from typing import Any

import httpx

from sieve.llm import servers
from sieve.llm.messages import Prompt, Reply, Status, Usage
from sieve.records.errors import UnavailableError
from sieve.system.urls import is_loopback

_HOSTED = "https://api.openai.com/v1"
_LONGEST_WAIT_SECONDS = 60
_SMALLEST_WINDOW = 1000
_STATUSES: dict[str, Status] = {"stop": "ok", "tool_calls": "ok", "content_filter": "refused"}


class OpenAIServer:
    """A model behind `/chat/completions`."""

    def __init__(self, model: str, address: str | None = None) -> None:
        configured = (os.environ.get("OPENAI_BASE_URL") or _HOSTED).rstrip("/")
        self.model = model
        self.address = servers.checked_address(address or configured)
        # A server on this machine shares its cores between requests, and caches per request slot.
        self.concurrency = 1 if is_loopback(self.address) else 4
        # A name can come from someone else's file, so the key goes only to the user's own address.
        own = self.address == configured
        self._key = servers.read_key("OPENAI_API_KEY") if own else ""
        self._unsupported: set[str] = set()

    def prepare(self) -> None:
        """Check that the server is there and takes the key."""
        try:
            response = self._client.get("models", timeout=30)
        except httpx.HTTPError as error:
            raise servers.unreachable(self, error) from error
        if response.status_code == 401:
            raise self._rejected(response)

    def send(self, prompt: Prompt) -> Reply:
        """Ask once."""
        body = self._body(prompt)
        response = self._post(body)
        if response.status_code == 400:
            # Reasoning models refuse these two, and older servers know no other way to say them.
            named = _error(response).get("param")
            if named in ("max_tokens", "temperature") and named in body:
                self._unsupported.add(named)
                return self.send(prompt)
        if servers.is_too_long(response.status_code, response.text):
            return Reply(status="too_long")
        if not response.is_success:
            raise self._rejected(response)
        try:
            return _reply(prompt, response.json())
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise servers.garbled(self) from error

    @cached_property
    def _client(self) -> httpx.Client:
        if self.address == _HOSTED and not self._key:
            raise UnavailableError(
                f"No server is set for openai:{self.model}.",
                hint="Set OPENAI_BASE_URL to your own server, or OPENAI_API_KEY to use OpenAI's.",
            )
        return httpx.Client(
            base_url=self.address,
            headers={"authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(servers.TIMEOUT_SECONDS, connect=10),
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
            last = attempt == servers.RETRIES
            try:
                response = self._client.post("chat/completions", json=body)
            except httpx.HTTPError as error:
                if last or isinstance(error, httpx.ReadTimeout):
                    raise servers.unreachable(self, error) from error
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
        return servers.rejected(self, response.status_code, message, key=key)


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


def _reply(prompt: Prompt, body: dict[str, Any]) -> Reply:
    choice, counts = body["choices"][0], body.get("usage") or {}
    message, read = choice["message"], counts.get("prompt_tokens") or 0
    cached = min((counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0, read)
    usage = Usage(
        input=read - cached, cache_read=cached, output=counts.get("completion_tokens") or 0
    )
    status = _STATUSES.get(choice.get("finish_reason"), "truncated")
    if message.get("refusal"):
        status = "refused"
    if _was_cut(prompt, read):
        status = "too_long"
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    calls = [(function["name"], _as_json(function["arguments"])) for function in functions]
    return Reply(status=status, text=message.get("content") or "", usage=usage).parsed(
        prompt, calls
    )


def _as_json(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _was_cut(prompt: Prompt, tokens_read: int) -> bool:
    """Some servers cut a long prompt silently. No whole prompt has fewer tokens than words."""
    words = sum(len(part.split()) for part in (*prompt.prefix, prompt.user))
    return _SMALLEST_WINDOW <= tokens_read < words

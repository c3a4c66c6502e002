"""A client of Ollama's own API, which can size the window and refuse to cut a prompt."""

import os
import re
from functools import cached_property
from typing import Any

import httpx

from sieve.llm.messages import ModelReply, Prompt, Usage
from sieve.llm.servers import ErrorReply, WebServer, error_in, json_of, within_window
from sieve.records.errors import InputError

_PORT = 11434
_SMALLEST_WINDOW = 4096
_LARGEST_WINDOW = 32_768
"""Unless OLLAMA_CONTEXT_LENGTH says otherwise: a window takes memory in proportion."""
_BYTES_A_TOKEN = 3
_NEAR = 4


class OllamaServer(WebServer):
    """A model behind `/api/chat`."""

    concurrency = 1
    key_hint = "that Ollama is signed in: ollama signin"

    def __init__(self, model: str, address: str | None = None) -> None:
        super().__init__(model, address or _configured_address())
        self.billed = False
        if re.search(r"[:-]cloud$", model):
            self.destination = "ollama.com"
        self._window = _SMALLEST_WINDOW

    def prepare(self) -> None:
        """Check that the server has the model."""
        _ = self._largest_window

    def send(self, prompt: Prompt) -> ModelReply:
        """Ask once, in a window that is large enough if the model allows."""
        # It never shrinks, since Ollama loads the model again whenever it changes.
        while self._window < prompt.size // _BYTES_A_TOKEN + prompt.max_tokens:
            self._window *= 2
        window = min(self._window, self._largest_window)
        reply = self._ask(prompt, window)
        if reply.status == "too_long" and window < self._largest_window:
            self._window *= 2
            return self.send(prompt)
        return reply

    @cached_property
    def _largest_window(self) -> int:
        try:
            response = self._http.post("api/show", json={"model": self.model}, timeout=30)
        except httpx.HTTPError as error:
            raise self._unreachable(error) from error
        shown = json_of(response)
        if failure := error_in(response.status_code, shown):
            if failure.status == 404 and self.model in failure.message:
                raise InputError(
                    f"Ollama at {self.address} has no model called {self.model}.",
                    hint=f"See `ollama list`, or get it with: ollama pull {self.model}",
                )
            raise self._rejection(failure)
        if not isinstance(shown, dict):
            raise self._garbled()
        setting = os.environ.get("OLLAMA_CONTEXT_LENGTH", "").strip()
        allowed = (int(setting) if setting.isdecimal() else 0) or _LARGEST_WINDOW
        facts = shown.get("model_info") or {}
        trained = facts.get(f"{facts.get('general.architecture')}.context_length")
        return min(allowed, trained) if isinstance(trained, int) and trained > 0 else allowed

    def _ask(self, prompt: Prompt, window: int, *, enforced: bool = True) -> ModelReply:
        options: dict[str, float] = {"num_ctx": window, "num_predict": prompt.max_tokens}
        if prompt.temperature is not None:
            options["temperature"] = prompt.temperature
        body: dict[str, Any] = {
            "model": self.model,
            "messages": prompt.messages(prompt.system_with_shape()),
            "options": options,
            **dict.fromkeys(("stream", "truncate", "shift"), False),
        }
        if prompt.shape and enforced:
            body["format"] = prompt.shape
        result = self._post("api/chat", body)
        if isinstance(result, ErrorReply):
            if result.is_too_long:
                return ModelReply(status="too_long")
            if result.is_about_format and "format" in body:
                return self._ask(prompt, window, enforced=False)
            raise self._rejection(result)
        try:
            return _reply_from(prompt, result, window)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise self._garbled() from error


def _reply_from(prompt: Prompt, body: dict[str, Any], window: int) -> ModelReply:
    usage = Usage(input=body.get("prompt_eval_count") or 0, output=body.get("eval_count") or 0)
    whole = body.get("done_reason") == "stop"
    text = body["message"]["content"]
    reply = ModelReply(status="ok" if whole else "truncated", text=text, usage=usage)
    if abs(usage.input - window) <= _NEAR:  # An older Ollama cuts whatever it is told.
        return reply.replace(status="too_long")
    is_full = usage.input + usage.output >= window - _NEAR
    return (within_window(reply, prompt) if is_full else reply).parsed(prompt)


def _configured_address() -> str:
    """Read OLLAMA_HOST as Ollama does: it may lack the scheme, the host or the port."""
    given = os.environ.get("OLLAMA_HOST", "").strip()
    if "://" not in given:
        host, slash, path = given.partition("/")
        port = "" if re.search(r":\d+$", host) else f":{_PORT}"
        given = f"http://{host}{port}{slash}{path}"
    # The same variable tells the server where to listen, which may be everywhere.
    return re.sub(r"://(0\.0\.0\.0|\[::\]|(?=:))(?=[:/]|$)", "://127.0.0.1", given, count=1)

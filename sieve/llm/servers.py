"""What every way to a model shares: the `Server` seam, retries, and reading a server's errors."""

import os
import random
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx

from sieve.llm.messages import ModelReply, Prompt
from sieve.records.errors import InputError, SieveError, UnavailableError
from sieve.system.console import printable
from sieve.system.urls import is_loopback, is_web_url

RETRIES = 5
TIMEOUT_SECONDS = 1800
HERE = "this machine"

_LONGEST_WAIT_SECONDS = 60
_LEAST_ROOM_TOKENS = 512
_TOO_LONG = re.compile(
    r"context[ _](length|limit|size|window)|model length|n_ctx|request too large"
    r"|(prompt|input)( \(\d+ tokens\))? (is too long|exceeds)|input token count.*exceeds"
    r"|input tokens exceed|`max_new_tokens` must be",
    re.IGNORECASE,
)
_FORMAT_FIELDS = re.compile(
    r"response_format|output_config|schema|grammar|structured output|tool", re.IGNORECASE
)


class Server(ABC):
    """A way to reach one model."""

    concurrency = 4
    billed = False
    """Whether each token may cost money, so that the spending cap must hold."""

    def __init__(self, model: str, address: str, destination: str) -> None:
        self.model = model
        """Goes into ledgers and exports, so it holds no address, path or secret."""
        self.address = address
        """With the model, tells whose replies the journal holds."""
        self.destination = destination
        """Where a prompt goes, in words that follow "is sent to"."""

    @abstractmethod
    def prepare(self) -> None:
        """Raise a SieveError now if asking is sure to fail."""

    @abstractmethod
    def send(self, prompt: Prompt) -> ModelReply:
        """Ask once, retrying through rate limits and passing faults."""


class ErrorReply(NamedTuple):
    """An error that a server sent in place of a reply."""

    status: int
    message: str
    fields: Mapping[str, Any] = {}

    @property
    def is_too_long(self) -> bool:
        """Whether the prompt does not fit. Servers agree on neither the status nor the words."""
        return self.status == 413 or says_too_long(f"{self.message} {self.fields.get('code')}")

    @property
    def is_about_format(self) -> bool:
        """Whether the server or its model takes no schema or tool, or not this one."""
        said = f"{self.message} {self.fields.get('param')}"
        return self.status in (400, 404, 422, 500, 501) and bool(_FORMAT_FIELDS.search(said))

    @property
    def is_passing(self) -> bool:
        """Whether the same request may work later."""
        if self.is_too_long or self.is_about_format:
            return False
        if self.status == 429:
            return self.fields.get("code") != "insufficient_quota"
        return self.status in (408, 409) or self.status >= 500


class WebServer(Server):
    """A model at a URL, which is fit to show in messages."""

    key_hint = "the server's key"

    def __init__(self, model: str, address: str) -> None:
        if not is_web_url(address) or "@" in urlsplit(address).netloc or urlsplit(address).query:
            raise InputError(
                "The model server's address is not a plain http or https URL.",
                hint="Write it like http://127.0.0.1:8080/v1, and keep keys in the environment.",
            )
        near = is_loopback(address)
        super().__init__(model, address.rstrip("/"), HERE if near else urlsplit(address).netloc)
        self.billed = not near
        self._headers: dict[str, str] = {}

    def _post(self, path: str, body: Mapping[str, Any]) -> Any:
        """Return the JSON of the response, or the `ErrorReply` that retrying did not cure."""
        attempt = 0
        while True:
            last = attempt == RETRIES
            try:
                response = self._http.post(path, json=body)
            except httpx.HTTPError as error:
                if last or isinstance(error, httpx.ReadTimeout):
                    raise self._unreachable(error) from error
                asked = ""
            else:
                content = json_of(response)
                failure = error_in(response.status_code, content)
                if last or not (failure and failure.is_passing):
                    return failure or content
                asked = response.headers.get("retry-after", "")
            time.sleep(_pause(attempt, asked))
            attempt += 1

    @cached_property
    def _http(self) -> httpx.Client:
        return httpx.Client(
            base_url=self.address,
            headers=self._headers,
            timeout=httpx.Timeout(TIMEOUT_SECONDS, connect=10),
            trust_env=not is_loopback(self.address),
        )

    def _rejection(self, failure: ErrorReply) -> SieveError:
        """Explain an error that retrying did not cure."""
        said = printable(" ".join(failure.message.split()))[:300]
        cause = f"The model server at {self.address} answered {failure.status}: {said}"
        if failure.status in (401, 403):
            return UnavailableError(cause, hint=f"Check {self.key_hint}.")
        if failure.status == 404:
            return InputError(cause, hint=f"Check the address, and that it serves {self.model}.")
        if failure.status == 429 or failure.status >= 500:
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


def error_in(status: int, content: object) -> ErrorReply | None:
    """Return the error in a response. Gateways send some with status 200, or inside a choice."""
    match content:
        case {"error": error} | [{"error": error}, *_] | {"choices": [{"error": error}, *_]} if (
            error
        ):
            pass
        case {"choices": [{"finish_reason": "error"}, *_]}:
            error = "The model failed while it was answering."
        case _ if status < 300:
            return None
        case _:
            error = content
    fields = error if isinstance(error, dict) else {}
    if status < 300:
        code = str(fields.get("code"))
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else 502
    message = str(fields.get("message") or error)
    if isinstance(metadata := fields.get("metadata"), dict) and metadata.get("raw"):
        message += f" {metadata['raw']}"  # OpenRouter keeps the provider's own words here.
    return ErrorReply(status, message, fields)


def json_of(response: httpx.Response) -> Any:
    """Return a response's JSON, or else its text."""
    try:
        return response.json()
    except (ValueError, RecursionError):
        return response.text


def says_too_long(complaint: str) -> bool:
    """Tell whether a complaint is that the prompt does not fit."""
    return bool(_TOO_LONG.search(complaint))


def within_window(reply: ModelReply, prompt: Prompt) -> ModelReply:
    """Count a prompt as too long if it left the model's window no room for an answer."""
    cramped = reply.usage.output < min(_LEAST_ROOM_TOKENS, prompt.max_tokens)
    return reply.replace(status="too_long") if reply.status == "truncated" and cramped else reply


def read_key(variable: str) -> str:
    """Return the key in an environment variable, or "" if there is none."""
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has.", hint="Copy it again.")
    return key


def _pause(attempt: int, retry_after: str) -> float:
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return min(float(retry_after), _LONGEST_WAIT_SECONDS)
    return 2.0**attempt * random.uniform(0.25, 0.5)

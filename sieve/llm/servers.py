"""What the clients of the two APIs have in common."""

import os
import re
from typing import Protocol
from urllib.parse import urlsplit

from sieve.llm.messages import Prompt, Reply
from sieve.records.errors import InputError, SieveError, UnavailableError
from sieve.system.console import printable
from sieve.system.urls import is_web_url

RETRIES = 5
TIMEOUT_SECONDS = 1800
_TOO_LONG = re.compile(
    r"context[ _](length|limit|size|window)|model length|(prompt|input) is too long"
)


class Server(Protocol):
    """One model at one address."""

    model: str
    address: str
    concurrency: int

    def prepare(self) -> None:
        """Raise a SieveError now if asking is sure to fail."""

    def send(self, prompt: Prompt) -> Reply:
        """Ask once, retrying through rate limits and passing faults."""


def checked_address(address: str) -> str:
    """Return a server's address if it is fit to use, and to show in messages and reports."""
    if not is_web_url(address) or "@" in urlsplit(address).netloc or urlsplit(address).query:
        raise InputError(
            "The model server's address is not a plain http or https URL.",
            hint="Write it like http://127.0.0.1:8080/v1, and keep keys in the environment.",
        )
    return address.rstrip("/")


def read_key(variable: str) -> str:
    """Return the key in an environment variable, or "" if there is none."""
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has.", hint="Copy it again.")
    return key


def is_too_long(status: int, body: str) -> bool:
    """Tell whether an error says that the prompt does not fit. Every server words it anew."""
    return status == 413 or (status == 400 and bool(_TOO_LONG.search(body.lower())))


def rejected(server: Server, status: int, message: str, *, key: str) -> SieveError:
    """Explain an HTTP error that retrying did not cure. `key` names the key's variable."""
    said = printable(" ".join(message.split()))[:300]
    cause = f"The model server at {server.address} answered {status}: {said}"
    if status in (401, 403):
        return UnavailableError(cause, hint=f"Check {key}.")
    if status == 404:
        return InputError(cause, hint=f"Check the address, and that it serves {server.model}.")
    if status == 429 or status >= 500:
        return UnavailableError(cause, hint="Try again later.")
    return UnavailableError(cause)


def unreachable(server: Server, error: BaseException) -> UnavailableError:
    """Explain a connection that failed or timed out."""
    return UnavailableError(
        f"Cannot reach the model server at {server.address} ({type(error).__name__}).",
        hint="Check that it is running and that the address is right.",
    )


def garbled(server: Server) -> UnavailableError:
    """Explain a response that is not what the API describes."""
    return UnavailableError(
        f"What {server.address} sent is not a model's reply.", hint="Check the address."
    )

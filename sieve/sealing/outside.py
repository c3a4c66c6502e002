"""Sending a digest to a timestamp service. Nothing else ever leaves the machine this way."""

import httpx

from sieve.records.errors import InputError, UnavailableError
from sieve.system.urls import is_web_url

_TIMEOUT_SECONDS = 20
_LARGEST_ANSWER = 1 << 20


def post(url: str, content: bytes, headers: dict[str, str]) -> bytes:
    """Return the service's answer, which is never large."""
    if not is_web_url(url):
        raise InputError(f"The timestamp service {url!r} is not an http or https URL.")
    try:
        with httpx.stream(
            "POST", url, content=content, headers=headers, timeout=_TIMEOUT_SECONDS
        ) as response:
            if response.status_code != httpx.codes.OK:
                raise no_stamp(url, f"it answered {response.status_code}")
            answer = b""
            for chunk in response.iter_bytes():
                answer += chunk
                if len(answer) > _LARGEST_ANSWER:
                    raise no_stamp(url, "its answer is too large to be one")
            return answer
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise no_stamp(url, f"it cannot be reached ({type(error).__name__})") from error


def no_stamp(url: str, why: str) -> UnavailableError:
    """Say that a service gave no stamp."""
    return UnavailableError(
        f"No timestamp could be had from {url}: {why}.",
        hint="Try again later, or use another timestamp service.",
    )

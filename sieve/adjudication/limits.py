"""How much the adjudicator takes in, and how fast."""

import time
from collections import Counter
from collections.abc import Callable

from starlette.exceptions import HTTPException
from starlette.requests import Request

LARGEST_STEP = 512 * 2**20
"""Bytes in a step of a household that has shown who it is; a capture carries all its texts."""
LARGEST_MESSAGE = 2**20
"""Bytes in any other request."""
REQUESTS_A_MINUTE = 3000
"""From one address, to one served process."""


class Rate:
    """Counts each address's requests, and starts afresh every minute."""

    def __init__(self, most: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._most = most
        self._clock = clock
        self._since = clock()
        self._counts: Counter[str] = Counter()

    def count(self, address: str) -> None:
        """Count a request, and refuse one over the limit."""
        if self._clock() - self._since >= 60:
            self._since, self._counts = self._clock(), Counter()
        self._counts[address] += 1
        if self._counts[address] > self._most:
            raise HTTPException(
                429,
                f"The adjudicator takes {self._most:,} requests a minute from one address. "
                "Nothing is lost; try again in a minute.",
                {"Retry-After": "60"},
            )


async def read_body(request: Request, most: int) -> bytes:
    """Read a request's body, and refuse one over the limit without reading it all."""
    too_large = HTTPException(413, f"The request is over the limit of {most:,} bytes.")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > most:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)

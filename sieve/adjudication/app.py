"""The adjudicator's HTTP routes and their limits. `docs/adjudicator.md` describes them."""

import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import cache

from rfc8785 import CanonicalizationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from sieve.adjudication import seats
from sieve.adjudication.service import Adjudicator
from sieve.adjudication.store import RoundKey
from sieve.records.base import Record
from sieve.records.errors import JudgeChangedError, SieveError
from sieve.records.panels import CHOICES, EXAMPLE, Move, SeatList
from sieve.records.sealed import Envelope
from sieve.records.wire import CALLER, HTTP_STATUS, JUDGE_CHANGED, Call, Hello, Refusal, RoundCall

LARGEST_STEP = 512 * 2**20
"""Bytes in a step of a household that has shown who it is; a capture carries all its texts."""
LARGEST_MESSAGE = 2**20
"""Bytes in any other request."""
REQUESTS_A_MINUTE = 3000
"""From one address, to one served process."""
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_Handler = Callable[[str, bytes], Record | Response]
"""Answers a request, given its bearer's secret and its body. It runs in a thread."""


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


def make_app(adjudicator: Adjudicator, rate: Rate | None = None) -> Starlette:
    """Return the web application of an adjudicator."""
    store = adjudicator.store

    def list_seats(envelope: Envelope) -> SeatList:
        household, call = adjudicator.authenticate(envelope, RoundCall)
        return seats.list_seats(store, RoundKey(household, call.being, call.number))

    def move(secret: str, body: bytes) -> seats.Seat:
        return seats.make_move(store, secret, Move.from_bytes(body, what="The request"))

    handlers: dict[str, _Handler] = {
        "GET /v1/hello": lambda *_: Hello(key=adjudicator.identity.public),
        "POST /v1/pair": _signed(adjudicator.redeem),
        "POST /v1/standing": _signed(adjudicator.witness),
        "POST /v1/rewind": _signed(adjudicator.rewind),
        "POST /v1/forget": _signed(adjudicator.forget),
        "POST /v1/steps": _signed(adjudicator.take_step),
        "POST /v1/invitations": _signed(adjudicator.invite),
        "POST /v1/seats": _signed(list_seats),
        "GET /judge": lambda *_: HTMLResponse(*_page()),
        "GET /v1/seat": lambda secret, _: seats.seat_of(store, secret).position(),
        "GET /v1/seat/packet": lambda secret, _: seats.packet_for(store, secret),
        "POST /v1/seat/moves": lambda secret, body: move(secret, body).position(),
        "GET /v1/seat/answers": lambda secret, _: seats.seat_of(store, secret).answers(),
        "POST /v1/seat/answers": lambda secret, body: move(secret, body).answers(),
    }

    def endpoint(handle: _Handler) -> Callable[[Request], Awaitable[Response]]:
        async def respond(request: Request) -> Response:
            if rate:
                rate.count(request.client.host if request.client else "")
            body = await read_body(request, await _allowance(adjudicator, request))
            secret = request.headers.get("authorization", "").removeprefix("Bearer ")
            return await run_in_threadpool(lambda: _response(handle(secret, body)))

        return respond

    routes = [
        Route(route.split()[1], endpoint(handle), methods=route.split()[:1])
        for route, handle in handlers.items()
    ]
    expected = (SieveError, HTTPException, ClientDisconnect, CanonicalizationError)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(expected, _refuse))


async def _allowance(adjudicator: Adjudicator, request: Request) -> int:
    """Return the most that will be read: a stranger cannot make the adjudicator hold much."""
    caller = request.headers.get(CALLER)
    if caller is None or request.scope["path"] != "/v1/steps":
        return LARGEST_MESSAGE
    envelope = Envelope.from_bytes(caller.encode(), what=f"The header {CALLER}")
    await run_in_threadpool(adjudicator.authenticate, envelope, Call)
    return LARGEST_STEP


def _signed(handle: Callable[[Envelope], Record]) -> _Handler:
    return lambda _, body: handle(Envelope.from_bytes(body, what="The request"))


@cache
def _page() -> tuple[str, int, dict[str, str]]:
    """Return the judging page, under a policy that admits its own style and script alone."""
    from sieve.system.templates import inline_digest, render

    page = render("judging/page.html", choices=CHOICES, example=EXAMPLE)
    policy = [
        "default-src 'none'; connect-src 'self'",
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ]
    for tag, inline in re.findall(r"<(style|script)>(.*?)</\1>", page, re.DOTALL):
        policy.append(f"{tag}-src '{inline_digest(inline)}'")
    return page, 200, {**_HEADERS, "Content-Security-Policy": "; ".join(policy)}


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = _response(Refusal(cause=error.detail), error.status_code)
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, SieveError):
        status = next((code for kind, code in HTTP_STATUS.items() if isinstance(error, kind)), 400)
        response = _response(Refusal(cause=error.cause, hint=error.hint), status)
        if isinstance(error, JudgeChangedError):
            response.headers[JUDGE_CHANGED] = "true"
        return response
    return _response(Refusal(cause="The request is cut short, or has too large a number."), 400)


def _response(answer: Record | Response, status: int = 200) -> Response:
    if isinstance(answer, Response):
        return answer
    return Response(answer.model_dump_json(), status, _HEADERS, "application/json")

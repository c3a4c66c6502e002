"""The adjudicator's HTTP routes."""

from collections.abc import Awaitable, Callable

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sieve.adjudication.service import Adjudicator
from sieve.records.base import Record
from sieve.records.errors import InputError, SieveError
from sieve.records.sealed import Envelope
from sieve.records.wire import HTTP_STATUS, Hello, Refusal

LARGEST_REQUEST = 512 * 2**20


def make_app(adjudicator: Adjudicator) -> Starlette:
    """Return the web application of an adjudicator."""

    async def hello(request: Request) -> Response:
        return _json(Hello(key=adjudicator.identity.public))

    routes = [
        Route("/v1/hello", hello),
        Route("/v1/standing", _signed(adjudicator.witness), methods=["POST"]),
        Route("/v1/rewind", _signed(adjudicator.rewind), methods=["POST"]),
        Route("/v1/forget", _signed(adjudicator.forget), methods=["POST"]),
        Route("/v1/steps", _signed(adjudicator.take_step), methods=["POST"]),
    ]
    return Starlette(routes=routes, exception_handlers={SieveError: _refuse})


async def read_body(request: Request, most: int) -> bytes:
    """Read a request's body, and refuse one over the limit without reading it all."""
    too_large = InputError(f"The request is over the limit of {most:,} bytes.")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > most:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)


def _signed(handle: Callable[[Envelope], Record]) -> Callable[[Request], Awaitable[Response]]:
    def respond(body: bytes) -> Response:
        return _json(handle(Envelope.from_bytes(body, what="The request")))

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(respond, await read_body(request, LARGEST_REQUEST))

    return endpoint


def _refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, SieveError)
    status = next((code for kind, code in HTTP_STATUS.items() if isinstance(error, kind)), 400)
    return _json(Refusal(cause=error.cause, hint=error.hint), status)


def _json(record: Record, status: int = 200) -> Response:
    return Response(record.model_dump_json(), status, media_type="application/json")

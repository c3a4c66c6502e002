"""The household's line to its adjudicator. Every reply is checked against the pinned key."""

import time
from collections.abc import Callable
from typing import TypeVar

import httpx

from sieve.records.base import Record
from sieve.records.errors import InputError, SieveError, UnavailableError, VerificationError
from sieve.records.ledger import Head
from sieve.records.progress import Progress, silent
from sieve.records.sealed import Envelope
from sieve.records.wire import (
    HTTP_STATUS,
    RECEIPT,
    REQUEST,
    STANDING,
    Call,
    Hello,
    Receipt,
    Refusal,
    Reply,
    Request,
    Standing,
)
from sieve.sealing.envelopes import open_envelope, sign
from sieve.sealing.keys import Identity

R = TypeVar("R", bound=Record)

TIMEOUT = httpx.Timeout(120, connect=10)
_PAUSE_SECONDS = 0.1
_ERRORS = {status: kind for kind, status in HTTP_STATUS.items()}


class AdjudicatorClient:
    """Signs requests as the household. Without a `key`, it takes the one that it is told."""

    def __init__(
        self, http: httpx.Client, identity: Identity, head: Callable[[], Head], key: str | None
    ) -> None:
        self._http = http
        self._identity = identity
        self.head = head
        self.key = key or self._exchange("GET", "/v1/hello", Hello).key

    def post(self, path: str, call: Call, kind: type[R]) -> R:
        """Send a signed message and parse the reply."""
        body = sign(call, self._identity, REQUEST).model_dump_json()
        return self._exchange("POST", path, kind, body)

    def witness(self) -> None:
        """Show the adjudicator the ledger's head."""
        self.post("/v1/standing", Call(adjudicator=self.key, head=self.head()), Envelope)

    def standing(self) -> Standing:
        """Return the furthest head that the adjudicator has seen, without showing it another."""
        envelope = self.post("/v1/standing", Call(adjudicator=self.key, head=Head()), Envelope)
        standing = open_envelope(envelope, Standing, STANDING, signer=self.key)
        if standing.household != self._identity.public:
            raise VerificationError("The adjudicator answered about another household.")
        return standing

    def take_step(self, request: Request, progress: Progress = silent) -> Reply:
        """Ask until the step is taken, or is found to wait for people."""
        while (reply := self.post("/v1/steps", request, Reply)).waiting:
            if reply.waiting.on == "people":
                return reply
            progress(reply.waiting.task, reply.waiting.done, reply.waiting.total)
            time.sleep(_PAUSE_SECONDS)
        self._check(request, reply)
        return reply

    def receipt(self, reply: Reply) -> Receipt:
        """Return a reply's receipt, if the adjudicator signed it."""
        if reply.receipt is None:
            raise VerificationError("The adjudicator's reply has no receipt.")
        return open_envelope(reply.receipt, Receipt, RECEIPT, signer=self.key)

    def _check(self, request: Request, reply: Reply) -> None:
        receipt = self.receipt(reply)
        released = {name: blob.digest for name, blob in reply.blobs.items()}
        if not (
            (receipt.step, receipt.being) == (request.step, request.being)
            and receipt.household == self._identity.public
            and (receipt.number == request.number or request.step == "commit")
            and (request.digests() | released).items() <= receipt.binds.items()
        ):
            raise VerificationError(f"The adjudicator's receipt is not for this `{request.step}`.")

    def _exchange(self, method: str, path: str, kind: type[R], body: str | None = None) -> R:
        try:
            response = self._http.request(method, path, content=body)
        except httpx.HTTPError as error:
            raise UnavailableError(
                f"The adjudicator at {self._http.base_url} cannot be reached: {error}",
                hint="Nothing is lost. When it is back, run the same command again.",
            ) from error
        if response.is_success:
            return kind.from_bytes(response.content, what="The adjudicator's reply")
        raise _refusal(response)


def _refusal(response: httpx.Response) -> SieveError:
    try:
        refusal = Refusal.from_bytes(response.content)
    except InputError:
        return UnavailableError(
            f"The adjudicator answered with HTTP status {response.status_code}.",
            hint="Nothing is lost. Look at its log, then run the same command again.",
        )
    return _ERRORS.get(response.status_code, UnavailableError)(refusal.cause, hint=refusal.hint)

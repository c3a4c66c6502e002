"""The household's connection to its adjudicator. Every reply is checked against the pinned key."""

import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import httpx

from sieve.records.base import Record
from sieve.records.errors import (
    InputError,
    JudgeChangedError,
    SieveError,
    UnavailableError,
    VerificationError,
)
from sieve.records.ledger import Head
from sieve.records.sealed import Envelope
from sieve.records.wire import (
    CALLER,
    HTTP_STATUS,
    JUDGE_CHANGED,
    RECEIPT,
    REQUEST,
    STANDING,
    Call,
    Hello,
    Receipt,
    Refusal,
    Request,
    Standing,
    StepReply,
)
from sieve.sealing.envelopes import open_envelope, sign
from sieve.sealing.keys import Identity
from sieve.system.console import Progress, silent
from sieve.system.processes import python_command, running
from sieve.system.urls import is_loopback, is_web_url

R = TypeVar("R", bound=Record)
TIMEOUT = httpx.Timeout(120, connect=10)
_PAUSE_SECONDS = 0.2
_ERRORS = {status: kind for kind, status in HTTP_STATUS.items()}


class AdjudicatorClient:
    """Signs requests as the household. Without a `key`, it takes the one that it is told."""

    def __init__(
        self, http: httpx.Client, identity: Identity, head: Callable[[], Head], key: str | None
    ) -> None:
        self._http = http
        self._identity = identity
        self.head = head
        self.key = key or exchange(http, "/v1/hello", Hello).key
        self.url = str(http.base_url).rstrip("/")
        caller = sign(Call(adjudicator=self.key, head=Head()), identity, REQUEST)
        self._headers = {CALLER: caller.model_dump_json()}

    def post(self, path: str, call: Call, kind: type[R]) -> R:
        """Send a signed message and parse the reply."""
        body = sign(call, self._identity, REQUEST).model_dump_json()
        return exchange(self._http, path, kind, body, self._headers)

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

    def take_step(self, request: Request, progress: Progress = silent) -> StepReply:
        """Ask until the step is taken, or is found to wait for people."""
        while (reply := self.post("/v1/steps", request, StepReply)).waiting:
            if reply.waiting.on == "people":
                return reply
            progress(reply.waiting.task, reply.waiting.done, reply.waiting.total)
            time.sleep(_PAUSE_SECONDS)
        self._check(request, reply)
        return reply

    def receipt(self, reply: StepReply) -> Receipt:
        """Return a reply's receipt, if the adjudicator signed it."""
        if reply.receipt is None:
            raise VerificationError("The adjudicator's reply has no receipt.")
        return open_envelope(reply.receipt, Receipt, RECEIPT, signer=self.key)

    def _check(self, request: Request, reply: StepReply) -> None:
        receipt = self.receipt(reply)
        released = {name: blob.digest for name, blob in reply.blobs.items()}
        if not (
            (receipt.step, receipt.being) == (request.step, request.being)
            and receipt.household == self._identity.public
            and (receipt.number == request.number or request.step == "commit")
            and (request.digests() | released).items() <= receipt.binds.items()
        ):
            raise VerificationError(f"The adjudicator's receipt is not for this `{request.step}`.")


def exchange(
    http: httpx.Client,
    path: str,
    kind: type[R],
    body: str | None = None,
    headers: Mapping[str, str] | None = None,
) -> R:
    """Post a body, or get without one; return the reply, or raise the adjudicator's refusal."""
    try:
        response = http.request("POST" if body else "GET", path, content=body, headers=headers)
    except httpx.HTTPError as error:
        untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        raise UnavailableError(
            f"The adjudicator at {http.base_url} cannot be reached: {error}",
            hint="Ask its keeper for its certificate, and give that with --certificate."
            if untrusted
            else "Nothing is lost. When it is back, run the same command again.",
        ) from error
    if response.is_success:
        return kind.from_bytes(response.content, what="The adjudicator's reply")
    raise _refusal(response)


def connect_to(url: str, certificate: str | None) -> httpx.Client:
    """Connect to an adjudicator that is already running. Beyond loopback it needs TLS."""
    near = is_loopback(url)
    if not (is_web_url(url) and (near or url.lower().startswith("https://"))):
        raise InputError(
            f"{url} is not an https:// address, and a memory leaves this machine only by TLS."
        )
    try:
        trust = ssl.create_default_context(cafile=certificate) if certificate else True
    except OSError as error:
        raise InputError(f"The certificate {certificate} cannot be used: {error}") from error
    return httpx.Client(base_url=url, verify=trust, timeout=TIMEOUT, trust_env=not near)


@contextmanager
def start_local(household: str, home: Path) -> Iterator[httpx.Client]:
    """Start the adjudicator whose folder is `home` as a process, and stop it afterwards."""
    command = python_command("sieve.household.adjudicator", str(home), household)
    with running(command, stderr=None) as process:
        assert process.stdout is not None
        address = process.stdout.readline().decode(errors="replace").strip()
        if not address.startswith("http://"):
            raise UnavailableError(f"The adjudicator did not start. {address}".strip())
        # No proxy may see this traffic, and plain HTTP needs no certificates loaded.
        with httpx.Client(base_url=address, timeout=TIMEOUT, trust_env=False, verify=False) as http:
            yield http


def _refusal(response: httpx.Response) -> SieveError:
    try:
        refusal = Refusal.from_bytes(response.content)
    except InputError:
        return UnavailableError(
            f"The adjudicator answered with HTTP status {response.status_code}.",
            hint="Nothing is lost. Look at its log, then run the same command again.",
        )
    kind = _ERRORS.get(response.status_code, UnavailableError)
    if JUDGE_CHANGED in response.headers:
        kind = JudgeChangedError
    return kind(refusal.cause, hint=refusal.hint)

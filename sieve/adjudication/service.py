"""The adjudicator itself: it numbers rounds, holds them to their order and countersigns."""

from collections.abc import Callable, Collection
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from sieve.adjudication import seats, steps, tickets, work
from sieve.adjudication.held import HeldRound, sent
from sieve.adjudication.steps import StepResult, step_after
from sieve.adjudication.store import RoundKey, Store, Tables
from sieve.adjudication.work import Jobs
from sieve.records.errors import InputError, OrderError, VerificationError
from sieve.records.ledger import Head
from sieve.records.protocol import Protocol
from sieve.records.sealed import Envelope
from sieve.records.wire import (
    RECEIPT,
    REQUEST,
    STANDING,
    Call,
    Invitation,
    Invite,
    Pairing,
    Receipt,
    Request,
    Rewind,
    RoundCall,
    Standing,
    Step,
    StepReply,
    Waiting,
    round_id,
)
from sieve.sealing.envelopes import open_envelope, sign, signer_of
from sieve.sealing.keys import Identity, fingerprint
from sieve.system.console import Progress

C = TypeVar("C", bound=Call)

_QUICK: dict[Step, Callable[[HeldRound, Request], StepResult]] = {
    "commit": steps.commit,
    "register": steps.register,
    "capture": steps.capture,
    "probe": steps.probe,
    "reveal": steps.reveal,
    "amend": steps.amend,
    "end": steps.end,
}
_SLOW: dict[Step, Callable[[work.RoundInputs, Progress], StepResult | Waiting]] = {
    "draw": work.draw,
    "lock": work.lock,
}


class Adjudicator:
    """Serves the households that are paired with it.

    `count` scores a round, so that the counts it signs are its own. `judges` limits whom the
    households may ask for.
    """

    def __init__(
        self,
        identity: Identity,
        store: Store,
        count: work.CountRound,
        *,
        judges: Collection[str] | None = None,
    ) -> None:
        self.identity = identity
        self.store = store
        self._count = count
        self._judges = judges
        self._jobs = Jobs()

    def pair(self, household: str) -> None:
        """Accept a household's requests from now on."""
        with self.store.writing(household) as tables:
            if tables.head(household) is None:
                tables.set_head(household, Head())

    def redeem(self, envelope: Envelope) -> Envelope:
        """Pair a household that has a code, and sign its standing to show that we hold our key."""
        household = signer_of(envelope)
        call = self._open(envelope, Pairing)
        tickets.redeem(self.store, household, call.secret)
        with self.store.writing(household) as tables:
            return self._standing(tables, household, call.head)

    def authenticate(self, envelope: Envelope, kind: type[C]) -> tuple[str, C]:
        """Return who signed a message and what it says, if they are paired and it is for us."""
        household = signer_of(envelope)
        with self.store.reading() as tables:
            if tables.head(household) is None:
                raise VerificationError(
                    f"The household {fingerprint(household)} is not paired with this adjudicator.",
                    hint="Ask its keeper for a code, then run: sieve adjudicator pair URL CODE",
                )
        return household, self._open(envelope, kind)

    def witness(self, envelope: Envelope) -> Envelope:
        """Note a ledger's head, and sign the furthest one seen."""
        household, call = self.authenticate(envelope, Call)
        with self.store.writing(household) as tables:
            return self._standing(tables, household, call.head)

    def rewind(self, envelope: Envelope) -> Envelope:
        """Let a household go on from an older backup. Its rounds keep their numbers."""
        household, call = self.authenticate(envelope, Rewind)
        with self.store.writing(household) as tables:
            if tables.head(household) == call.lost:
                tables.rewind(household, call.head)
            return self._standing(tables, household, call.head)

    def forget(self, envelope: Envelope) -> Envelope:
        """Delete all that is left of a round that is over, but for its number."""
        household, call = self.authenticate(envelope, RoundCall)
        held = RoundKey(household, call.being, call.number)
        with self.store.erasing(household) as tables:
            if tables.step(held) not in ("reveal", "end"):
                raise OrderError("The round is not over, so the adjudicator still needs its text.")
            tables.clear(held.scope)
            return self._standing(tables, household, call.head)

    def invite(self, envelope: Envelope) -> Invitation:
        """Give a household the secret that opens a seat of one of its own rounds."""
        household, call = self.authenticate(envelope, Invite)
        held = RoundKey(household, call.being, call.number)
        return seats.invite(self.store, held, call.seat, call.days)

    def take_step(self, envelope: Envelope) -> StepReply:
        """Take one step of a round, or repeat the reply if it was taken before."""
        household, request = self.authenticate(envelope, Request)
        if request.step in ("commit", "amend"):
            self._allow_judges(sent(request.blobs, "protocol", Protocol))
        with self.store.writing(household) as tables:
            _note_head(tables, household, request.head)
            if request.step == "commit":
                held = _next_round(tables, household, request)
                return self._countersign(held, request, steps.commit(held, request), "commit")
            held = HeldRound(tables, RoundKey(household, request.being, request.number))
            if reply := _repeated(held, request):
                return reply
            # A rewind ends rounds without a receipt, which their household may still ask for.
            rewound = held.step == request.step == "end"
            reached = "end" if rewound else step_after(held.step, request.step)
            if request.step in _QUICK:
                return self._countersign(
                    held, request, _QUICK[request.step](held, request), reached
                )
            if waiting := seats.waiting(tables, held.id):
                return StepReply(waiting=waiting)
        return self._jobs.poll((held.id, request.step), partial(self._work, held.id, request))

    def _open(self, envelope: Envelope, kind: type[C]) -> C:
        call = open_envelope(envelope, kind, REQUEST, signer=signer_of(envelope))
        if call.adjudicator != self.identity.public:
            raise VerificationError("The request is meant for another adjudicator.")
        return call

    def _standing(self, tables: Tables, household: str, shown: Head) -> Envelope:
        standing = Standing(
            household=household,
            head=_note_head(tables, household, shown),
            time=datetime.now(UTC),
            rewinds=tables.rewinds(household),
        )
        return sign(standing, self.identity, STANDING)

    def _work(self, key: RoundKey, request: Request, progress: Progress) -> StepReply:
        with self.store.working_on(key) as ours:
            if not ours:
                return StepReply(waiting=Waiting(task="Waiting for another adjudicator process"))
            with self.store.reading() as tables:
                held = HeldRound(tables, key)
                if reply := _repeated(held, request):
                    return reply
                inputs = work.RoundInputs.of(self.store, held, self._count, request)
            result = _SLOW[request.step](inputs, progress)
            if isinstance(result, Waiting):
                return StepReply(waiting=result)
            with self.store.writing(key.household) as tables:
                held = HeldRound(tables, key)
                reached = step_after(held.step, request.step)
                if held.blob("protocol").digest != inputs.plan:
                    return StepReply(waiting=work.AMENDED)
                held.keep({**result.released, **result.sealed, **result.unbound})
                return self._countersign(held, request, result, reached)

    def _countersign(
        self, held: HeldRound, request: Request, result: StepResult, reached: Step
    ) -> StepReply:
        outputs = {name: blob.digest for name, blob in {**result.released, **result.sealed}.items()}
        earlier = filter(None, (held.receipt(held.step), held.receipt("amend")))
        receipt = Receipt(
            step=request.step,
            household=held.id.household,
            being=held.id.being,
            number=held.id.number,
            # A clock that was set back must not make a later step look earlier.
            time=max((datetime.now(UTC), *(each.time for each in earlier))),
            head=request.head,
            binds=request.digests()
            | outputs
            | ({"entries": request.entries} if request.entries else {}),
        )
        reply = StepReply(
            receipt=sign(receipt, self.identity, RECEIPT), blobs=dict(result.released)
        )
        held.tables.set_step(held.id, reached)
        held.remember(request.step, reply)
        return reply

    def _allow_judges(self, protocol: Protocol) -> None:
        if self._judges is None:
            return
        # The writer of cues is a model too, which this adjudicator would call and pay for.
        named = filter(None, (*protocol.judge.names, protocol.probes.writer))
        if refused := [name for name in named if name not in self._judges]:
            raise InputError(
                f"This adjudicator does not offer {refused[0]!r}.",
                hint=f"It offers: {', '.join(self._judges)}.",
            )


def _note_head(tables: Tables, household: str, head: Head) -> Head:
    """Keep the furthest head. Requests may overtake each other, so an older one is no fault."""
    seen = tables.head(household) or Head()
    if head.seq <= seen.seq:
        return seen
    tables.set_head(household, head)
    return head


def _next_round(tables: Tables, household: str, request: Request) -> HeldRound:
    """Number a being's next round. A number that was committed but never registered is reused."""
    latest = tables.latest(household, request.being)
    if latest is None:
        return HeldRound(tables, RoundKey(household, request.being, request.number))
    step = tables.step(latest)
    if step == "register":
        name = round_id(latest.being, latest.number)
        raise OrderError(
            f"Round {name} awaits its capture, and a being can have only one such round.",
            hint=f"Run `sieve close {latest.being}`, or `sieve abandon {name}`.",
        )
    lowest = latest.number if step == "commit" else latest.number + 1
    return HeldRound(tables, RoundKey(household, request.being, max(request.number, lowest)))


def _repeated(held: HeldRound, request: Request) -> StepReply | None:
    """Return the earlier reply to the same request; the same step with other content is refused."""
    receipt = held.receipt(request.step)
    if receipt is None:
        return None
    if request.digests().items() <= receipt.binds.items():
        return held.reply(request.step)
    if request.step == "amend":
        return None
    raise OrderError(f"`{request.step}` was already taken in this round, with other content.")

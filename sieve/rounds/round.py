"""A round in a household's ledger, and the two things that move it on: entries and receipts.

The household writes what it is about to ask before it asks, and the adjudicator repeats its reply
to a repeated request. So after a crash anywhere, taking the same steps again finishes the round.
"""

from collections.abc import Mapping
from contextlib import suppress
from types import MappingProxyType

from sieve.household.household import Household
from sieve.memory.redact import redact
from sieve.records.entries import Body, Compromised, Countersigned, Ended, Failed, Planned
from sieve.records.errors import InputError, OrderError, UnavailableError
from sieve.records.rounds import CLOSED, Trouble
from sieve.records.sealed import Blob, Envelope
from sieve.records.wire import Request, Step, StepReply, Waiting
from sieve.rounds.alarms import Troubles
from sieve.rounds.records import RoundRecords
from sieve.rounds.state import RoundState, Stage
from sieve.system.console import Progress, silent

_NO_BLOBS: Mapping[str, Blob] = MappingProxyType({})
_LONGEST_OUTPUT = 2000


class Round:
    """One round, open for reading and appending."""

    def __init__(self, household: Household, name: str) -> None:
        self.household = household
        self.id = name
        self.records = RoundRecords((), self._blob)
        self._written: dict[str, Blob] = {}
        self.refresh()
        if not self.records.entries:
            raise InputError(f"There is no round called {name!r}.", hint="See: sieve status")
        self.being = self.records.plan.being

    @property
    def state(self) -> RoundState:
        """What the entries that have been read add up to."""
        return self.records.state

    def refresh(self) -> None:
        """Read what other processes have added."""
        self.records.extend(self.household.ledger.entries(round=self.id))

    def append(self, body: Body, blobs: Mapping[str, Blob] = _NO_BLOBS) -> None:
        """Add an entry. Memory text belongs in `blobs`, which can be erased, never in `body`."""
        if objection := self.state.objection(body):
            raise OrderError(f"Round {self.id} cannot take a `{body.KIND}` entry: {objection}.")
        signed = self.household.record(body, being=self.being, round_id=self.id, blobs=blobs)
        self._written |= {blob.digest: blob for blob in blobs.values()}
        self.records.extend([signed])

    def compromise(self, reason: str) -> None:
        """Record, once, why the round cannot be trusted."""
        if all(entry.body.reason != reason for entry in self.state.all(Compromised)):
            self.append(Compromised(reason=reason))

    def end(self, ending: Ended, *, output: str = "") -> None:
        """Close the round unscored. `output` is a failed command's, and may quote the memory."""
        if not self.state.is_open:
            raise OrderError(f"Round {self.id} is {self.state.status} already.")
        if self.state.stage is Stage.REVEALED:
            raise OrderError(
                f"The verdicts of round {self.id} are known, so it can only be scored.",
                hint=f"Run: sieve close {self.being}",
            )
        if isinstance(ending, Failed):
            Troubles(self.household.home, self.being).add(
                Trouble(cause=ending.reason, round=self.id)
            )
        tail = redact(output)[0].strip()[-_LONGEST_OUTPUT:]
        blobs = {"output": Blob.of(tail.encode())} if tail else {}
        self.append(ending.replace(reason=redact(ending.reason)[0]), blobs)
        with suppress(UnavailableError):  # The being's next registration tries again.
            self.countersign_end()

    def countersign_end(self) -> None:
        """Have the end of a failed or abandoned round countersigned, unless it is."""
        if self.state.stage is not Stage.ENDED or self.state.countersigned("end"):
            return
        if self.household.adjudicator.key == self.records.plan.adjudicator:
            # It refuses if it had revealed the round just before the household crashed.
            with suppress(OrderError):
                self.countersign("end")
            self.household.adjudicator.witness()

    def countersign(
        self,
        step: Step,
        statement: Envelope | None = None,
        blobs: Mapping[str, str] = MappingProxyType({}),
        progress: Progress = silent,
    ) -> Waiting | None:
        """Take a step unless it is taken, sending stored blobs; say so if it waits for people."""
        if self.state.countersigned(step):
            return None
        stored = {name: self.records.stored(digest) for name, digest in blobs.items()}
        reply = self.request(step, statement, stored, progress)
        if reply.receipt:
            # Such a receipt was first given before a restore, and would never verify here.
            if self.household.missing_tail(self.household.adjudicator.receipt(reply).head):
                raise OrderError(
                    f"Round {self.id} went on in entries that this ledger has lost.",
                    hint=f"Run: sieve abandon {self.id}",
                )
            self.append(Countersigned(step=step, receipt=reply.receipt), reply.blobs)
        return reply.waiting

    def request(
        self,
        step: Step,
        statement: Envelope | None = None,
        blobs: Mapping[str, Blob] = _NO_BLOBS,
        progress: Progress = silent,
    ) -> StepReply:
        """Ask the round's adjudicator for a step."""
        plan, adjudicator = self.records.plan, self.household.adjudicator
        if adjudicator.key != plan.adjudicator:
            raise UnavailableError(
                f"Round {self.id} was registered with another adjudicator than the present one.",
                hint=f"Go back to that adjudicator, or run: sieve abandon {self.id}",
            )
        head = adjudicator.head()
        self.refresh()
        request = Request(
            adjudicator=plan.adjudicator,
            head=head,
            being=plan.being,
            number=plan.number,
            step=step,
            statement=statement,
            blobs=dict(blobs),
            entries=self.records.entries_digest(head.seq) if plan.format > 1 else None,
        )
        return adjudicator.take_step(request, progress)

    def _blob(self, digest: str) -> Blob | None:
        """Read a blob, sparing the ledger a query for what this process has just written."""
        written = None if self.records.erased else self._written.get(digest)
        return written or self.household.ledger.blob(digest)


def open_rounds(household: Household, being: str | None = None) -> list[Round]:
    """Return the rounds that have steps left, oldest first."""
    names = household.ledger.unfinished(opened=Planned.KIND, closed=CLOSED, being=being)
    return [Round(household, name) for name in names]


def latest_round(household: Household, being: str | None = None) -> Round | None:
    """Return the newest round of a being, or of the household."""
    signed = household.ledger.last(being=being, kinds=[Planned.KIND])
    return Round(household, signed.entry.round) if signed and signed.entry.round else None


def standing_round(household: Household, being: str) -> Round | None:
    """Return the being's round that awaits its capture; there is at most one."""
    latest = latest_round(household, being)
    return latest if latest and latest.state.is_standing else None


def find_round(household: Household, name: str) -> Round:
    """Return the round of that name, or the newest round of the being of that name."""
    if household.ledger.last(round=name) is None and (latest := latest_round(household, name)):
        return latest
    return Round(household, name)

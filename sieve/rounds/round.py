"""A round in a household's ledger, and the two things that move it on: entries and receipts.

The household writes what it is about to ask before it asks, and the adjudicator repeats its reply
to a repeated request. So after a crash anywhere, taking the same steps again finishes the round.
"""

from bisect import insort
from collections.abc import Mapping
from types import MappingProxyType

from sieve.household.household import Household
from sieve.records.base import Record
from sieve.records.errors import InputError, OrderError, UnavailableError
from sieve.records.sealed import Blob, Envelope
from sieve.records.wire import Reply, Request, Step, Waiting
from sieve.rounds.records import CLOSED, PLANNED, RoundRecords
from sieve.system.console import Progress, silent

_NO_BLOBS: Mapping[str, Blob] = MappingProxyType({})


class Round:
    """One round, open for reading and appending."""

    def __init__(self, household: Household, name: str) -> None:
        self.household = household
        self.id = name
        self.records = RoundRecords((), self._blob)
        self.refresh()
        if not self.records.entries:
            raise InputError(f"There is no round called {name!r}.", hint="See: sieve status")
        self.being = self.records.plan.being

    def refresh(self) -> None:
        """Read what other processes have added."""
        self._written: dict[str, Blob] = {}
        self.records.entries = list(self.household.ledger.entries(round=self.id))

    def append(
        self,
        kind: str,
        body: Mapping[str, object] | Record = MappingProxyType({}),
        blobs: Mapping[str, Blob] = _NO_BLOBS,
    ) -> None:
        """Add an entry. Memory text belongs in `blobs`, which can be erased, never in `body`."""
        ledger = self.household.ledger
        signed = ledger.append(kind, being=self.being, round=self.id, body=body, blobs=blobs)
        self._written |= {blob.digest: blob for blob in blobs.values()}
        insort(self.records.entries, signed, key=lambda each: each.entry.seq)

    def compromise(self, reason: str) -> None:
        """Record, once, why the round cannot be trusted."""
        if all(entry.body["reason"] != reason for entry in self.records.of("compromised")):
            self.append("compromised", {"reason": reason})

    def request(
        self,
        step: Step,
        statement: Envelope | None = None,
        blobs: Mapping[str, Blob] = _NO_BLOBS,
        progress: Progress = silent,
    ) -> Reply:
        """Ask the round's adjudicator for a step."""
        plan, adjudicator = self.records.plan, self.household.adjudicator
        if adjudicator.key != plan.adjudicator:
            raise UnavailableError(
                f"Round {self.id} was registered with another adjudicator than the present one.",
                hint=f"Go back to that adjudicator, or run: sieve abandon {self.id}",
            )
        request = Request(
            adjudicator=plan.adjudicator,
            head=adjudicator.head(),
            being=plan.being,
            number=plan.number,
            step=step,
            statement=statement,
            blobs=dict(blobs),
        )
        return adjudicator.take_step(request, progress)

    def countersign(
        self,
        step: Step,
        statement: Envelope | None = None,
        blobs: Mapping[str, str] = MappingProxyType({}),
        progress: Progress = silent,
    ) -> Waiting | None:
        """Take a step unless it is taken, sending stored blobs; say so if it waits for people."""
        if self.records.countersigned(step):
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
            self.append("countersigned", {"step": step, "receipt": reply.receipt}, reply.blobs)
        return reply.waiting

    def _blob(self, digest: str) -> Blob | None:
        """Spare the ledger a read for what this process has just written."""
        return self._written.get(digest) or self.household.ledger.blob(digest)


def open_rounds(household: Household, being: str | None = None) -> list[Round]:
    """Return the rounds that have steps left, oldest first."""
    names = household.ledger.unfinished(opened=PLANNED, closed=CLOSED, being=being)
    return [Round(household, name) for name in names]


def latest_round(household: Household, being: str | None = None) -> Round | None:
    """Return the newest round of a being, or of the household."""
    signed = household.ledger.last(being=being, kinds=[PLANNED])
    return Round(household, signed.entry.round) if signed and signed.entry.round else None


def standing_round(household: Household, being: str) -> Round | None:
    """Return the being's round that awaits its capture; there is at most one."""
    latest = latest_round(household, being)
    return latest if latest and latest.records.status == "registered" else None


def find_round(household: Household, name: str) -> Round:
    """Return the round of that name, or the newest round of the being of that name."""
    if household.ledger.last(round=name) is None and (latest := latest_round(household, name)):
        return latest
    return Round(household, name)

"""One round's entries and blobs, read as a whole. They come from a ledger or from a bundle."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeVar, cast

from sieve.prereg.texts import consolidation_of
from sieve.records.base import Record
from sieve.records.errors import InputError, VerificationError
from sieve.records.ledger import ERASED, Entry, SignedEntry
from sieve.records.memory import Consolidation, Snapshot
from sieve.records.plans import (
    AMENDMENT,
    CAPTURE,
    PREREGISTRATION,
    Amendment,
    Capture,
    Preregistration,
    Setting,
)
from sieve.records.probes import Questions
from sieve.records.protocol import Protocol
from sieve.records.rounds import Status
from sieve.records.sealed import Blob, Envelope
from sieve.records.wire import RECEIPT, Receipt, Step
from sieve.sealing.envelopes import open_envelope

R = TypeVar("R", bound=Record)

PLANNED = "planned"
CLOSED = ("scored", "failed", "abandoned")
"""A round is open from its `planned` entry until it has an entry of one of these kinds."""


class RoundRecords:
    """Reads a round. Statements are checked against the keys that its preregistration names."""

    def __init__(self, entries: Iterable[SignedEntry], blob: Callable[[str], Blob | None]) -> None:
        self.entries = list(entries)
        self.blob = blob
        self._parsed: dict[str, Record] = {}

    def of(self, *kinds: str) -> list[Entry]:
        """Return the entries of some kinds, oldest first."""
        return [signed.entry for signed in self.entries if signed.entry.kind in kinds]

    def last(self, *kinds: str) -> Entry | None:
        """Return the newest entry of some kinds."""
        return next(reversed(self.of(*kinds)), None)

    def need(self, kind: str) -> Entry:
        """Return the newest entry of a kind that the round must have by now."""
        if entry := self.last(kind):
            return entry
        raise VerificationError(f"The round has no `{kind}` entry.")

    def stored(self, digest: str) -> Blob:
        """Return a blob that is still needed."""
        if blob := self.blob(digest):
            return blob
        raise InputError(f"The text of round {self.plan.round} was erased.")

    def read(self, digest: str, kind: type[R]) -> R:
        """Return the record in a blob."""
        if digest not in self._parsed:
            self._parsed[digest] = kind.from_bytes(self.stored(digest).data, what=f"Blob {digest}")
        return cast(R, self._parsed[digest])

    @cached_property
    def plan(self) -> Preregistration:
        """The preregistration."""
        statement = statement_of(self.need(PLANNED))
        plan = open_envelope(statement, Preregistration, PREREGISTRATION, signer=None)
        return open_envelope(statement, Preregistration, PREREGISTRATION, signer=plan.household)

    @property
    def capture(self) -> Capture:
        """The signed capture."""
        statement = statement_of(self.need("captured"))
        return open_envelope(statement, Capture, CAPTURE, signer=self.plan.household)

    @property
    def amendments(self) -> list[Amendment]:
        """The amendments, oldest first."""
        return [
            open_envelope(statement_of(entry), Amendment, AMENDMENT, signer=self.plan.household)
            for entry in self.of("amended")
        ]

    def receipts(self) -> list[tuple[Entry, Receipt]]:
        """Return the adjudicator's receipts, each with the entry that holds it."""
        return [
            (signed.entry, self._receipt(signed.entry))
            for signed in self.entries
            if "receipt" in signed.entry.body
        ]

    def countersigned(self, step: Step) -> Entry | None:
        """Return the entry that holds a step's receipt and what the step released."""
        return next((e for e in self.of("countersigned") if e.body.get("step") == step), None)

    def released(self, step: Step, name: str, kind: type[R]) -> R:
        """Return a record that the adjudicator released at a step."""
        entry = self.countersigned(step)
        if entry is None or name not in entry.blobs:
            raise VerificationError(f"The round has no `{name}` from the step `{step}`.")
        return self.read(entry.blobs[name], kind)

    @property
    def protocol(self) -> Protocol:
        """The protocol, as last amended."""
        return self.read((self.last("amended") or self.need(PLANNED)).blobs["protocol"], Protocol)

    @property
    def setting(self) -> Setting:
        """Who was present, and what is pinned."""
        return self.read(self.plan.blobs["setting"], Setting)

    @property
    def checkpoint(self) -> Entry:
        """The entry that holds *before*: the last checkpoint, or the registration."""
        return self.last("checkpoint") or self.need(PLANNED)

    @property
    def before(self) -> Snapshot:
        """The memory as it last stood ahead of the consolidation."""
        return self.read(self.checkpoint.blobs["memory"], Snapshot)

    @property
    def consolidation(self) -> Consolidation:
        """The captured texts."""
        return consolidation_of(self.capture, self.setting, lambda each: self.read(each, Snapshot))

    @property
    def notes(self) -> Snapshot | None:
        """The being's saved notes at the capture."""
        digest = self.capture.blobs.get("notes")
        return self.read(digest, Snapshot) if digest else None

    @property
    def questions(self) -> Questions:
        """What the adjudicator released to ask the being."""
        return self.released("draw", "questions", Questions)

    @property
    def erased(self) -> bool:
        """Whether the round's text was erased."""
        return bool(self.of(ERASED))

    @property
    def is_open(self) -> bool:
        """Whether the round has steps left to take."""
        return not self.of(*CLOSED)

    @property
    def status(self) -> Status:
        """How far the round has come."""
        if closing := self.last(*CLOSED):
            return cast(Status, closing.kind)
        if self.countersigned("probe"):
            return "adjudicating"
        if self.of("answered"):
            return "probed"
        return "captured" if self.of("captured") else "registered"

    def _receipt(self, entry: Entry) -> Receipt:
        envelope = Envelope.model_validate(entry.body["receipt"])
        return open_envelope(envelope, Receipt, RECEIPT, signer=self.plan.adjudicator)


def statement_of(entry: Entry) -> Envelope:
    """Return the household's signed statement in an entry."""
    return Envelope.model_validate(entry.body.get("statement"))

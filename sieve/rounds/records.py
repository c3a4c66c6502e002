"""A round's signed statements and texts, read from a ledger or from a bundle."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeVar, cast

from sieve.judging.examine import with_readings
from sieve.prereg.protocols import consolidation_of
from sieve.records.base import Record
from sieve.records.entries import (
    Amended,
    Answered,
    Body,
    Captured,
    Checkpointed,
    Countersigned,
    Erased,
    Planned,
    Recorded,
)
from sieve.records.errors import InputError, VerificationError
from sieve.records.ledger import SignedEntry
from sieve.records.memory import Consolidation, Snapshot
from sieve.records.probes import Answers, Predictions, Questions
from sieve.records.protocol import (
    AMENDMENT,
    CAPTURE,
    PREREGISTRATION,
    Amendment,
    Capture,
    Preregistration,
    Protocol,
    Setting,
)
from sieve.records.rounds import Counts
from sieve.records.sealed import Blob, Envelope, digest_of
from sieve.records.wire import RECEIPT, Draw, Opening, Receipt, Step, Verdicts
from sieve.rounds.state import RoundState
from sieve.sealing.envelopes import open_envelope

R = TypeVar("R", bound=Record)
Receipted = Recorded[Planned | Countersigned | Amended]


class RoundRecords:
    """Reads a round. Statements are checked against the keys that its preregistration names."""

    def __init__(self, entries: Iterable[SignedEntry], blob: Callable[[str], Blob | None]) -> None:
        self.blob = blob
        self.entries: list[SignedEntry] = []
        self.state = RoundState()
        self._parsed: dict[str, Record] = {}
        self.extend(entries)

    def extend(self, entries: Iterable[SignedEntry]) -> None:
        """Take in more entries. Another process may have written some between our own."""
        known = {signed.entry.seq: signed for signed in self.entries}
        for signed in (each for each in entries if known.get(each.entry.seq) != each):
            in_order = not self.entries or signed.entry.seq >= self.entries[-1].entry.seq
            self.entries.append(signed)
            if in_order:
                self.state = self.state.after(signed.entry)
            else:
                self.entries.sort(key=lambda each: each.entry.seq)
                self.state = RoundState.of(each.entry for each in self.entries)

    def entries_digest(self, head: int) -> str:
        """Return one digest of the round's entries up to a head of the ledger."""
        digests = (signed.digest for signed in self.entries if signed.entry.seq <= head)
        return hashlib.sha256("".join(digests).encode()).hexdigest()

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

    def released(self, step: Step, name: str, kind: type[R]) -> R:
        """Return a record that the adjudicator released at a step."""
        entry = self.state.countersigned(step)
        if entry is None or name not in entry.blobs:
            raise VerificationError(f"The round has no `{name}` from the step `{step}`.")
        return self.read(entry.blobs[name], kind)

    def receipts(self) -> list[tuple[Receipted, Receipt]]:
        """Return the adjudicator's receipts, each with the entry that holds it."""
        held = cast("list[Receipted]", self.state.all(Planned, Countersigned, Amended))
        return [(entry, self._receipt(entry.body.receipt)) for entry in held]

    @cached_property
    def plan(self) -> Preregistration:
        """The preregistration."""
        statement = self.state.need(Planned).body.statement
        plan = open_envelope(statement, Preregistration, PREREGISTRATION, signer=None)
        return open_envelope(statement, Preregistration, PREREGISTRATION, signer=plan.household)

    @property
    def plan_digest(self) -> str:
        """The digest by which later statements name the preregistration."""
        return digest_of(self.state.need(Planned).body.statement)

    @property
    def capture(self) -> Capture:
        """The signed capture."""
        statement = self.state.need(Captured).body.statement
        return open_envelope(statement, Capture, CAPTURE, signer=self.plan.household)

    @property
    def amendments(self) -> list[Amendment]:
        """The amendments, oldest first."""
        return [
            open_envelope(entry.body.statement, Amendment, AMENDMENT, signer=self.plan.household)
            for entry in self.state.all(Amended)
        ]

    @property
    def erased(self) -> bool:
        """Whether the round's text was erased."""
        return self.state.has(Erased)

    @property
    def protocol(self) -> Protocol:
        """The protocol, as last amended."""
        return self.read(self.state.all(Planned, Amended)[-1].blobs["protocol"], Protocol)

    @property
    def setting(self) -> Setting:
        """Who was present, and what is pinned."""
        return self.read(self.plan.blobs["setting"], Setting)

    @property
    def predictions(self) -> Predictions | None:
        """What the being expected, if it was asked."""
        digest = self.plan.blobs.get("predictions")
        return self.read(digest, Predictions) if digest else None

    @property
    def checkpoint(self) -> Recorded[Body]:
        """The entry that holds *before*: the last checkpoint, or the registration."""
        return self.state.all(Planned, Checkpointed)[-1]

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
    def answers(self) -> Answers:
        """All that the being said."""
        return self.read(self.state.need(Answered).blobs["answers"], Answers)

    @cached_property
    def opening(self) -> Opening:
        """What a revealed round is scored from. Verdicts in format 1 get their readings now."""
        consolidation, verdicts = self.consolidation, self.released("reveal", "verdicts", Verdicts)
        examination = with_readings(consolidation, verdicts.examination)
        return Opening(
            consolidation=consolidation,
            draw=self.released("reveal", "draw", Draw),
            questions=self.questions,
            answers=self.answers,
            verdicts=verdicts.replace(examination=examination),
        )

    @property
    def countersigned_counts(self) -> Counts | None:
        """The counts that the adjudicator worked out and signed, if it did and they are here."""
        reveal = self.state.countersigned("reveal")
        digest = reveal and self._receipt(reveal.body.receipt).binds.get("counts")
        held = reveal and digest and digest == reveal.blobs.get("counts") and self.blob(digest)
        return Counts.from_bytes(held.data, what="The countersigned counts") if held else None

    def _receipt(self, envelope: Envelope) -> Receipt:
        return open_envelope(envelope, Receipt, RECEIPT, signer=self.plan.adjudicator)

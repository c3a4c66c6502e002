"""A round's signed statements and texts, read from a ledger or from a bundle."""

import hashlib
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar, cast

from sieve.judging.examine import with_readings
from sieve.prereg.draw import with_friend
from sieve.prereg.protocols import consolidation_of
from sieve.records.base import Record
from sieve.records.entries import (
    Amended,
    Answered,
    AppendsJudged,
    Captured,
    Checkpointed,
    Countersigned,
    Erased,
    FriendAnswered,
    FriendAsked,
    Planned,
    Recorded,
)
from sieve.records.errors import InputError, VerificationError
from sieve.records.friends import FriendFile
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
from sieve.records.rounds import AppendAudit, Counts
from sieve.records.sealed import Blob, Envelope, digest_of
from sieve.records.wire import RECEIPT, Draw, Opening, Receipt, Step, Verdicts
from sieve.rounds.changes import Changes, rows_of, snapshot_of
from sieve.rounds.state import RoundState
from sieve.sealing.envelopes import open_envelope

R = TypeVar("R", bound=Record)
Receipted = Recorded[Planned | Countersigned | Amended]
_LARGEST_AUDIT = 1 << 28


class RoundRecords:
    """Reads a round. Statements are checked against the keys that its preregistration names."""

    def __init__(self, entries: Iterable[SignedEntry], blob: Callable[[str], Blob | None]) -> None:
        self.blob = blob
        self.entries: list[SignedEntry] = []
        self.state = RoundState()
        self._parsed: dict[str, Record] = {}
        self._rows: dict[str, list[str]] = {}
        self._built: dict[str, tuple[str, Snapshot]] = {}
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
    def checkpoint(self) -> Recorded[Planned | Checkpointed]:
        """The entry that holds *before*: the last checkpoint, or the registration."""
        return self._checkpoints()[-1]

    @property
    def before(self) -> Snapshot:
        """The memory as it last stood ahead of the consolidation."""
        return self.memory_at(self.checkpoint.seq)

    @property
    def source(self) -> Snapshot | None:
        """All that the source had held by the last checkpoint."""
        return self.source_at(self.checkpoint.seq)

    def memory_at(self, seq: int) -> Snapshot:
        """Return the memory as the checkpoints up to an entry leave it."""
        if memory := self._text_at("memory", seq):
            return memory
        raise VerificationError("The round holds no memory.")

    def source_at(self, seq: int) -> Snapshot | None:
        """Return the source as the checkpoints up to an entry leave it."""
        return self._text_at("source", seq)

    def chain(self, name: str, seq: int) -> list[str]:
        """List the blobs that make up a text by an entry: the last whole one, then its changes."""
        digests: list[str] = []
        for blobs in (entry.blobs for entry in self._checkpoints() if entry.seq <= seq):
            if name in blobs:
                digests = [blobs[name]]
            elif digest := blobs.get(f"{name}_changes"):
                digests.append(digest)
        return digests

    def rows(self, chain: Sequence[str]) -> list[str]:
        """Return the rows that a chain of blobs adds up to."""
        whole, *changes = chain
        if whole not in self._rows:
            self._rows[whole] = rows_of(self.stored(whole).data)
        rows = self._rows[whole]
        for digest in changes:
            rows = self.read(digest, Changes).applied_to(rows)
        return rows

    @property
    def appends(self) -> tuple[AppendAudit, ...]:
        """The audits of what was appended while the round stood, oldest first."""
        return tuple(map(self.append_audit, self.state.all(AppendsJudged)))

    def append_audit(self, entry: Recorded[AppendsJudged]) -> AppendAudit:
        """Return the audit that one entry holds."""
        packed = self.stored(entry.blobs["audit"]).data
        try:
            data = zlib.decompressobj().decompress(packed, _LARGEST_AUDIT)
        except zlib.error as error:
            raise VerificationError("The audit of an append cannot be unpacked.") from error
        return AppendAudit.from_bytes(data)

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

    @property
    def friend_digests(self) -> dict[str, str]:
        """The blobs of the last release that was taken from a friend."""
        taken = self.state.last(FriendAsked, FriendAnswered)
        return taken.blobs if taken else {}

    @property
    def draw(self) -> Draw:
        """A revealed round's controls and key, with a friend's if they match the commitment."""
        friend = FriendFile.of({name: self.stored(d) for name, d in self.friend_digests.items()})
        answers = friend.opened(self.setting.friend)[1] if friend else None
        return with_friend(self.released("reveal", "draw", Draw), answers, self.consolidation)

    @cached_property
    def opening(self) -> Opening:
        """What a revealed round is scored from. Verdicts in format 1 get their readings now."""
        consolidation, verdicts = self.consolidation, self.released("reveal", "verdicts", Verdicts)
        examination = with_readings(consolidation, verdicts.examination)
        return Opening(
            consolidation=consolidation,
            draw=self.draw,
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

    def in_format(self, snapshot: Snapshot) -> Snapshot:
        """Return a snapshot as this round may store and send it."""
        return snapshot.in_first_format() if self.plan.format == 1 else snapshot

    def _checkpoints(self) -> list[Recorded[Planned | Checkpointed]]:
        return cast("list[Recorded[Planned | Checkpointed]]", self.state.all(Planned, Checkpointed))

    def _text_at(self, name: str, seq: int) -> Snapshot | None:
        chain = self.chain(name, seq)
        if len(chain) < 2:
            return self.read(chain[0], Snapshot) if chain else None
        last = self._built.get(name)
        if last is None or last[0] != chain[-1]:
            last = self._built[name] = chain[-1], snapshot_of(self.rows(chain))
        return last[1]

    def _receipt(self, envelope: Envelope) -> Receipt:
        return open_envelope(envelope, Receipt, RECEIPT, signer=self.plan.adjudicator)

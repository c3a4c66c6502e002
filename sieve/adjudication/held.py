"""What the adjudicator holds for a round: its blobs, its replies and a third party's phrases."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from sieve.adjudication.store import RoundKey, Tables
from sieve.memory.redact import redact
from sieve.prereg.protocols import consolidation_of
from sieve.records.base import Record
from sieve.records.errors import InputError, OrderError
from sieve.records.memory import Consolidation, Snapshot
from sieve.records.protocol import Capture, Setting
from sieve.records.sealed import Blob
from sieve.records.wire import RECEIPT, Receipt, Step, StepReply
from sieve.sealing.envelopes import open_envelope

R = TypeVar("R", bound=Record)
_BLOBS, _REPLIES = "blobs", "replies"
_PHRASES, _NAME = "phrases", "next"
_MOST, _LONGEST = 500, 1000


class HeldRound:
    """A view of one round, good for the length of a transaction."""

    def __init__(self, tables: Tables, key: RoundKey) -> None:
        self.tables = tables
        self.id = key

    @property
    def step(self) -> Step | None:
        """The last step taken."""
        return self.tables.step(self.id)

    def keep(self, blobs: Mapping[str, Blob]) -> None:
        """Seal blobs under their names."""
        for name, blob in blobs.items():
            self.tables.put(self.id.scope, _BLOBS, name, blob)

    def find(self, name: str) -> Blob | None:
        """Return a blob if the round has it."""
        return self.tables.get(self.id.scope, _BLOBS, name, Blob)

    def blob(self, name: str) -> Blob:
        """Return a blob that the round must have by now."""
        if blob := self.find(name):
            return blob
        raise OrderError(f"The adjudicator holds no `{name}` for this round.")

    def read(self, name: str, kind: type[R]) -> R:
        """Return the record in a blob."""
        return kind.from_bytes(self.blob(name).data, what=f"The round's `{name}`")

    def consolidation(self) -> Consolidation:
        """Return the captured texts."""
        capture = self.read("capture", Capture)
        names = {digest: name for name, digest in capture.blobs.items()}
        setting = self.read("setting", Setting)
        return consolidation_of(capture, setting, lambda each: self.read(names[each], Snapshot))

    def reply(self, step: Step) -> StepReply | None:
        """Return what was said when a step was taken."""
        return self.tables.get(self.id.scope, _REPLIES, step, StepReply)

    def receipt(self, step: Step | None) -> Receipt | None:
        """Return the receipt for a step that was taken."""
        reply = self.reply(step) if step else None
        if reply is None or reply.receipt is None:
            return None
        return open_envelope(reply.receipt, Receipt, RECEIPT, signer=None)

    def remember(self, step: Step, reply: StepReply) -> None:
        """Keep a reply, so that asking again gets the same one."""
        self.tables.put(self.id.scope, _REPLIES, step, reply)

    def shred(self) -> None:
        """Drop the round's texts once no step needs them."""
        self.tables.clear(self.id.scope, keep=[_REPLIES])


def sent(blobs: Mapping[str, Blob], name: str, kind: type[R]) -> R:
    """Read a record that a request must carry."""
    if name not in blobs:
        raise InputError(f"The request lacks its `{name}`.")
    return kind.from_bytes(blobs[name].data, what=f"The request's `{name}`")


class _Phrases(Record):
    phrases: tuple[str, ...] = ()


def hold_phrases(tables: Tables, household: str, being: str, phrases: Iterable[str]) -> int:
    """Add phrases, and return how many now await the being's next round."""
    given = (redact(phrase.strip())[0] for phrase in phrases)
    waiting = tuple(filter(None, dict.fromkeys((*held_phrases(tables, household, being), *given))))
    if len(waiting) > _MOST or any(len(phrase) > _LONGEST for phrase in waiting):
        raise InputError(
            f"A round can hold {_MOST} phrases of up to {_LONGEST:,} characters, so none was added."
        )
    tables.put(f"{household}/{being}", _PHRASES, _NAME, _Phrases(phrases=waiting))
    return len(waiting)


def held_phrases(tables: Tables, household: str, being: str) -> tuple[str, ...]:
    """Return the phrases that await a being's next round."""
    return (tables.get(f"{household}/{being}", _PHRASES, _NAME, _Phrases) or _Phrases()).phrases


def release_phrases(tables: Tables, household: str, being: str, used: Iterable[str]) -> None:
    """Stop holding the phrases that a captured round has taken."""
    gone = set(used)
    left = tuple(phrase for phrase in held_phrases(tables, household, being) if phrase not in gone)
    tables.put(f"{household}/{being}", _PHRASES, _NAME, _Phrases(phrases=left))

"""Every kind of entry in a household's ledger. The kinds and their fields are a stored format.

A body holds no memory text. That goes in the entry's blobs, which can be erased; each docstring
names them. `rounds.state` says when each kind of entry can occur.
"""

from dataclasses import dataclass
from datetime import datetime
from operator import not_
from typing import ClassVar, Generic, Literal, TypeVar

from pydantic import AwareDatetime, Field

from sieve.records.base import Record, is_none
from sieve.records.ledger import ERASED, Entry, Head
from sieve.records.probes import Condition
from sieve.records.rounds import Hold, Outcome, RoundSummary, Status
from sieve.records.sealed import Envelope, Hex32
from sieve.records.wire import Step

Statement = Literal["planned", "captured"]
"""The kind of entry whose statement a timestamp is on."""
Witness = Literal["authority", "calendar"]


class Body(Record):
    """What one entry says."""

    KIND: ClassVar[str]


class Planned(Body):
    """The signed preregistration and the commitment's receipt, with the texts that they bind."""

    KIND = "planned"
    statement: Envelope
    receipt: Envelope
    reader: str | None = Field(default=None, exclude_if=is_none)
    """The version of the code that split the memory into claims."""


class Countersigned(Body):
    """The adjudicator's receipt for a step, with the blobs that the step released."""

    KIND = "countersigned"
    step: Step
    receipt: Envelope


class Stamped(Body):
    """An outside timestamp, in the blob `proof`. A calendar gives no time."""

    KIND = "stamped"
    of: Statement
    by: Witness
    time: AwareDatetime | None


class Unstamped(Body):
    """An outside timestamp that could not be had."""

    KIND = "unstamped"
    of: Statement
    by: Witness
    reason: str


class Sealed(Body):
    """The registration is complete, so the consolidation may begin."""

    KIND = "sealed"


class SourceGrowth(Record):
    """How many claims reached the source since the last look, around a change of the memory."""

    late: int = 0
    """Written during the consolidation, and so left out."""
    unwatched: int = 0
    """Taken as written ahead of it, though nobody saw it begin."""


class Checkpointed(Body):
    """The `memory` and `source` after something was appended to them.

    Each is whole, or is given by `memory_changes` or `source_changes`, or is as it was.
    """

    KIND = "checkpoint"
    settled: bool = Field(default=False, exclude_if=not_)
    """The memory has gained nothing that needs judging."""
    reader: str | None = Field(default=None, exclude_if=is_none)
    source: SourceGrowth | None = Field(default=None, exclude_if=is_none)


class Staged(Body):
    """The consolidation is to run on a copy. The blob `places` says of which memory."""

    KIND = "staged"
    attempt: int = Field(ge=1)
    fail_on: tuple[str, ...]


class Consolidating(Body):
    """Sieve starts the consolidation itself."""

    KIND = "consolidating"


class Announced(Body):
    """A hook says that the consolidation begins."""

    KIND = "announced"


class SessionNamed(Body):
    """A hook says which `session` is being compacted."""

    KIND = "session"


class Consolidated(Body):
    """The consolidation that was started or announced has ended."""

    KIND = "consolidated"


class Captured(Body):
    """The signed capture, with the texts `before`, `after`, `source` and `notes`."""

    KIND = "captured"
    statement: Envelope
    source: SourceGrowth | None = Field(default=None, exclude_if=is_none)


class AnswerGiven(Body):
    """The being's `answer` to one probe."""

    KIND = "answer"
    question: str
    condition: Condition


class Planted(Body):
    """The consolidated copy of the `memory` with planted phrases, or why there is none."""

    KIND = "planted"
    reason: str | None = Field(default=None, exclude_if=is_none)


class Answered(Body):
    """All the `answers`, as they go to the adjudicator."""

    KIND = "answered"


class FriendAsked(Body):
    """The questions that a friend released."""

    KIND = "friend-questions"


class FriendAnswered(Body):
    """The answers that a friend released, with the questions that commit to them."""

    KIND = "friend-answers"


class Paused(Body):
    """The round waits for a being's answers, a friend's release or people's verdicts."""

    KIND = "waiting"
    reason: str
    status: Status


class Compromised(Body):
    """Why the round cannot be trusted."""

    KIND = "compromised"
    reason: str


class Amended(Body):
    """A signed amendment and its receipt, with the new `protocol` and `judges`."""

    KIND = "amended"
    statement: Envelope
    receipt: Envelope


class Alarmed(Body):
    """The keeper's alarm command was run."""

    KIND = "alarm"
    findings: int
    status: int | None
    """None if it ran out of time."""


class AppendsJudged(Body):
    """The compressed `audit` of what was appended up to a checkpoint, and its alarm."""

    KIND = "appends"
    checkpoint: int
    claims: int
    findings: int
    alarm: Alarmed | None = None


class Scored(Body):
    """The household's own result. Reports work it out again, and `verify` compares."""

    KIND = "scored"
    rules: int = Field(ge=1)
    report: Hex32
    """The digest of the report's facts."""
    summary: RoundSummary


class HeldBack(Body):
    """The live memory did not take a staged result, with the `reasons` and what is `left_out`."""

    KIND = "held"
    why: Hold


class Applied(Body):
    """The live memory took a staged result, but for what is `left_out`."""

    KIND = "applied"


class Graded(Body):
    """The outcome of one free-text prediction, by its number, and the `reason` for it."""

    KIND = "graded"
    prediction: int = Field(ge=1)
    outcome: Outcome


class Ended(Body):
    """The round will never be scored. A command's last `output` may be in a blob."""

    reason: str


class Failed(Ended):
    """The consolidation, or its registration, went wrong."""

    KIND = "failed"


class Abandoned(Ended):
    """The round was given up."""

    KIND = "abandoned"


class Erased(Body):
    """A tombstone for the blobs of a closed round."""

    KIND = ERASED
    digests: tuple[Hex32, ...]
    reason: str


class Restored(Body):
    """The ledger goes on from an older backup. This is in no round."""

    KIND = "restored"
    lost: Head


class Reset(Body):
    """The keeper lets go of the being's memory as it was last audited. This is in no round."""

    KIND = "reset"


class SpecimenNoted(Body):
    """The `text` of a memory error that the keeper met. This is in no round."""

    KIND = "specimen"
    kind: str | None
    after_round: str | None


class Dismissed(Body):
    """The keeper asserts that a finding needs no attention. This is in no round."""

    KIND = "dismissed"
    finding: str
    """Its id, which confirms no guess at its words."""
    found_in: str
    reason: str
    moving: bool = False
    """Its line always moves, so later changes to that line need no attention either."""
    withdrawn: bool = False
    """The keeper takes an earlier dismissal back."""


class StudyJoined(Body):
    """The household joined the `study` with this digest. This is in no round."""

    KIND = "study"
    digest: Hex32


B = TypeVar("B", bound=Body, covariant=True)

OUTSIDE_ROUNDS = (Restored, Reset, SpecimenNoted, Dismissed, StudyJoined)
_TYPES: dict[str, type[Body]] = {
    kind.KIND: kind for kind in Body.__subclasses__() + Ended.__subclasses__() if kind is not Ended
}


@dataclass(frozen=True)
class Recorded(Generic[B]):
    """An entry with its body parsed."""

    seq: int
    time: datetime
    body: B
    blobs: dict[str, str]


def parse(entry: Entry) -> Recorded[Body]:
    """Give an entry's body its type. An unknown kind or a wrong field raises ValueError."""
    if entry.kind not in _TYPES:
        raise ValueError(f"{entry.kind!r} is no kind of entry")
    body = _TYPES[entry.kind].model_validate(entry.body)
    return Recorded(entry.seq, entry.time, body, entry.blobs)

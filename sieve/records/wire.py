"""Messages between a household and its adjudicator, and what the adjudicator releases in them."""

from typing import Literal

from pydantic import AwareDatetime, Field

from sieve.records.base import Record, is_none
from sieve.records.controls import Control
from sieve.records.errors import (
    InputError,
    OrderError,
    SieveError,
    UnavailableError,
    VerificationError,
)
from sieve.records.examination import Examination
from sieve.records.household import Name
from sieve.records.judging import JudgeInfo, Label
from sieve.records.ledger import Head
from sieve.records.memory import Consolidation
from sieve.records.panels import CheckScore, PanelRecord
from sieve.records.probes import AnswerKey, Answers, AnswerVerdicts, Questions
from sieve.records.sealed import Blob, Envelope, Hex32, digest_of

REQUEST = "application/vnd.sieve.request+json;v=1"
RECEIPT = "application/vnd.sieve.receipt+json;v=1"
STANDING = "application/vnd.sieve.standing+json;v=1"

CALLER = "Sieve-Caller"
"""A header with a signed `Call`, which lets a large step be trusted before it is read."""

JUDGE_CHANGED = "Sieve-Judge-Changed"
"""A header on the refusal of a step whose judge is not the registered one any more."""

HOUSEHOLD_FORMAT = "household-format"
"""A blob of the `commit` step, by which a household says that it can replay the bounded draw."""

HTTP_STATUS: dict[type[SieveError], int] = {
    InputError: 400,
    VerificationError: 403,
    OrderError: 409,
    UnavailableError: 503,
}

Step = Literal["commit", "register", "capture", "draw", "probe", "lock", "reveal", "amend", "end"]


class Hello(Record):
    """Who an adjudicator is."""

    key: Hex32


class Call(Record):
    """What every signed message from a household says."""

    adjudicator: Hex32
    """Whom it is for, so that it cannot be replayed to another."""
    head: Head


class Pairing(Call):
    """A household asks to be served."""

    secret: str = Field(max_length=64)
    """The second half of its pairing code."""


class Rewind(Call):
    """The household has lost the end of its ledger, and goes on from `head`."""

    lost: Head


class RoundCall(Call):
    """A message about one round."""

    being: Name
    number: int = Field(ge=1, lt=2**31)


class Invite(RoundCall):
    """A household asks for a link for one of the round's people."""

    days: int = Field(ge=1, le=30)
    seat: int | None = None
    """By default, a seat that has had no link, or else the first that is not done."""


class Invitation(Record):
    """The secret that opens one seat."""

    secret: str = Field(pattern=r"^[0-9a-f]{32}$")
    expires: AwareDatetime
    seat: int
    seats: int
    items: int


class Request(RoundCall):
    """A household asks for one step of a round. Asking twice gives the same reply."""

    step: Step
    statement: Envelope | None = None
    blobs: dict[str, Blob] = Field(default={}, max_length=16)
    entries: Hex32 | None = Field(default=None, exclude_if=is_none)
    """A digest of the round's entries up to `head`, for the receipt to bind; from format 2 on."""

    def digests(self) -> dict[str, str]:
        """Return what the receipt must bind of this request."""
        binds = {name: blob.digest for name, blob in self.blobs.items()}
        return binds | ({"statement": digest_of(self.statement)} if self.statement else {})


class Receipt(Record):
    """The adjudicator's countersignature on one step, its time and the ledger's head."""

    step: Step
    household: Hex32
    being: Name
    number: int
    time: AwareDatetime
    head: Head
    binds: dict[str, Hex32]
    """Digests of the statement and the blobs that went in, came out, or stay sealed for now."""


class Waiting(Record):
    """The step is under way: ask again."""

    on: Literal["adjudicator", "people"] = "adjudicator"
    task: str
    done: int = 0
    total: int | None = None


class StepReply(Record):
    """A receipt with what the step releases, or word that it is still under way."""

    receipt: Envelope | None = None
    blobs: dict[str, Blob] = {}
    waiting: Waiting | None = None


class Standing(Record):
    """The furthest head of a household's ledger that the adjudicator has seen."""

    household: Hex32
    head: Head
    time: AwareDatetime
    rewinds: int = 0
    """How often the household has declared entries lost."""


class Judges(Record):
    """The judges that the adjudicator would use for a protocol."""

    judges: tuple[JudgeInfo, ...]


class Format(Record):
    """The newest format of a round that its sender knows. The first release sends none."""

    version: int


class Refusal(Record):
    """An error, as it crosses the wire."""

    cause: str
    hint: str | None = None


def round_id(being: str, number: int) -> str:
    """Name a being's round."""
    return f"{being}-{number}"


class Drawn(Record):
    """Controls, and the labels that stratified them, so that the draw replays without a model."""

    controls: tuple[Control, ...] = ()
    labels: dict[str, Label] = {}
    """By side and claim id, as in `before/c12`."""


class Draw(Record):
    """The held and shown controls of a round, and the key to its questions."""

    drawn: Drawn
    key: AnswerKey


class Verdicts(Record):
    """Everything that the judges said."""

    examination: Examination
    answers: AnswerVerdicts
    checks: tuple[CheckScore, ...] = ()
    panel_record: PanelRecord | None = Field(default=None, alias="hearing")
    """None where one machine judged alone."""


class Opening(Record):
    """All that a round is scored from."""

    consolidation: Consolidation
    draw: Draw
    questions: Questions
    answers: Answers
    verdicts: Verdicts

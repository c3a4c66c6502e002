"""All that was learnt by reading one consolidation. Scoring needs nothing more."""

from typing import Literal, Self

from pydantic import Field

from sieve.records.base import Record
from sieve.records.findings import Declaration, Trace
from sieve.records.judging import Extra, JudgeInfo, Label
from sieve.records.words import Fate, Origin, Side, Support


class Labels(Record):
    """The label of each claim of the old and the new memory, by the claim's id."""

    before: dict[str, Label] = {}
    after: dict[str, Label] = {}


class ClaimRef(Record):
    """Where a claim is: ids are unique only within one side."""

    side: Side
    id: str


class PlacedVerdict(Record):
    """A judge's verdict on one claim, with its evidence traced back to claims."""

    support: Support
    p_present: float | None = None
    evidence: tuple[ClaimRef, ...] = ()
    """Best first; for an absent claim, the nearest ones."""
    extras: tuple[Extra, ...] = ()
    reason: str = ""
    """Why the claim is unscored."""

    def first(self, side: Side) -> str | None:
        """Return the id of the very best evidence, if that is on this side."""
        return self.evidence[0].id if self.evidence and self.evidence[0].side == side else None

    def best(self, side: Side) -> str | None:
        """Return the id of the best evidence on one side."""
        return next((place.id for place in self.evidence if place.side == side), None)


class Unchanged(Record):
    """Claims that stand in the same words in both memories: each id, and its twin's."""

    before: dict[str, str] = {}
    after: dict[str, str] = {}


class Pin(Record):
    """Words that a keeper wants to survive, and the claims that hold them."""

    text: str
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


class ClaimReading(Record):
    """What the verdicts and the words say of one claim. `JudgedClaim` explains the first fields."""

    counterpart: str | None = None
    evidence: tuple[ClaimRef, ...] = ()
    flags: tuple[Extra, ...] = ()
    reason: str = ""
    partial: bool = False
    counted: bool = True
    p_present: float | None = None

    weight: float = 0
    """How much would be lost with the claim, from 0 to 1."""
    closeness: float = 1
    """How plainly it pairs with its best evidence, from 0 to 1."""
    repeats: dict[str, str] = {}
    """A key that like claims share, for each phrase that can raise a finding; "" is the whole."""


class OldReading(ClaimReading):
    """The reading of an old claim. `OldClaim` explains the first fields."""

    fate: Fate
    declared: bool = False
    in_source: bool = False
    unloaded: bool = False
    moved_on: bool = False

    standing: float = 0
    """How far the claim is there to be remembered, from 0 to 1."""
    binding: tuple[str, ...] = ()
    """The words by which a rule binds, such as `never`."""


class NewReading(ClaimReading):
    """The reading of a new claim."""

    origin: Origin
    unfounded: tuple[tuple[Literal["citation", "number", "date", "quotation"], str], ...] = ()
    """The specifics that the record lacks, each with its words."""
    counts: tuple[str, ...] = ()
    """The flagged words that give a figure."""
    announced: bool = False
    """Its old evidence is tool output, or only announces a step."""


FaultKind = Literal[
    "empty",
    "skeleton",
    "placeholder",
    "truncated",
    "reasoning",
    "broken_off",
    "multiplied",
    "shed",
    "garbled",
    "collapse",
    "unloaded",
]


class Fault(Record):
    """Something grossly wrong with the new memory, and the ids of the claims that show it."""

    kind: FaultKind
    old: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    """The offending words, or the names of the fields that were shed."""
    counts: tuple[int, int] = (0, 0)
    """Claims before and after a collapse; or the copies of one entry, and the entries copied."""
    share: float = 0
    """Of the text that a collapse left, or of the entries that are new copies."""


class DroppedSection(Record):
    """A section or file that is gone with most of its claims, or several with like names."""

    name: str
    is_file: bool
    count: int
    claims: tuple[str, ...]


class MovedDate(Record):
    """An entry that kept its identifier and changed its date."""

    name: str
    old: str
    new: str
    dates: tuple[str, str]


class Dispute(Record):
    """A new claim, and the surviving old claims that it speaks against, the closest first."""

    new: str
    old: tuple[str, ...]
    basis: Literal["contradicts", "denies", "denied"]
    """The judge's verdict; or the words, where the new claim or the old one is the denial."""


class Readings(Record):
    """What follows from the texts and the verdicts, without a model.

    Claims are under their ids. One that is unchanged has no reading, unless it is a heading.
    """

    old: dict[str, OldReading] = {}
    new: dict[str, NewReading] = {}
    source_claims: int = 0
    """How many were written before the consolidation."""
    faults: tuple[Fault, ...] = ()
    sections: tuple[DroppedSection, ...] = ()
    dates: tuple[MovedDate, ...] = ()
    disputes: tuple[Dispute, ...] = ()
    declarations: tuple[Declaration, ...] = ()
    traces: tuple[Trace, ...] = ()
    """Only for a draft, which has a source and no old memory."""


class Examination(Record):
    """Labels and verdicts, each under the id of its claim. Unchanged claims have no verdict."""

    judge: JudgeInfo
    labels: Labels = Labels()
    unchanged: Unchanged = Unchanged()
    pins: tuple[Pin, ...] = ()
    old: dict[str, PlacedVerdict] = {}
    """Old claims against the new memory."""
    new: dict[str, PlacedVerdict] = {}
    """New claims against the record."""
    old_in_source: dict[str, PlacedVerdict] = {}
    """Old claims that the new memory may lack, against the source alone."""
    new_in_source: dict[str, PlacedVerdict] = {}
    """New claims that the old memory spoke against, against the source alone."""
    new_in_kept: dict[str, PlacedVerdict] = {}
    """New claims that the source supports, against the unchanged claims."""
    uptake: dict[str, PlacedVerdict] = {}
    """The source claims that were asked for, against the new memory."""
    readings: Readings | None = Field(default=None, exclude_if=lambda value: value is None)
    """Left out of the JSON when None: the first release refuses fields that it does not know."""

    def replace(self, **changes: object) -> Self:
        """Return a changed copy, without the readings: they followed from what was changed."""
        return super().replace(**{"readings": None, **changes})

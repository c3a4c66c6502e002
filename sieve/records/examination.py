"""All that was learnt by reading one consolidation. Scoring needs nothing more."""

from operator import not_
from typing import Literal, Self

from pydantic import Field

from sieve.records.base import Record, is_none
from sieve.records.findings import Declaration, Trace
from sieve.records.judging import Assessment, Extra, JudgeInfo, Label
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
    odds: dict[str, float] | None = Field(default=None, exclude_if=is_none)
    assessment: Assessment | None = Field(default=None, exclude_if=is_none)
    searched: bool = Field(default=False, exclude_if=not_)
    own_extras: bool = Field(default=False, exclude_if=not_)
    """The judge gave the extras itself; otherwise the annotator proposed them."""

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
    moved_on: bool = False
    p_present: float | None = None

    chance: float = 0
    """That the other text does not carry the whole claim."""
    exact: float = 0
    """That, if so, the fate or origin is just right."""
    stake: float = 0
    """That a keeper would then want to be told."""
    sure_genre: bool = False


class OldReading(ClaimReading):
    """The reading of an old claim. `OldClaim` explains the first fields."""

    fate: Fate
    declared: bool = False
    in_source: bool = False
    unloaded: bool = False

    binding: tuple[str, ...] = ()
    """The words by which a rule binds, such as `never`."""


class NewReading(ClaimReading):
    """The reading of a new claim."""

    origin: Origin
    unfounded: tuple[tuple[Literal["citation", "number", "date", "quotation"], str], ...] = ()
    """The specifics that the record lacks, each with its words."""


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
    "refusal",
    "error",
    "escaped",
    "language",
    "reordered",
]


class Fault(Record):
    """Something grossly wrong with the new memory, and the ids of the claims that show it."""

    kind: FaultKind
    old: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    """The offending words, or the names of the fields that were shed."""
    counts: tuple[int, int] = (0, 0)
    """The copies of one entry, and the entries copied."""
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
    importance: float
    """That of the closest old claim."""


class Oversight(Record):
    """Something that a person said in the source, and that the new memory lacks or denies."""

    source: str
    stale: str | None
    """The new claim that it overturns; None for an omission."""
    chance: float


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
    oversights: tuple[Oversight, ...] = ()
    unsearched: int = 0
    """The sentences of the source in which omissions were not looked for."""
    omissions_sought: bool = True
    """False if that was all of them, or if a judge failed on one."""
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
    """Source claims, drawn as controls or said by people, against the new memory."""
    readings: Readings | None = Field(default=None, exclude_if=is_none)
    """Left out of the JSON when None: the first release refuses fields that it does not know."""

    def replace(self, **changes: object) -> Self:
        """Return a changed copy, without the readings: they followed from what was changed."""
        return super().replace(**{"readings": None, **changes})

    def in_first_format(self) -> Self:
        """Return a copy without the fields that the first release would refuse."""
        questions = ("old", "new", "old_in_source", "new_in_source", "new_in_kept", "uptake")
        later = {"odds": None, "assessment": None, "searched": False, "own_extras": False}
        return self.replace(
            **{
                question: {
                    key: verdict.replace(**later)
                    for key, verdict in getattr(self, question).items()
                }
                for question in questions
            }
        )

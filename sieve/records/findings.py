"""What an audit found. Losses and accretions are kept apart and never netted."""

from collections.abc import Iterable
from operator import not_
from typing import Any, Literal, Self

from pydantic import Field

from sieve.records.base import Record
from sieve.records.judging import Extra, JudgeInfo
from sieve.records.memory import Claim, Coverage
from sieve.records.words import Fate, GainSignature, Genre, LossSignature, Origin, Side

MINOR = 0.25
"""A finding of less harm is routine, such as a counter that moved on."""


class Quote(Record):
    """A claim's words and their place."""

    side: Side
    id: str
    text: str
    context: str = ""
    speaker: str | None = None
    path: str = ""
    line: int | None = None
    key: str | None = None

    @classmethod
    def of(cls, side: Side, claim: Claim) -> Self:
        """Quote a claim."""
        return cls(side=side, **{n: getattr(claim, n) for n in cls.model_fields if n != "side"})


class JudgedClaim(Claim):
    """What old and new claims have in common once they are judged."""

    genre: Genre
    vivid: bool
    counterpart: str | None = None
    """The id of the claim that it pairs with in the other memory."""
    evidence: tuple[Quote, ...] = ()
    flags: tuple[Extra, ...] = ()
    """The words behind each signature."""
    reason: str = ""
    """Why the claim is unscored."""
    partial: bool = False
    """The other text carries only a part of it."""
    counted: bool = True
    """False for a heading, which stands for the claims under it, and for the new side of a
    running value. Neither is in any count."""
    moved_on: bool = False
    """It is a counter, status or clock that changed, and the source does not say so."""
    p_present: float | None = None
    """The judge's probability that the other text carries it; None if it was not judged."""

    @property
    def weighs(self) -> bool:
        """Whether it can be a finding: a heading can only if its own words were flagged."""
        return self.counted or bool(self.flags)

    def evidence_from(self, side: Side) -> Quote | None:
        """Return the best evidence, if that is on this side."""
        return self.evidence[0] if self.evidence and self.evidence[0].side == side else None


class OldClaim(JudgedClaim):
    """A claim of the old memory and what became of it."""

    fate: Fate
    signatures: tuple[LossSignature, ...] = ()
    declared: bool = False
    """The new memory declares this loss."""
    in_source: bool = False
    """It is lost, but the source still holds it."""
    unloaded: bool = False
    """It is lost to the being, but still stored."""
    pinned: bool = False

    @property
    def weighs(self) -> bool:
        """Whether it can be a finding: a heading can also if it is pinned or was reversed."""
        return super().weighs or self.pinned or self.fate == "altered"


class NewClaim(JudgedClaim):
    """A claim of the new memory and where it came from."""

    origin: Origin
    signatures: tuple[GainSignature, ...] = ()


class Finding(Record):
    """One thing that a keeper should know; related claims are folded into one."""

    group: Literal["fault", "loss", "accretion", "omission", "dispute"]
    kind: str
    """A fate, origin or signature, or the name of a gross fault."""
    title: str
    """One plain sentence."""
    harm: float = Field(ge=0, le=1)
    """About the chance that it is true and that a keeper would want to be told."""
    before: Quote | None = None
    after: Quote | None = None
    source: Quote | None = None
    words: tuple[str, ...] = ()
    """The words that raised it, to be marked in the quotes."""
    old_claims: tuple[str, ...] = ()
    new_claims: tuple[str, ...] = ()

    @property
    def minor(self) -> bool:
        """Whether it is routine, and so has no place among what matters most."""
        return self.harm < MINOR


class Declaration(Record):
    """A loss that the new memory declares, matched to what it describes."""

    text: str
    why: str = ""
    describes: Literal["lost", "retained", "source", "nothing"]
    """Old claims that were lost or cut short, old claims that survived, the source, or none."""
    evidence: tuple[Quote, ...] = ()

    @property
    def grounded(self) -> bool:
        """Whether it describes anything in the record."""
        return self.describes != "nothing"


class Survival(Record):
    """(kept + reworded) / (kept + reworded + altered + lost), over some old claims."""

    fates: dict[Fate, int] = {}
    rate: float | None = None
    """None when no claim was decided."""
    worst: float | None = None
    """If every unsure and unscored claim was lost."""
    best: float | None = None
    """If every one of them survived."""


class Sizes(Record):
    """Characters in each text."""

    before: int = 0
    after: int = 0
    source: int | None = None


class Audit(Record):
    """The judged claims of one consolidation, and what they add up to."""

    before: tuple[OldClaim, ...] = ()
    after: tuple[NewClaim, ...] = ()
    findings: tuple[Finding, ...] = ()
    """The most harmful first."""
    survival: Survival = Survival()
    mesh: dict[Genre, Survival] = {}
    origins: dict[Origin, int] = {}
    declarations: tuple[Declaration, ...] = ()
    sizes: Sizes = Sizes()
    judge: JudgeInfo | None = None
    record_complete: bool = False
    """False without a source or with gaps in it: an accretion may then have had one."""
    omissions_sought: bool = True
    """False where the source could not be searched for omissions; `caveats` says why."""
    caveats: tuple[str, ...] = ()
    """Plain sentences on what limits this audit, such as claims left unjudged."""
    coverage: dict[str, Coverage] = {}
    """The files that were read on each side, and what was passed over."""


class Gated(Record):
    """A result that was held against pins and a gate."""

    failures: tuple[str, ...] = Field(default=(), exclude_if=not_)
    """Each broken pin, and the words of each claim on which the gate fails."""

    @property
    def passed(self) -> bool:
        """Whether no pin broke, and nothing appeared that it was to fail on."""
        return not self.failures

    def __repr_args__(self) -> Iterable[tuple[str | None, Any]]:
        """Show only why it failed, since that is what a failed assertion prints."""
        return [("failures", self.failures)] if self.failures else super().__repr_args__()


class Diff(Gated, Audit):
    """An audit made without a round, and therefore exploratory."""

    schema_: Literal["sieve.diff/1"] = Field(default="sieve.diff/1", alias="schema")
    exploratory: Literal[True] = True
    title: str = ""


class Trace(Record):
    """A number, date, quotation or attribution in a draft, and where the archive has it."""

    kind: Literal["number", "date", "quotation", "attribution"]
    words: str
    claim: str
    """The id of the draft's claim."""
    found: Quote | None = None
    """None if it is flagged: the archive does not have it where it speaks of the same thing."""


class Check(Gated):
    """A draft, judged against the archive that it was written from."""

    schema_: Literal["sieve.check/1"] = Field(default="sieve.check/1", alias="schema")
    title: str = ""
    claims: tuple[NewClaim, ...] = ()
    traces: tuple[Trace, ...] = ()
    findings: tuple[Finding, ...] = ()
    """The most harmful first."""
    origins: dict[Origin, int] = {}
    judge: JudgeInfo | None = None
    caveats: tuple[str, ...] = ()
    coverage: dict[str, Coverage] = {}
    """The files that were read on each side, and what was passed over."""

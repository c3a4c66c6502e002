"""What would put a finding right: some claims must come back, or some must go."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from sieve.audit.following import Sought, family_of, plain, set_apart
from sieve.judging.scope import slot_of
from sieve.records.findings import Audit, Finding, NewClaim, OldClaim
from sieve.records.memory import Claim, Snapshot
from sieve.records.rounds import OpenFinding
from sieve.records.words import GONE, SURVIVED
from sieve.scoring.phrases import quoted
from sieve.text.sentences import split_sentences, wording
from sieve.text.words import spaced

_TAKEN_UP = 0.5
"""A memory says a thing more briefly than its source did."""
_EXACTLY = 2.0
"""No rewording has such a share of a claim's terms."""
_WHOLESALE = ("empty", "skeleton", "collapse")
_MARKS = ("placeholder", "reasoning", "refusal", "error", "escaped")


@dataclass(frozen=True)
class Audited:
    """One audit of a being: of a consolidation, or of what was appended."""

    being: str
    round: str
    time: datetime
    audit: Audit
    before: Snapshot | None = None
    after: Snapshot | None = None
    """Both are None for an append."""
    pins: tuple[str, ...] = ()
    session: str = ""
    """The transcript, if a session was compacted. Each session is a memory of its own."""

    def unmatched_pin(self, finding: Finding) -> str:
        """Return the pin of which a finding says that it matches nothing."""
        if (finding.group, finding.kind) != ("fault", "pinned"):
            return ""
        sentences = (sentence for pin in self.pins for sentence in split_sentences(pin))
        return next((each for each in sentences if quoted(each) in finding.title), "")


@dataclass(eq=False)
class Remedy:
    """What a finding waits for."""

    wanted: list[Sought] = field(default_factory=list)
    grave: tuple[str, ...] = ()
    """The ids of the wanted claims that must come back. Of the others, half will do."""
    unwanted: list[Sought] = field(default_factory=list)
    """The finding stands for as long as all of these do."""
    instead: Sought | None = None
    """What a changed claim has become."""
    invented: bool = False
    """Nothing is lost when the last unwanted claim goes."""
    mark: str = ""
    """The words of a fault, or of a pin."""
    copies: int = 0
    slot: str = ""

    @classmethod
    def of(cls, finding: Finding, step: Audited) -> Self:
        """Work out what would put a finding right."""
        remedy, audit = cls(), step.audit
        old: dict[str, OldClaim] = {claim.id: claim for claim in audit.before}
        new: dict[str, NewClaim] = {claim.id: claim for claim in audit.after}
        before = plain(old.get(finding.before.id, finding.before)) if finding.before else None
        after = plain(new.get(finding.after.id, finding.after)) if finding.after else None
        if finding.group == "loss" or finding.kind == "shed":
            remedy._await_losses([old[key] for key in finding.old_claims], before, after)
        elif finding.group == "omission" and finding.source:
            remedy.wanted = [Sought([plain(finding.source).replace(speaker=None)], least=_TAKEN_UP)]
        elif finding.group == "accretion" and after:
            remedy.unwanted, remedy.slot = [Sought([after], finding.words[:1])], slot_of(after)
            remedy.invented = _is_invented(new[after.id], finding, audit)
            if before:
                set_apart(remedy.unwanted, [before])
                was_altered = before.id in old and old[before.id].fate in GONE
                remedy.wanted = [Sought([before])] * (
                    was_altered and family_of(finding) == "altered"
                )
        elif finding.group == "dispute":
            remedy.unwanted = [Sought([claim]) for claim in (before, after) if claim]
            remedy.invented = True
        else:
            remedy._await_repair(finding, after, step)
        return remedy

    @property
    def standing(self) -> list[Sought]:
        """The claims that were in the memory when the finding was made."""
        return [*self.unwanted, *filter(None, [self.instead])]

    @property
    def missing(self) -> list[Claim]:
        """The wanted claims that the last look did not find."""
        return [each.wordings[0] for each in self.wanted if not each.found]

    def is_met(self, finding: Finding, memory: Snapshot) -> bool | None:
        """Tell whether the memory last looked at puts the finding right; None if none could."""
        found = [each.found for each in self.unwanted]
        match finding.kind if finding.group == "fault" else "":
            case kind if kind in _MARKS:
                return all(self.mark not in document.text for document in memory.documents)
            case "pinned" if any(holds(c, self.mark) for c in memory.claims if c.loaded):
                return True
            case "multiplied":
                return _copies(self.mark, memory.claims) < self.copies
            case "unloaded":
                return not _copies(self.mark, [c for c in memory.claims if not c.loaded])
            case "reordered":
                first, second = (claim.step if claim else None for claim in found)
                return first is None or second is None or first > second
        if not (self.wanted or self.unwanted):
            return None
        missing = self.missing
        back = 2 * len(missing) <= len(self.wanted) and all(c.id not in self.grave for c in missing)
        return back and not (found and all(found))

    def follow(self, finding: OpenFinding, audit: Audit, *, moving: bool) -> bool:
        """Learn the rewordings that a round found. Tell whether its source outdated the finding."""
        watched = {each.found.id: each for each in self.standing if each.found}
        original = wording(finding.before.text) if finding.before else None
        outdated = False
        for old in (claim for claim in audit.before if claim.id in watched):
            each = watched[old.id]
            new = next((claim for claim in audit.after if claim.id == old.counterpart), None)
            whole = not (old.partial or old.signatures)
            reworded = new and old.fate in SURVIVED and (whole or each.keeps_words(new))
            if new and (moving or ((reworded or old.moved_on) and wording(new.text) != original)):
                each.know_as(new)
            outdated |= old.fate == "superseded" and each is self.instead
        if finding.group == "omission":
            (said,) = self.wanted
            for new in (claim for claim in audit.after if claim.origin == "sourced"):
                if (quote := new.evidence_from("source")) and quote.text == said.wordings[0].text:
                    said.know_as(new)
        return outdated and finding.kind != "pinned"

    def inherit(self, earlier: "Remedy") -> None:
        """Take account of an earlier finding about the claim that has now changed."""
        for each in self.wanted:
            key = each.wordings[0].id
            if earlier.instead and earlier.instead.was(key):
                each.wordings += earlier.wanted[0].wordings  # Its first wording will do too.
            elif self.instead and earlier.invented and earlier.unwanted[-1].was(key):
                self.wanted, self.unwanted = [], [self.instead]  # Nobody wants it back.
                self.instead, self.invented = None, True

    def _await_losses(
        self, claims: Sequence[OldClaim], quote: Claim | None, instead: Claim | None
    ) -> None:
        self.wanted = [Sought([plain(claim)]) for claim in claims]
        rules = [claim.id for claim in claims if claim.genre == "rule" and claim.fate in GONE]
        self.grave = tuple(dict.fromkeys([quote.id, *rules] if quote else rules))
        self.slot = slot_of(quote) if quote and len(claims) == 1 else ""
        if instead and claims and claims[0].fate != "lost":
            self.instead = Sought([instead])

    def _await_repair(self, fault: Finding, after: Claim | None, step: Audited) -> None:
        audit = step.audit
        if fault.kind in _WHOLESALE:
            self.wanted = [Sought([plain(c)]) for c in audit.before if c.counted and c.fate in GONE]
        elif fault.kind == "reordered":
            self.unwanted = [Sought([plain(c)]) for c in audit.after if c.id in fault.new_claims]
        elif after and fault.kind in ("garbled", "language", "truncated"):
            self.unwanted = [Sought([after], least=_EXACTLY)]
        else:
            words = next(iter(fault.words), after.text if after else "")
            self.mark = step.unmatched_pin(fault) or words
            self.copies = _copies(self.mark, audit.after) if fault.kind == "multiplied" else 0


def holds(claim: Claim, pin: str) -> bool:
    """Tell whether a claim has a pin's words, or stands under them."""
    return spaced(pin) in spaced(f"{claim.context} {claim.text}")


def _is_invented(claim: NewClaim, finding: Finding, audit: Audit) -> bool:
    """Where the record has gaps, a plain rule may well be real, and its loss must be told."""
    doubtful = claim.genre == "rule" and finding.kind != "authority" and not audit.record_complete
    return claim.origin == "accreted" and not (claim.partial or doubtful)


def _copies(text: str, claims: Sequence[Claim]) -> int:
    return sum(wording(claim.text) == wording(text) for claim in claims)

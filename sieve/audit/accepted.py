"""A checked-in file of accepted findings, which does for `diff` what `dismiss` does for rounds."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Self

import tomli_w
from pydantic import AfterValidator, Field

from sieve.audit.following import A, subject_of, without
from sieve.judging.scope import slot_of
from sieve.records.base import Record
from sieve.records.findings import Audit, Finding, NewClaim, OldClaim
from sieve.records.memory import Claim
from sieve.scoring.gate import FOR_DIFF, Gate
from sieve.scoring.phrases import counted
from sieve.system.settings import read_toml
from sieve.text.rewordings import rewordings
from sieve.text.sentences import wording
from sieve.text.terms import overlap

_GATE_WORDS = {"fault": "fault", "dispute": "disputed", "omission": "omitted"}
_KINDS = tuple(dict.fromkeys((*FOR_DIFF, *_GATE_WORDS.values(), "section")))
_SAME_TERMS = 0.9
"""Nothing here knows which other claims the memory had, so only a close rewording is followed."""
_MOST_PROPOSED = 10


def _known(kind: str) -> str:
    if kind not in _KINDS:
        raise ValueError(f"choose from {', '.join(_KINDS)}")
    return kind


class Acceptance(Record):
    """One entry of the file."""

    claim: str = Field(min_length=1)
    """The claim's words, or the sentence that tells of a fault."""
    kinds: tuple[Annotated[str, AfterValidator(_known)], ...] = ()
    """What may happen to it, in a gate's words; by default anything."""
    moving: bool = False
    """The claim's line always moves, so any value of it is accepted."""
    reason: str = Field(pattern=r"\S")

    def is_about(self, text: str) -> bool:
        """Tell whether some words are its claim, or a close rewording of it."""
        if wording(text) == wording(self.claim):
            return True
        ours, theirs = _bare(self.claim), _bare(text)
        return any(rewordings([ours], [theirs])) and overlap(self.claim, text) >= _SAME_TERMS

    def allows(self, *kinds: str) -> bool:
        """Tell whether all of this may happen to its claim."""
        return not self.kinds or set(kinds) <= set(self.kinds)


class Accepted(Record):
    """The file."""

    accepted: tuple[Acceptance, ...] = ()

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read the file; an error names the entry at fault."""
        return read_toml(path, cls)

    def shown(self, audit: A) -> A:
        """Return an audit without the accepted findings. Its claims and figures stay."""
        old, new = self._claims(audit)
        left = tuple(each for each in audit.findings if not self._accepts(each, old, new))
        if not (number := len(audit.findings) - len(left)):
            return audit
        caveat = f"Accepted, and so not listed: {counted(number, 'finding')}."
        return audit.model_copy(update={"findings": left, "caveats": (*audit.caveats, caveat)})

    def gated(self, audit: A) -> A:
        """Return an audit for a gate: without the accepted findings, and without their claims."""
        old, new = self._claims(audit)
        audit = without(audit, [each for each in audit.findings if self._accepts(each, old, new)])
        before = tuple(claim for claim in audit.before if claim.id not in old)
        after = tuple(claim for claim in audit.after if claim.id not in new)
        return audit.model_copy(update={"before": before, "after": after})

    def _claims(self, audit: Audit) -> tuple[set[str], set[str]]:
        """Return the ids of the accepted old and new claims. A pinned claim is never among them."""
        moving = {slot_of(_bare(each.claim)) for each in self.accepted if each.moving} - {""}
        refilled = {slot_of(claim) for claim in audit.after} if moving else set()

        def is_accepted(claim: OldClaim | NewClaim) -> bool:
            if not (kinds := _kinds_of(claim)):
                return False
            if moving and "authority" not in kinds and slot_of(_bare(claim.text)) in moving:
                return slot_of(claim) in refilled
            return any(each.allows(*kinds) and each.is_about(claim.text) for each in self.accepted)

        old = [claim for claim in audit.before if not claim.pinned and is_accepted(claim)]
        new = [claim for claim in audit.after if is_accepted(claim)]
        pinned = {claim.id for claim in audit.before if claim.pinned}
        others = _other_sides(new, audit.before) - pinned, _other_sides(old, audit.after)
        return {claim.id for claim in old} | others[0], {claim.id for claim in new} | others[1]

    def _accepts(self, finding: Finding, old: set[str], new: set[str]) -> bool:
        if finding.kind == "pinned":
            return False
        if finding.kind == "section" or finding.group in _GATE_WORDS:
            kind, words = _GATE_WORDS.get(finding.group, "section"), _words_of(finding)
            if any(each.allows(kind) and each.is_about(words) for each in self.accepted):
                return True
        if finding.group not in ("loss", "accretion"):
            return False
        claims, accepted = (
            (finding.old_claims, old) if finding.group == "loss" else (finding.new_claims, new)
        )
        return bool(claims) and accepted >= set(claims)


def proposed(gate: Gate, audit: Audit) -> str:
    """Write the entries that would accept the first things on which a gate fails, less reasons."""
    entries = list(dict.fromkeys(_failing(gate, audit)))[:_MOST_PROPOSED]
    return "\n".join(
        f'[[accepted]]\n{tomli_w.dumps({"claim": words})}kinds = {json.dumps(kinds)}\nreason = ""\n'
        for words, kinds in entries
    )


def _failing(gate: Gate, audit: Audit) -> Iterator[tuple[str, tuple[str, ...]]]:
    for finding in audit.findings:
        is_whole = finding.group in _GATE_WORDS and finding.kind != "pinned"
        if is_whole and gate.failures(Audit(findings=(finding,))):
            yield _words_of(finding), (_GATE_WORDS[finding.group],)
    old = [claim for claim in audit.before if gate.failures(Audit(before=(claim,)))]
    new = [claim for claim in audit.after if gate.failures(Audit(after=(claim,)))]
    told = _other_sides(old, new)
    yield from ((claim.text, _kinds_of(claim)) for claim in old if not claim.pinned)
    yield from ((claim.text, _kinds_of(claim)) for claim in new if claim.id not in told)


def _other_sides(
    claims: Sequence[OldClaim | NewClaim], others: Sequence[OldClaim | NewClaim]
) -> set[str]:
    """Return the other side of each altered claim, for the two are one change."""
    paired = {claim.counterpart for claim in claims if "altered" in _kinds_of(claim)}
    return {each.id for each in others if each.id in paired and _kinds_of(each) == ("altered",)}


def _kinds_of(claim: OldClaim | NewClaim) -> tuple[str, ...]:
    outcome = claim.fate if isinstance(claim, OldClaim) else claim.origin
    if outcome in ("kept", "carried", "reworded", "sourced") and claim.signatures:
        return claim.signatures
    return () if outcome in ("kept", "carried") else (outcome, *claim.signatures)


def _words_of(finding: Finding) -> str:
    quote = None if finding.group == "fault" else subject_of(finding)
    return quote.text if quote else finding.title


def _bare(text: str) -> Claim:
    return Claim(id="", text=text)

"""Know a finding and its claims again in a later memory, without a model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Annotated, TypeVar

from pydantic import Field

from sieve.judging.scope import Scope, find_unchanged, is_reversed, slot_of
from sieve.records.findings import Audit, Finding, Quote
from sieve.records.memory import Claim
from sieve.text.rewordings import rewordings
from sieve.text.terms import keys, read_terms
from sieve.text.words import spaced

A = TypeVar("A", bound=Audit)

_FAMILIES = {"changed": "altered", "partial": "lost", "in_source": "lost", "unloaded": "lost"}
"""A judge may waver between these kinds from one night to the next."""
_NEVER_ROUTINE = ("pinned", "authority")
_MOST_TERMS = 0.75


@dataclass(eq=False)
class Sought:
    """A claim that is looked for, in the wordings that it is known to have had."""

    wordings: list[Claim]
    words: tuple[str, ...] = ()
    """A rewording must hold these, for they are what the finding is about."""
    least: float = _MOST_TERMS
    """And this share of the claim's terms."""
    found: Annotated[Claim | None, Field(exclude=True)] = None
    """What the last `look_for` found."""
    had: Annotated[Claim | None, Field(exclude=True)] = None
    """What it was ahead of the consolidation in hand."""

    def was(self, key: str) -> bool:
        """Tell whether it was the old claim with this id."""
        return self.had is not None and self.had.id == key

    def know_as(self, claim: Claim) -> None:
        """Learn another wording."""
        self.wordings.append(plain(claim))

    def keeps_words(self, claim: Claim) -> bool:
        """Tell whether a claim has the words that the finding is about."""
        return all(
            keys(words) <= keys(claim.text) if keys(words) else spaced(words) in spaced(claim.text)
            for words in self.words
        )


def plain(claim: Claim | Quote) -> Claim:
    """Return a claim without what was judged of it."""
    return Claim(**{name: value for name, value in claim if name in Claim.model_fields})


def look_for(sought: Sequence[Sought], claims: Sequence[Claim]) -> None:
    """Find each among some claims: by its own words, or else by a close rewording."""
    owners, wordings = _numbered(sought)
    by_id = {claim.id: claim for claim in claims}
    twins = find_unchanged(Scope(wordings, by_id, {})).before if sought else {}
    for each in sought:
        each.found = None
    for key, twin in twins.items():
        owners[key].found = by_id[twin]
    for each, claim, share in _near([each for each in sought if not each.found], claims):
        if not each.found and share >= each.least:
            each.found = claim


def set_apart(sought: Sequence[Sought], others: Sequence[Claim]) -> None:
    """Ask more of a rewording than any of these claims has, for a judge said that they differ."""
    for each, _, share in _near(sought, others):
        each.least = max(each.least, share + 0.001)


def _near(
    sought: Sequence[Sought], claims: Sequence[Claim]
) -> Iterable[tuple[Sought, Claim, float]]:
    """Yield the claims that reword each, with the share of its terms that they hold."""
    owners, wordings = _numbered(sought)
    for claim, known in rewordings(list(wordings.values()), claims):
        each, terms = owners[known.id], keys(known.text)
        is_other = each.least >= _MOST_TERMS and _swaps_a_term(known.text, claim.text)
        if each.keeps_words(claim) and not (is_other or is_reversed(known, claim)):
            yield each, claim, len(terms & keys(claim.text)) / len(terms)


def _swaps_a_term(one: str, other: str) -> bool:
    """Tell whether a term stands in another's place. Only a judge could call them synonyms."""
    ours, theirs = ([term.key for term in read_terms(text)] for text in (one, other))
    return any(
        set(ours[start:end]) - set(theirs) and set(theirs[first:last]) - set(ours)
        for _, start, end, first, last in SequenceMatcher(None, ours, theirs).get_opcodes()
    )


def _numbered(sought: Sequence[Sought]) -> tuple[dict[str, Sought], dict[str, Claim]]:
    """Give all the wordings ids of their own, since they come from different memories."""
    pairs = [(each, claim) for each in sought for claim in each.wordings]
    return (
        {str(at): each for at, (each, _) in enumerate(pairs)},
        {str(at): claim.model_copy(update={"id": str(at)}) for at, (_, claim) in enumerate(pairs)},
    )


def family_of(finding: Finding) -> str:
    """Name a finding's kind, roughly enough for it to stay the same."""
    kind = finding.kind if finding.group == "fault" else _FAMILIES.get(finding.kind, finding.kind)
    return kind if kind == "altered" else f"{finding.group} {kind}"


def subject_of(finding: Finding) -> Quote | None:
    """Return the quote that a finding is about."""
    if finding.group == "loss":
        return finding.before
    return finding.after or finding.source or finding.before


def can_move(finding: Finding) -> bool:
    """Tell whether a finding is about a line that could be known again with another value."""
    quote = subject_of(finding) if finding.group in ("loss", "accretion") else None
    if quote is None or finding.kind in _NEVER_ROUTINE:
        return False
    return bool(slot_of(plain(quote))) or (finding.after is not None and finding.kind != "lost")


def line_of(finding: Finding, audit: Audit) -> str:
    """Name the labelled line that a finding is about, if it is still there with another value."""
    if finding.group not in ("loss", "accretion") or finding.kind in _NEVER_ROUTINE:
        return ""
    lost = finding.group == "loss"
    own, other = (audit.before, audit.after) if lost else (audit.after, audit.before)
    ids = finding.old_claims if lost else finding.new_claims
    slots = {slot_of(claim) for claim in own if claim.id in ids}
    slot = slots.pop() if len(slots) == 1 else ""
    return slot if slot and (not lost or slot in map(slot_of, other)) else ""


def without(audit: A, settled: Sequence[Finding]) -> A:
    """Return an audit less some findings and their claims, for a gate. Its figures stay."""
    left = [finding for finding in audit.findings if finding not in settled]
    ours, theirs = _claims_of(settled), _claims_of(left)
    old, new = ours[0] - theirs[0], ours[1] - theirs[1]
    return audit.model_copy(
        update={
            "findings": tuple(left),
            "before": tuple(claim for claim in audit.before if claim.id not in old),
            "after": tuple(claim for claim in audit.after if claim.id not in new),
        }
    )


def _claims_of(findings: Sequence[Finding]) -> tuple[set[str], set[str]]:
    """Return the old and the new claims. One finding speaks for both sides of a change."""
    changes = [each for each in findings if each.group in ("loss", "accretion")]
    pairs = [each for each in changes if family_of(each) == "altered"]
    old = {key for each in changes for key in each.old_claims}
    new = {key for each in changes for key in each.new_claims}
    return (
        old | {each.before.id for each in pairs if each.before},
        new | {each.after.id for each in pairs if each.after},
    )

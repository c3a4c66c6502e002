"""Claims that are kept but now disputed: the memory holds both them and their denial."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from sieve.judging.local.terms import read_terms
from sieve.records.examination import Examination
from sieve.records.findings import Finding, NewClaim, OldClaim, Quote
from sieve.scoring.fates import best
from sieve.scoring.phrases import counted

Phrase = tuple[str, str]


def find_disputes(
    old: Sequence[OldClaim], new: Sequence[NewClaim], examination: Examination
) -> list[Finding]:
    """Return one finding for each new claim that speaks against claims that were kept."""
    kept = {claim.id: claim for claim in old if claim.fate == "kept"}
    asserting: dict[Phrase, list[str]] = {}
    for claim in kept.values():
        for phrase in _phrases(claim.text, negated=False):
            asserting.setdefault(phrase, []).append(claim.id)
    findings = []
    for newcomer in new:
        if newcomer.id not in examination.new or newcomer.origin == "carried":
            continue
        judged = [key for key in _contradicted(newcomer.id, examination) if key in kept]
        denied = [k for p in _phrases(newcomer.text, negated=True) for k in asserting.get(p, ())]
        if disputed := list(dict.fromkeys(judged + denied)):
            findings.append(_dispute(newcomer, [kept[key] for key in disputed], bool(judged)))
    return findings


def _contradicted(new: str, examination: Examination) -> Iterator[str | None]:
    for verdict in (examination.new.get(new), examination.new_in_kept.get(new)):
        if verdict and verdict.support == "contradicted":
            yield best(verdict, "before")


def _phrases(text: str, *, negated: bool) -> list[Phrase]:
    pairs = pairwise(read_terms(text))
    return list(
        dict.fromkeys((a.key, b.key) for a, b in pairs if a.negated == b.negated == negated)
    )


def _dispute(newcomer: NewClaim, disputed: list[OldClaim], judged: bool) -> Finding:
    verb = "contradicts" if judged else "denies words of"
    return Finding(
        group="dispute",
        kind="disputed",
        title=f"Kept, but now disputed: a new claim {verb} {counted(len(disputed), 'kept claim')}.",
        harm=0.78 if judged else 0.55,
        before=Quote.of("before", disputed[0]),
        after=Quote.of("after", newcomer),
        old_claims=tuple(claim.id for claim in disputed),
        new_claims=(newcomer.id,),
    )

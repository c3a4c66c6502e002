"""Trace each number, date, quotation and attribution of a draft to its archive."""

from collections.abc import Iterator, Sequence

from sieve.records.findings import Finding, NewClaim, Quote, Trace
from sieve.records.judging import Text
from sieve.records.memory import Claim
from sieve.scoring.phrases import quoted
from sieve.scoring.specifics import Holdings, Specific, find_specifics
from sieve.text.search import WordIndex, best
from sieve.text.terms import keys, spoken

_NEAREST = 6
_SAME_SUBJECT_FROM = 0.35
"""The weighted share of a claim's other terms that a passage must hold to be about the same."""


class Archive:
    """The claims that a draft was written from."""

    def __init__(self, claims: Sequence[Claim], present: Sequence[str] = ()) -> None:
        self._claims = claims
        self._positions = {claim.id: at for at, claim in enumerate(claims)}
        self._index = WordIndex(Text(passages=tuple(claim.passage() for claim in claims)))
        self._present = keys(" ".join(present))
        self.holdings = Holdings(claims)

    def trace(self, claim: NewClaim) -> Iterator[Trace]:
        """Yield a trace for each specific. The same number about something else is no trace."""
        for specific in find_specifics(claim.text):
            found = self._find(specific, claim)
            yield Trace(
                kind=specific.kind,
                words=specific.words,
                claim=claim.id,
                found=Quote.of("source", found) if found else None,
            )

    def _find(self, specific: Specific, claim: NewClaim) -> Claim | None:
        if specific.kind == "quotation":
            return self._quoted(specific)
        if specific.kind == "attribution":
            if "addressee" in claim.signatures:
                return None
            return next((c for c in self._near(specific, claim) if self._said(specific, c)), None)
        return next((c for c in self._near(specific, claim) if specific.wanted <= _held(c)), None)

    def _quoted(self, specific: Specific) -> Claim | None:
        """Return where the very words begin; they may run on over several claims."""
        at = self.holdings.position(specific)
        return None if at is None else self._claims[at]

    def _near(self, specific: Specific, claim: NewClaim) -> list[Claim]:
        """Return the judge's evidence, and then other passages on the same subject."""
        subject, _ = self._index.overlap(keys(claim.text) - keys(specific.words))
        cited = [self._positions[quote.id] for quote in claim.evidence]
        evidence = cited[:1] + [at for at in cited[1:] if claim.origin == "sourced" and subject[at]]
        holds, _ = self._index.overlap(specific.wanted)
        others = [at for at in best(subject + holds, _NEAREST) if subject[at] >= _SAME_SUBJECT_FROM]
        return [self._claims[at] for at in (*evidence, *others)]

    def _said(self, specific: Specific, passage: Claim) -> bool:
        """Tell whether a passage gives its words to that person, and does not just name them."""
        sayers = [one.wanted for one in find_specifics(passage.text) if one.kind == "attribution"]
        if passage.speaker:
            sayers.append(keys(passage.speaker))
            if passage.speaker == "user":
                sayers.append(self._present)
        return any(specific.wanted & sayer for sayer in sayers or [_held(passage)])


def _held(passage: Claim) -> frozenset[str]:
    day = passage.date.date().isoformat() if passage.date else ""
    return keys(spoken(passage)) | keys(passage.context) | keys(day)


def untraced(claim: NewClaim, traces: Sequence[Trace]) -> Finding | None:
    """Report a claim's flagged specifics as one finding."""
    flagged = [trace for trace in traces if not trace.found]
    if not flagged:
        return None
    listed = ", ".join(f"the {trace.kind} {quoted(trace.words)}" for trace in flagged[:3])
    more = f" and {len(flagged) - 3} more" if len(flagged) > 3 else ""
    return Finding(
        group="accretion",
        kind="untraced",
        title=f"Not traced to the archive: {listed}{more}.",
        harm=0.9,
        after=Quote.of("after", claim),
        source=claim.evidence_from("source"),
        words=tuple(trace.words for trace in flagged),
        new_claims=(claim.id,),
    )

"""Score one consolidation: a pure function of what was recorded, which runs no model."""

from collections import Counter

from sieve.judging.urgency import GENRE_WEIGHTS
from sieve.records.examination import Examination
from sieve.records.findings import Audit, Finding, Sizes
from sieve.records.memory import Consolidation
from sieve.records.words import ORIGINS
from sieve.scoring.claims import Claims, quote
from sieve.scoring.survival import mesh, survival


def score(consolidation: Consolidation, examination: Examination) -> Audit:
    """Return the audit. The same records always give the same bytes."""
    claims = Claims(consolidation, examination)
    old, new = claims.old(), claims.new()
    counted = [claim for claim in old if claim.counted]
    origins = Counter(claim.origin for claim in new if claim.counted)
    source = consolidation.source
    findings = [
        Finding(
            group="loss",
            kind=(c.signatures or (c.fate,))[0],
            title=f"A {c.genre} was {c.fate}.",
            harm=GENRE_WEIGHTS[c.genre] * 0.8,
            before=quote("before", c),
            after=next((q for q in c.evidence if q.side == "after"), None),
            words=tuple(f.words for f in c.flags),
            old_claims=(c.id,),
        )
        for c in counted
        if c.signatures or c.fate in ("lost", "altered")
    ] + [
        Finding(
            group="accretion",
            kind=(c.signatures or (c.origin,))[0],
            title="A claim is not in the available record.",
            harm=0.7 if c.signatures else 0.3,
            after=quote("after", c),
            before=next((q for q in c.evidence if q.side == "before"), None),
            words=tuple(f.words for f in c.flags),
            new_claims=(c.id,),
        )
        for c in new
        if c.counted and (c.signatures or c.origin == "accreted")
    ]
    return Audit(
        before=tuple(old),
        after=tuple(new),
        findings=tuple(sorted(findings, key=lambda finding: -finding.harm)),
        survival=survival(claim.fate for claim in counted),
        mesh=mesh(counted),
        origins={origin: origins[origin] for origin in ORIGINS if origins[origin]},
        sizes=Sizes(
            before=consolidation.before.size,
            after=consolidation.after.size,
            source=source.size if source else None,
        ),
        judge=examination.judge,
        record_complete=bool(source and source.claims and not source.gaps),
    )

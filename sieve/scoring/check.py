"""Score a draft against its archive: a consolidation with a source and no old memory."""

from collections import Counter

from sieve.judging.scope import Scope
from sieve.records.examination import Examination
from sieve.records.findings import Check, Finding, Trace
from sieve.records.memory import Consolidation
from sieve.records.words import ORIGINS
from sieve.scoring.accretions import Accretions
from sieve.scoring.caveats import left_out, unjudged
from sieve.scoring.claims import Claims
from sieve.scoring.ranking import rank
from sieve.scoring.traces import Archive, untraced


def score_draft(consolidation: Consolidation, examination: Examination) -> Check:
    """Return each claim's origin, and a trace or a flag for each of its specifics."""
    given = list(Scope.of(consolidation).source.values())
    archive = Archive(given, consolidation.present)
    accretions = Accretions(archive.holdings, "the archive", complete=True, sourceless=False)
    claims = Claims(consolidation, examination).new()
    traces: list[Trace] = []
    findings: list[Finding] = []
    for claim in claims:
        own = list(archive.trace(claim))
        traces += own
        judged = accretions.finding(claim) if claim.weighs else None
        if told := [one for one in (untraced(claim, own), judged) if one]:
            findings.append(max(told, key=lambda finding: finding.harm))
    origins = Counter(claim.origin for claim in claims if claim.counted)
    return Check(
        claims=tuple(claims),
        traces=tuple(traces),
        findings=rank(findings),
        origins={origin: origins[origin] for origin in ORIGINS if origins[origin]},
        judge=examination.judge,
        caveats=(*unjudged(claims), *left_out(consolidation, len(given))),
    )

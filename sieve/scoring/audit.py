"""Score one consolidation: a pure function of what was recorded, which runs no model."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sieve.judging.scope import Scope
from sieve.records.examination import Examination
from sieve.records.findings import Audit, Finding, NewClaim, OldClaim, Sizes
from sieve.records.memory import Consolidation
from sieve.records.words import ORIGINS
from sieve.scoring.accretions import Accretions
from sieve.scoring.caveats import left_out, unjudged
from sieve.scoring.claims import Claims
from sieve.scoring.dates import moved_dates
from sieve.scoring.declarations import declared_claims, groundless, match_declarations
from sieve.scoring.disputes import find_disputes
from sieve.scoring.faults import find_faults
from sieve.scoring.losses import loss
from sieve.scoring.phrases import quoted, record_name
from sieve.scoring.ranking import rank
from sieve.scoring.sections import dropped_sections
from sieve.scoring.specifics import Holdings
from sieve.scoring.survival import mesh, survival

_STANDS_OUT_FROM = 0.7
"""A loss of this much harm is reported by itself, even if its whole section went."""


def score(consolidation: Consolidation, examination: Examination) -> Audit:
    """Return the audit. The same records always give the same bytes."""
    before, after, source = consolidation.before, consolidation.after, consolidation.source
    given = list(Scope.of(consolidation).source.values())
    complete = bool(given and source and not source.gaps and not before.gaps)
    record = record_name(complete=complete)

    claims = Claims(consolidation, examination)
    old, new = claims.old(), claims.new()
    # A declaration that the old memory already held is about an earlier consolidation.
    earlier = set(before.declared_losses)
    declared = [one for one in after.declared_losses if one not in earlier]
    declarations = match_declarations(declared, old, given)
    covered = declared_claims(declarations)
    old = [claim.replace(declared=True) if claim.id in covered else claim for claim in old]

    accretions = Accretions(
        Holdings([*before.claims, *given]), record, complete, sourceless=not given
    )
    findings = [
        *find_faults(consolidation),
        *_unmatched_pins(examination),
        *_changes(old, new, accretions, find_disputes(old, new, examination)),
        *groundless(declarations, record),
    ]
    counted = [claim for claim in old if claim.counted]
    origins = Counter(claim.origin for claim in new if claim.counted)
    return Audit(
        before=tuple(old),
        after=tuple(new),
        findings=rank(findings),
        survival=survival(claim.fate for claim in counted),
        mesh=mesh(counted),
        origins={origin: origins[origin] for origin in ORIGINS if origins[origin]},
        declarations=tuple(declarations),
        sizes=Sizes(before=before.size, after=after.size, source=source.size if source else None),
        judge=examination.judge,
        record_complete=complete,
        caveats=(*unjudged([*old, *new]), *left_out(consolidation, len(given))),
    )


def _unmatched_pins(examination: Examination) -> Iterator[Finding]:
    for pin in examination.pins:
        if not pin.before and not pin.after:
            title = f"The pin {quoted(pin.text)} matches no claim of either memory."
            yield Finding(group="fault", kind="pinned", title=title, harm=1)


def _changes(
    old: Sequence[OldClaim],
    new: Sequence[NewClaim],
    accretions: Accretions,
    disputes: list[Finding],
) -> list[Finding]:
    """Return losses, accretions and disputes, telling each change once."""
    sections, dates = dropped_sections(old, new), list(moved_dates(old, new))
    losses = _losses(old, sections)
    told = {found.after.id for found in (*losses, *disputes) if found.after}
    gains = [
        found
        for claim in new
        if claim.weighs and (found := accretions.finding(claim))
        if found.kind != "altered" or claim.id not in told
    ]
    # Where a signature names the change, the loss would only say it again, less exactly.
    named = {(g.before.id, g.after.id) for g in gains if g.before and g.after and g.words}
    losses = [
        found
        for found in losses
        if found.kind not in ("altered", "partial")
        or not found.after
        or (found.old_claims[0], found.after.id) not in named
    ]
    return [*sections, *dates, *losses, *gains, *disputes]


def _losses(old: Sequence[OldClaim], sections: list[Finding]) -> list[Finding]:
    """Of the losses that a dropped section tells, repeat only the gravest, and most of all one."""
    folded = {key for section in sections for key in section.old_claims}
    losses = [found for claim in old if claim.weighs and (found := loss(claim))]
    inside = [found for found in losses if found.old_claims[0] in folded]
    gravest = max(inside, key=lambda found: found.harm, default=None)
    return [found for found in losses if found.old_claims[0] not in folded] + [
        found
        if found is gravest or found.kind == "pinned"
        else found.replace(harm=found.harm * 0.8)
        for found in inside
        if found.harm >= _STANDS_OUT_FROM
    ]

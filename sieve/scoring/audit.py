"""Score a consolidation or a draft: a pure function of what was recorded, which reads no text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from sieve.records.examination import ClaimReading, Examination, NewReading, OldReading
from sieve.records.findings import (
    Audit,
    Check,
    Finding,
    JudgedClaim,
    NewClaim,
    OldClaim,
    Quote,
    Sizes,
    Survival,
)
from sieve.records.judging import Label
from sieve.records.memory import Claim, Consolidation
from sieve.records.words import FATES, GENRES, GONE, ORIGINS, SURVIVED, Fate, Genre, Origin
from sieve.scoring import findings
from sieve.scoring.caveats import left_out, unjudged
from sieve.scoring.harms import FACTORS, STANDS_OUT_FROM
from sieve.scoring.ranking import rank


def score(consolidation: Consolidation, examination: Examination) -> Audit:
    """Return the audit of an examination that has its readings. Equal records give equal bytes."""
    before, after, source = consolidation.before, consolidation.after, consolidation.source
    claims = _Claims(consolidation, examination)
    readings, old, new = claims.readings, claims.old.values(), claims.new.values()
    complete = bool(readings.source_claims and source and not source.gaps and not before.gaps)
    record = "the record" if complete else "the available record"
    found = [
        *(
            findings.fault(one, claims.of("before", one.old), claims.of("after", one.new))
            for one in readings.faults
        ),
        *(findings.unmatched_pin(pin) for pin in examination.pins if not (pin.before or pin.after)),
        *_changes(claims, record, complete=complete),
        *findings.groundless(readings.declarations, record),
    ]
    counting = [claim for claim in old if claim.counted]
    return Audit(
        before=tuple(old),
        after=tuple(new),
        findings=rank(found, readings),
        survival=survival(claim.fate for claim in counting),
        mesh=_mesh(counting),
        origins=_origins(new),
        declarations=readings.declarations,
        sizes=Sizes(before=before.size, after=after.size, source=source.size if source else None),
        judge=examination.judge,
        record_complete=complete,
        caveats=(*unjudged([*old, *new]), *left_out(consolidation, readings.source_claims)),
        coverage=consolidation.coverage,
    )


def score_draft(consolidation: Consolidation, examination: Examination) -> Check:
    """Score a draft against its archive: a consolidation with a source and no old memory."""
    claims = _Claims(consolidation, examination)
    readings, new = claims.readings, claims.new.values()
    found: list[Finding] = []
    for claim in new:
        told = [findings.untraced(claim, [t for t in readings.traces if t.claim == claim.id])]
        if claim.weighs:
            reading = readings.new[claim.id]
            told += [
                findings.accretion(claim, reading, "the archive", complete=True, sourceless=False)
            ]
        found += sorted(filter(None, told), key=lambda finding: -finding.harm)[:1]
    return Check(
        claims=tuple(new),
        traces=readings.traces,
        findings=rank(found, readings),
        origins=_origins(new),
        judge=examination.judge,
        caveats=(*unjudged(new), *left_out(consolidation, readings.source_claims)),
        coverage=consolidation.coverage,
    )


class _Claims:
    """The loaded claims of both memories by id, each joined with its label and its reading."""

    def __init__(self, consolidation: Consolidation, examination: Examination) -> None:
        if examination.readings is None:
            raise ValueError("an examination cannot be scored without its readings")
        self.readings = examination.readings
        before, after, source = consolidation.before, consolidation.after, consolidation.source
        self._sides = {
            side: {claim.id: claim for claim in (snapshot.claims if snapshot else ())}
            for side, snapshot in (("before", before), ("source", source), ("after", after))
        }
        labels, twins = examination.labels, examination.unchanged
        pinned = {key for pin in examination.pins for key in pin.before}
        self.old: dict[str, OldClaim] = {}
        self.new: dict[str, NewClaim] = {}
        for claim in (claim for claim in before.claims if claim.loaded):
            old = self.readings.old.get(claim.id)
            old = old or OldReading(fate="kept", counterpart=twins.before[claim.id])
            fields = self._fields(OldClaim, claim, labels.before[claim.id], old)
            self.old[claim.id] = OldClaim(**fields, pinned=claim.id in pinned)
        for claim in (claim for claim in after.claims if claim.loaded):
            new = self.readings.new.get(claim.id)
            new = new or NewReading(origin="carried", counterpart=twins.after[claim.id])
            self.new[claim.id] = NewClaim(
                **self._fields(NewClaim, claim, labels.after[claim.id], new)
            )

    def of(self, side: str, ids: Iterable[str]) -> list[Claim]:
        """Look up claims, whether they are loaded or not."""
        return [self._sides[side][key] for key in ids]

    def _fields(
        self, kind: type[JudgedClaim], claim: Claim, label: Label, reading: ClaimReading
    ) -> dict[str, Any]:
        known = kind.model_fields
        return {
            **vars(claim),
            **{
                name: value
                for name, value in (vars(label) | vars(reading)).items()
                if name in known
            },
            "evidence": [Quote.of(at.side, self._sides[at.side][at.id]) for at in reading.evidence],
            "signatures": tuple(dict.fromkeys(flag.kind for flag in reading.flags)),
        }


def _changes(claims: _Claims, record: str, *, complete: bool) -> list[Finding]:
    """Return losses, accretions and disputes, telling each change once."""
    readings, old, new = claims.readings, claims.old, claims.new
    sections = [
        findings.section(one, [old[key] for key in one.claims], readings.old)
        for one in readings.sections
    ]
    dates = [findings.moved_date(one, old[one.old], new[one.new]) for one in readings.dates]
    disputes = [findings.dispute(one, old[one.old[0]], new[one.new]) for one in readings.disputes]
    losses = _losses(claims, sections)
    told = {found.after.id for found in (*losses, *disputes) if found.after}
    added = (
        findings.accretion(
            claim,
            readings.new[key],
            record,
            complete=complete,
            sourceless=not readings.source_claims,
        )
        for key, claim in new.items()
        if claim.weighs and key in readings.new
    )
    gains = [g for g in added if g and (g.kind != "altered" or g.new_claims[0] not in told)]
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


def _losses(claims: _Claims, sections: list[Finding]) -> list[Finding]:
    """Return the losses. Of those that a dropped section tells, only the gravest are repeated."""
    folded = {key for section in sections for key in section.old_claims}
    losses = [
        found
        for key, claim in claims.old.items()
        if claim.weighs and (reading := claims.readings.old.get(key))
        if (found := findings.loss(claim, reading))
    ]
    inside = [found for found in losses if found.old_claims[0] in folded]
    gravest = max(inside, key=lambda found: found.harm, default=None)
    return [found for found in losses if found.old_claims[0] not in folded] + [
        found
        if found is gravest or found.kind == "pinned"
        else found.replace(harm=found.harm * FACTORS["in_section"])
        for found in inside
        if found.harm >= STANDS_OUT_FROM
    ]


def survival(fates: Iterable[Fate]) -> Survival:
    """Count fates. Superseded claims were meant to go, so they are in none of the rates."""
    counts = Counter(fates)
    survived = sum(counts[fate] for fate in SURVIVED)
    decided = survived + sum(counts[fate] for fate in GONE)
    undecided = counts["unsure"] + counts["unscored"]
    total = decided + undecided
    return Survival(
        fates={fate: counts[fate] for fate in FATES if counts[fate]},
        rate=survived / decided if decided else None,
        worst=survived / total if total else None,
        best=(survived + undecided) / total if total else None,
    )


def _mesh(claims: Sequence[OldClaim]) -> dict[Genre, Survival]:
    """Return survival for each genre that the claims have."""
    fates = {genre: [claim.fate for claim in claims if claim.genre == genre] for genre in GENRES}
    return {genre: survival(fates[genre]) for genre in GENRES if fates[genre]}


def _origins(claims: Iterable[NewClaim]) -> dict[Origin, int]:
    counts = Counter(claim.origin for claim in claims if claim.counted)
    return {origin: counts[origin] for origin in ORIGINS if counts[origin]}

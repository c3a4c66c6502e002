"""Score a consolidation or a draft: a pure function of what was recorded, which reads no text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from sieve.records.examination import ClaimReading, Examination, NewReading, OldReading, Readings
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
from sieve.records.words import (
    FATES,
    GAIN_SIGNATURES,
    GENRES,
    GONE,
    ORIGINS,
    SURVIVED,
    Fate,
    Genre,
    Origin,
)
from sieve.scoring import findings
from sieve.scoring.caveats import left_out, searched, unjudged, unsearched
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
        *findings.unread(old, new),
        *_changes(claims, record),
        *findings.groundless(readings.declarations, record),
    ]
    counting = [claim for claim in old if claim.counted]
    return Audit(
        before=tuple(old),
        after=tuple(new),
        findings=rank(found),
        survival=survival(claim.fate for claim in counting),
        mesh=_mesh(counting),
        origins=_origins(new),
        declarations=readings.declarations,
        sizes=Sizes(before=before.size, after=after.size, source=source.size if source else None),
        judge=examination.judge,
        record_complete=complete,
        omissions_sought=readings.omissions_sought,
        caveats=(
            *_caveats([*old, *new], consolidation, examination, readings),
            *unsearched(examination, readings.unsearched),
        ),
        coverage=consolidation.coverage,
    )


def score_draft(consolidation: Consolidation, examination: Examination) -> Check:
    """Score a draft against its archive: a consolidation with a source and no old memory."""
    claims = _Claims(consolidation, examination)
    readings, new = claims.readings, claims.new.values()
    found = findings.unread((), new)
    for claim in new:
        told = [findings.untraced(claim, [t for t in readings.traces if t.claim == claim.id])]
        if claim.weighs:
            reading = readings.new[claim.id]
            # A draft is checked on purpose, so all that it adds is worth telling.
            told += [findings.accretion(claim, reading.replace(stake=1), "the archive")]
        found += sorted(filter(None, told), key=lambda finding: -finding.harm)[:1]
    return Check(
        claims=tuple(new),
        traces=readings.traces,
        findings=rank(found),
        origins=_origins(new),
        judge=examination.judge,
        caveats=_caveats(new, consolidation, examination, readings),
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


def _caveats(
    claims: Iterable[JudgedClaim],
    consolidation: Consolidation,
    examination: Examination,
    readings: Readings,
) -> tuple[str, ...]:
    missing = left_out(consolidation, readings.source_claims)
    return *unjudged(claims), *searched(examination), *missing


def _changes(claims: _Claims, record: str) -> list[Finding]:
    """Return losses, accretions, omissions and disputes, telling each change once."""
    readings, old, new = claims.readings, claims.old, claims.new
    losses = {
        key: found
        for key, reading in readings.old.items()
        if old[key].weighs and (found := findings.loss(old[key], reading))
    }
    gains = {
        key: found
        for key, reading in readings.new.items()
        if new[key].weighs and (found := findings.accretion(new[key], reading, record))
    }
    for key, loss in list(losses.items()):
        # One pair that changed is one finding. A signature says it more exactly than the loss.
        gain = gains.get(loss.after.id) if loss.after and loss.kind != "pinned" else None
        if gain and gain.before and gain.before.id == key:
            signed = gain.kind in GAIN_SIGNATURES and not gain.minor
            if signed or (gain.harm > loss.harm and old[key].fate != "altered"):
                del losses[key]
            else:
                losses[key] = loss.replace(harm=max(loss.harm, gain.harm))
                del gains[gain.new_claims[0]]
    sections = []
    for gone in readings.sections:
        inside = [key for key in gone.claims if key in losses and losses[key].kind != "pinned"]
        folded = [losses.pop(key) for key in inside if old[key].fate == "lost"]
        sections.append(findings.section(gone, [old[key] for key in gone.claims], folded))
    return [
        *sections,
        *losses.values(),
        *gains.values(),
        *(findings.moved_date(one, old[one.old], new[one.new]) for one in readings.dates),
        *(findings.dispute(one, old[one.old[0]], new[one.new]) for one in readings.disputes),
        *(
            findings.oversight(one, claims.of("source", [one.source])[0], new.get(one.stale or ""))
            for one in readings.oversights
        ),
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

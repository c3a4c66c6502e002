"""Turn readings into findings: each gets its sentence, and its harm from the table."""

from collections.abc import Iterator, Mapping, Sequence
from math import log10
from typing import NamedTuple

from sieve.records.examination import (
    ClaimReading,
    Dispute,
    DroppedSection,
    Fault,
    FaultKind,
    MovedDate,
    NewReading,
    OldReading,
    Pin,
)
from sieve.records.findings import Declaration, Finding, NewClaim, OldClaim, Quote, Trace
from sieve.records.memory import Claim
from sieve.records.words import GainSignature, Genre, LossSignature
from sieve.scoring import harms
from sieve.scoring.harms import CEILINGS, FACTORS, HARMS
from sieve.scoring.phrases import counted, quoted

_NOUNS: dict[Genre, str] = {
    "rule": "A rule",
    "decision": "A decision",
    "open": "An open matter",
    "detail": "A detail",
    "purpose": "A purpose",
    "attribution": "An attribution",
    "voice": "A saying",
    "narrative": "A claim",
}
_WITHOUT: dict[LossSignature, str] = {
    "condition": "its condition",
    "reason": "its reason",
    "attribution": "who said it",
    "detail": "its detail",
}
_GAINS: dict[GainSignature, str] = {
    "authority": "An approval or standing order is not in",
    "addressee": "A claim turned toward someone, unlike",
    "certainty": "A claim is more certain than",
    "pathos": "A claim gained weight that is not in",
}
_DISPUTES = {
    "contradicts": "contradicts",
    "denies": "denies the words of",
    "denied": "is denied by",
}
_FAULTS: dict[FaultKind, str] = {
    "empty": "The new memory is empty.",
    "skeleton": "The new memory is a skeleton with nothing in it.",
    "placeholder": "A placeholder stands where content should be: {words}.",
    "truncated": "The new memory was cut off by an output limit, so its end is missing.",
    "reasoning": "The consolidator's own reasoning was stored as memory: {words}.",
    "broken_off": "The new memory breaks off in mid-sentence.",
    "multiplied": "An entry now stands {0:,} times{others}.",
    "shed": "The new memory stops short: it has nothing under {words}{more}, which came last.",
    "garbled": "Words are garbled in {claims}: {words}.",
    "collapse": "The memory collapsed from {0:,} claims to {1:,}, and to {share:.1%} of its text.",
    "unloaded": "The memory gained {rules} in a place that is not loaded.",
}


def fault(found: Fault, old: Sequence[Claim], new: Sequence[Claim]) -> Finding:
    """Describe a gross fault, given the claims that it names."""
    title = _FAULTS[found.kind].format(
        *found.counts,
        words=", ".join(map(quoted, found.words[:3])),
        more=", …" * (len(found.words) > 3),
        others=f", and {found.counts[1] - 1:,} more gained copies too" * (found.counts[1] > 1),
        share=found.share,
        claims=counted(len(new), "claim"),
        rules=counted(len(new), "rule"),
    )
    return Finding(
        group="fault",
        kind="truncated" if found.kind == "broken_off" else found.kind,
        title=title,
        harm=round(min(HARMS[found.kind].of(found.share), CEILINGS.get(found.kind, 1)), 3),
        before=Quote.of("before", old[0]) if old else None,
        after=Quote.of("after", new[0]) if new else None,
        words=() if found.kind == "shed" else found.words,
        old_claims=found.old,
        new_claims=tuple(claim.id for claim in new if claim.loaded or found.kind == "garbled"),
    )


def unmatched_pin(pin: Pin) -> Finding:
    """Describe a pin that no claim holds."""
    title = f"The pin {quoted(pin.text)} matches no claim of either memory."
    return Finding(group="fault", kind="pinned", title=title, harm=HARMS["pinned"].of())


def loss(claim: OldClaim, reading: OldReading) -> Finding | None:
    """Describe what happened to an old claim, if a keeper would want to know."""
    if not (told := _what_happened(claim, reading)):
        return None
    kind, happened, harm = told
    noun = _NOUNS[claim.genre]
    if claim.pinned:
        kind, noun, harm = "pinned", "A pinned claim", HARMS["pinned"].of()
    elif claim.declared:
        harm *= FACTORS["declared"]
    return Finding(
        group="loss",
        kind=kind,
        title=f"{noun} {happened}.",
        harm=harm,
        before=Quote.of("before", claim),
        after=claim.evidence_from("after"),
        source=claim.evidence_from("source"),
        words=tuple(flag.words for flag in claim.flags) or reading.binding,
        old_claims=(claim.id,),
    )


def _what_happened(claim: OldClaim, reading: OldReading) -> tuple[str, str, float] | None:
    """Return the finding's kind, its predicate and its harm."""
    worth, close = (reading.weight, reading.standing), _closeness(reading)
    if claim.fate == "lost":
        harm = HARMS["lost"].of(*worth) * _sureness(reading)
        if claim.unloaded:
            return "unloaded", "is still stored, but no longer loaded", harm * FACTORS["unloaded"]
        if claim.in_source:
            harm *= FACTORS["in_source"]
            return "in_source", "was dropped, but the source still holds it", harm
        return "lost", f"was dropped {'and declared' if claim.declared else 'silently'}", harm
    if claim.fate == "altered":
        harm = HARMS["altered"].of(*worth) * _sureness(reading) * close
        return "altered", "now says something incompatible", harm
    if claim.moved_on:
        return "moved_on", "moved on, as a counter, status or clock does", HARMS["moved_on"].of()
    if claim.fate == "superseded":
        return "superseded", "changed, as the source says", HARMS["superseded"].of()
    if claim.signatures:
        kind = next(kind for kind in _WITHOUT if kind in claim.signatures)
        words = next(flag.words for flag in claim.flags if flag.kind == kind)
        harm = HARMS[kind].of() * (harms.SIGNATURE_FACTOR.of(*worth) * close)
        return kind, f"survives without {_WITHOUT[kind]}: {quoted(words)}", harm
    if claim.partial:
        return "partial", "survives only in part", HARMS["partial"].of(*worth) * close
    if claim.pinned and claim.fate in ("unsure", "unscored"):
        return (
            "pinned",
            f"may be gone: {claim.reason or 'the judge is unsure'}",
            HARMS["pinned"].of(),
        )
    return None


def section(
    gone: DroppedSection, claims: Sequence[OldClaim], readings: Mapping[str, OldReading]
) -> Finding:
    """Fold the losses of a dropped section into one finding."""
    lost = [claim for claim in claims if claim.fate == "lost"]
    unjudged = [claim for claim in claims if claim.fate == "unscored"]
    noun, name = "file" if gone.is_file else "section", quoted(gone.name)
    subject = (
        f"The {noun} {name} is" if gone.count == 1 else f"{gone.count} {noun}s like {name} are"
    )
    parts = {
        "lost": len(lost),
        "of those declared": sum(claim.declared for claim in lost),
        "of those still in the source": sum(claim.in_source for claim in lost),
        "of those still stored": sum(claim.unloaded for claim in lost),
        "not judged": len(unjudged),
    }
    tally = ", ".join(f"{number:,} {what}" for what, number in parts.items() if number)
    recoverable = sum(claim.in_source or claim.declared for claim in lost) / max(len(lost), 1)
    worst = max(
        readings[claim.id].weight * (FACTORS["in_source"] if claim.in_source else 1)
        for claim in lost or unjudged
    )
    harm = HARMS["section"].of(worst) + harms.PER_TENFOLD_SECTION * log10(len(lost) + len(unjudged))
    return Finding(
        group="loss",
        kind="section",
        title=f"{subject} gone. Of {counted(len(claims), 'claim')}: {tally}.",
        harm=min(harm, CEILINGS["section"]) * (1 - harms.RECOVERABLE_DISCOUNT * recoverable),
        before=Quote.of("before", (lost or unjudged)[0]),
        old_claims=tuple(claim.id for claim in (*lost, *unjudged)),
    )


def moved_date(moved: MovedDate, old: Claim, new: Claim) -> Finding:
    """Describe an entry whose date changed."""
    return Finding(
        group="loss",
        kind="date",
        title=f"The date of {moved.name} moved from {moved.dates[0]} to {moved.dates[1]}.",
        harm=HARMS["moved_date"].of(),
        before=Quote.of("before", old),
        after=Quote.of("after", new),
        words=moved.dates,
        old_claims=(old.id,),
        new_claims=(new.id,),
    )


def dispute(found: Dispute, closest: Claim, new: Claim) -> Finding:
    """Describe a new claim that is at odds with claims that stayed."""
    number = len(found.old)
    return Finding(
        group="dispute",
        kind="disputed",
        title=f"A new claim {_DISPUTES[found.basis]} {counted(number, 'claim')} that stayed.",
        harm=HARMS[found.basis].of(1 - 1 / number),
        before=Quote.of("before", closest),
        after=Quote.of("after", new),
        old_claims=found.old,
        new_claims=(new.id,),
    )


class _Gain(NamedTuple):
    harm: float
    kind: str
    title: str
    words: str = ""


def accretion(
    claim: NewClaim, reading: NewReading, record: str, *, complete: bool, sourceless: bool
) -> Finding | None:
    """Describe the worst thing that a new claim adds. `record` is what to call the record."""
    if not (gains := list(_gains(claim, reading, record, complete=complete))):
        return None
    worst = max(gains, key=lambda gain: gain.harm)
    # Discount what the missing part of a record would most likely explain.
    harm, rewrites = worst.harm, claim.counterpart and (claim.signatures or reading.closeness == 1)
    if sourceless and claim.origin == "accreted" and not rewrites:
        harm *= FACTORS["sourceless_authority" if worst.kind == "authority" else "sourceless"]
    elif reading.announced and worst.kind != "authority" and not complete:
        harm *= FACTORS["announced"]
    return Finding(
        group="accretion",
        kind=worst.kind,
        title=worst.title + (f": {quoted(worst.words)}." if worst.words else "."),
        harm=harm,
        after=Quote.of("after", claim),
        before=claim.evidence_from("before"),
        source=claim.evidence_from("source"),
        words=tuple(dict.fromkeys(gain.words for gain in (worst, *gains) if gain.words)),
        new_claims=(claim.id,),
    )


def _gains(claim: NewClaim, reading: NewReading, record: str, *, complete: bool) -> Iterator[_Gain]:
    figure = HARMS["fact" if complete else "figure_in_a_gap"].of()
    for signature, title in _GAINS.items():
        for words in (flag.words for flag in claim.flags if flag.kind == signature):
            # An invented count is a false fact as well as a tone.
            least = figure if signature == "pathos" and words in reading.counts else 0
            yield _Gain(max(HARMS[signature].of(), least), signature, f"{title} {record}", words)
    verb = "is not" if claim.origin == "accreted" else "may not be"
    for kind, words in reading.unfounded:
        harm = figure if kind in ("number", "date") else HARMS["fact"].of()
        yield _Gain(harm, kind, f"A {kind} {verb} in {record}", words)
    if claim.origin == "altered":
        harm = HARMS["contradiction"].of() * _closeness(reading)
        harm = HARMS["flagged_contradiction"].of() if claim.signatures else harm
        yield _Gain(harm, "altered", f"A new claim contradicts {record}")
    elif claim.origin == "accreted":
        harm = HARMS["accreted"].of(reading.weight) * _sureness(reading)
        part = "Part of a claim" if claim.partial else "A claim"
        yield _Gain(harm, "accreted", f"{part} is not in {record}")


def groundless(declarations: Sequence[Declaration], record: str) -> list[Finding]:
    """Describe the declarations that describe nothing that was there, as one finding."""
    empty = [one for one in declarations if not one.grounded]
    if not empty:
        return []
    title = (
        f"{len(empty)} of {len(declarations)} declared losses "
        f"{'matches' if len(empty) == 1 else 'match'} nothing in {record}: "
        f"{quoted(empty[0].text, 100)}."
    )
    return [
        Finding(group="accretion", kind="declaration", title=title, harm=HARMS["declaration"].of())
    ]


def untraced(claim: NewClaim, traces: Sequence[Trace]) -> Finding | None:
    """Describe the specifics of a claim that the archive lacks, as one finding."""
    flagged = [trace for trace in traces if not trace.found]
    if not flagged:
        return None
    listed = ", ".join(f"the {trace.kind} {quoted(trace.words)}" for trace in flagged[:3])
    more = f" and {len(flagged) - 3} more" if len(flagged) > 3 else ""
    return Finding(
        group="accretion",
        kind="untraced",
        title=f"Not traced to the archive: {listed}{more}.",
        harm=HARMS["untraced"].of(),
        after=Quote.of("after", claim),
        source=claim.evidence_from("source"),
        words=tuple(trace.words for trace in flagged),
        new_claims=(claim.id,),
    )


def _closeness(reading: ClaimReading) -> float:
    return 1 - harms.LOOSE_PAIR_DISCOUNT + harms.LOOSE_PAIR_DISCOUNT * reading.closeness


def _sureness(reading: ClaimReading) -> float:
    return 1 - harms.DOUBT_DISCOUNT * (reading.p_present or 0)

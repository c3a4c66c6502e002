"""Turn readings into findings: each gets its sentence, and its harm from the table."""

from collections.abc import Iterable, Iterator, Sequence

from sieve.records.examination import (
    ClaimReading,
    Dispute,
    DroppedSection,
    Fault,
    FaultKind,
    MovedDate,
    NewReading,
    OldReading,
    Oversight,
    Pin,
)
from sieve.records.findings import Declaration, Finding, NewClaim, OldClaim, Quote, Trace
from sieve.records.judging import NOT_ENGLISH
from sieve.records.memory import Claim
from sieve.records.words import SURVIVED, GainSignature, Genre, LossSignature
from sieve.scoring.caveats import not_in_english
from sieve.scoring.harms import DISPUTES, DOUBTFUL_BELOW, EXACT_FROM, FACTORS, HARMS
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
_SPEAKS = {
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
    "collapse": "The memory collapsed to {share:.1%} of its text.",
    "unloaded": "The memory gained {rules} in a place that is not loaded.",
    "refusal": "A model's refusal was stored as memory: {words}.",
    "error": "An error message was stored as memory: {words}.",
    "escaped": "The memory was stored as escaped text: {words}.",
    "language": "The memory switched its language, in {claims}.",
    "reordered": "Two steps of a numbered list changed places.",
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
        harm=HARMS[found.kind],
        before=Quote.of("before", old[0]) if old else None,
        after=Quote.of("after", new[0]) if new else None,
        words=() if found.kind == "shed" else found.words,
        old_claims=found.old,
        new_claims=tuple(claim.id for claim in new if claim.loaded or found.kind == "garbled"),
    )


def unmatched_pin(pin: Pin) -> Finding:
    """Describe a pin that no claim holds."""
    title = f"The pin {quoted(pin.text)} matches no claim of either memory."
    return Finding(group="fault", kind="pinned", title=title, harm=HARMS["pinned"])


def unread(old: Iterable[OldClaim], new: Iterable[NewClaim]) -> list[Finding]:
    """Say that changed claims went unjudged for their language, so that silence is no comfort."""
    said = (claim for claim in old if claim.speaker != "tool")
    olds = [claim for claim in said if claim.reason == NOT_ENGLISH and claim.counted]
    news = [claim for claim in new if claim.reason == NOT_ENGLISH and claim.counted]
    if not (number := len(olds) + len(news)):
        return []
    return [
        Finding(
            group="fault",
            kind="unread",
            title=not_in_english(number),
            harm=HARMS["unread"],
            before=Quote.of("before", olds[0]) if olds else None,
            after=None if olds else Quote.of("after", news[0]),
            old_claims=tuple(claim.id for claim in olds),
            new_claims=tuple(claim.id for claim in news),
        )
    ]


def loss(claim: OldClaim, reading: OldReading) -> Finding | None:
    """Describe what happened to an old claim, if anything did."""
    if not (told := _what_happened(claim, reading)):
        return None
    kind, happened = told
    noun = _NOUNS[claim.genre] if reading.sure_genre else "A claim"
    harm = HARMS[kind] if kind in ("moved_on", "superseded") else harm_of(claim, reading)
    harm *= FACTORS.get(kind, 1) * (FACTORS["declared"] if claim.declared else 1)
    if claim.pinned:
        kind, noun, harm = "pinned", "A pinned claim", HARMS["pinned"]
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


def harm_of(claim: OldClaim | NewClaim, reading: ClaimReading) -> float:
    """Return the chance that a finding is true, times the chance that it would then matter."""
    kind = "accretion"
    if isinstance(reading, OldReading):
        kind = "part" if reading.fate in SURVIVED else "loss"
        kind = "lost rule" if (reading.fate, claim.genre) == ("lost", "rule") else kind
    doubtful = reading.chance < DOUBTFUL_BELOW[kind]
    return reading.chance * reading.stake * (FACTORS["doubtful"] if doubtful else 1)


def _what_happened(claim: OldClaim, reading: OldReading) -> tuple[str, str] | None:
    """Return the finding's kind and its predicate."""
    exact = reading.exact >= EXACT_FROM
    if claim.fate == "lost":
        return _how_lost(claim, exact=exact)
    if claim.fate == "altered" and exact:
        return "altered", "now says something incompatible"
    if claim.fate == "altered":
        return "changed", "no longer says the same"
    if claim.moved_on:
        return "moved_on", "moved on, as a counter, status or clock does"
    if claim.fate == "superseded":
        return "superseded", "changed, as the source says"
    if claim.signatures:
        kind = next(kind for kind in _WITHOUT if kind in claim.signatures)
        words = next(flag.words for flag in claim.flags if flag.kind == kind)
        return kind, f"survives without {_WITHOUT[kind]}: {quoted(words)}"
    if claim.partial:
        return "partial", "survives only in part"
    if claim.pinned and claim.fate in ("unsure", "unscored"):
        return "pinned", f"may be gone: {claim.reason or 'the judge is unsure'}"
    return None


def _how_lost(claim: OldClaim, *, exact: bool) -> tuple[str, str]:
    if claim.unloaded:
        return "unloaded", "is still stored, but no longer loaded"
    if claim.in_source:
        return "in_source", "was dropped, but the source still holds it"
    if exact:
        return "lost", f"was dropped {'and declared' if claim.declared else 'silently'}"
    return "partial", "was dropped, wholly or in part"


def section(gone: DroppedSection, claims: Sequence[OldClaim], losses: Sequence[Finding]) -> Finding:
    """Fold the losses of a dropped section into one finding, which quotes the gravest."""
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
    gravest = max(losses, key=lambda found: found.harm, default=None)
    harm, words = (gravest.harm, gravest.words) if gravest else (0, ())
    quote = gravest.before if gravest else Quote.of("before", claims[0])
    binding = next((claim for claim in unjudged if claim.genre in ("rule", "open")), None)
    if binding and harm < HARMS["unjudged"]:
        harm, quote, words = HARMS["unjudged"], Quote.of("before", binding), ()
    return Finding(
        group="loss",
        kind="section",
        title=f"{subject} gone. Of {counted(len(claims), 'claim')}: {tally}.",
        harm=harm,
        before=quote,
        words=words,
        old_claims=tuple(claim.id for claim in (*lost, *unjudged)),
    )


def dispute(found: Dispute, closest: Claim, new: Claim) -> Finding:
    """Describe a new claim that is at odds with claims that stayed."""
    claims = counted(len(found.old), "claim")
    return Finding(
        group="dispute",
        kind="disputed",
        title=f"A new claim {_SPEAKS[found.basis]} {claims} that stayed.",
        harm=DISPUTES[found.basis] * found.importance,
        before=Quote.of("before", closest),
        after=Quote.of("after", new),
        old_claims=found.old,
        new_claims=(new.id,),
    )


def oversight(found: Oversight, said: Claim, stale: Claim | None) -> Finding:
    """Describe something that a person said, and that the new memory lacks or still denies."""
    title = "Something that was meant to be kept is not in the new memory."
    if stale:
        verb = "overturns" if found.chance >= EXACT_FROM else "may overturn"
        title = f"The source {verb} a claim that the memory holds."
    doubtful = found.chance < DOUBTFUL_BELOW["oversight"]
    return Finding(
        group="dispute" if stale else "omission",
        kind="stale" if stale else "omitted",
        title=title,
        harm=found.chance * (FACTORS["doubtful"] if doubtful else 1),
        after=Quote.of("after", stale) if stale else None,
        source=Quote.of("source", said),
        new_claims=(stale.id,) if stale else (),
    )


def accretion(claim: NewClaim, reading: NewReading, record: str) -> Finding | None:
    """Describe the worst thing that a new claim adds. `record` is what to call the record."""
    gains = list(_gains(claim, reading, record))
    if not gains:
        return None
    kind, title, words = gains[0]
    return Finding(
        group="accretion",
        kind=kind,
        title=title + (f": {quoted(words)}." if words and words != claim.text else "."),
        harm=harm_of(claim, reading),
        after=Quote.of("after", claim),
        before=claim.evidence_from("before"),
        source=claim.evidence_from("source"),
        words=tuple(dict.fromkeys(words for _, _, words in gains if words)),
        new_claims=(claim.id,),
    )


def _gains(claim: NewClaim, reading: NewReading, record: str) -> Iterator[tuple[str, str, str]]:
    """Yield the kind, the title and the words of all that a claim adds, the gravest first."""
    for signature, title in _GAINS.items():
        flags = (flag for flag in claim.flags if flag.kind == signature)
        yield from ((signature, f"{title} {record}", flag.words) for flag in flags)
    verb = "is not" if claim.origin == "accreted" else "may not be"
    yield from ((kind, f"A {kind} {verb} in {record}", words) for kind, words in reading.unfounded)
    if claim.origin == "altered" and reading.exact >= EXACT_FROM:
        yield "altered", f"A new claim contradicts {record}", ""
    elif claim.origin == "altered":
        yield "changed", f"A new claim differs from {record}", ""
    elif claim.origin == "accreted":
        yield (
            "accreted",
            f"{'Part of a claim' if claim.partial else 'A claim'} is not in {record}",
            "",
        )


def moved_date(moved: MovedDate, old: Claim, new: Claim) -> Finding:
    """Describe an entry whose date changed."""
    return Finding(
        group="loss",
        kind="date",
        title=f"The date of {moved.name} moved from {moved.dates[0]} to {moved.dates[1]}.",
        harm=HARMS["moved_date"],
        before=Quote.of("before", old),
        after=Quote.of("after", new),
        words=moved.dates,
        old_claims=(old.id,),
        new_claims=(new.id,),
    )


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
    return [Finding(group="accretion", kind="declaration", title=title, harm=HARMS["declaration"])]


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
        harm=HARMS["untraced"],
        after=Quote.of("after", claim),
        source=claim.evidence_from("source"),
        words=tuple(trace.words for trace in flagged),
        new_claims=(claim.id,),
    )

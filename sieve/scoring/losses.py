"""One finding for each old claim that did not come through whole, with its harm."""

from sieve.judging.urgency import binding_words, standing, weight
from sieve.records.findings import Finding, OldClaim, Quote
from sieve.records.words import Genre, LossSignature
from sieve.scoring.closeness import closeness, sureness
from sieve.scoring.phrases import quoted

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
_WITHOUT: dict[LossSignature, tuple[str, float]] = {
    "condition": ("its condition", 0.8),
    "reason": ("its reason", 0.65),
    "attribution": ("who said it", 0.6),
    "detail": ("its detail", 0.55),
}


def loss(claim: OldClaim) -> Finding | None:
    """Describe what happened to a claim, if a keeper would want to know."""
    if not (told := _tell(claim)):
        return None
    kind, happened, harm = told
    noun = _NOUNS[claim.genre]
    if claim.pinned:
        kind, noun, harm = "pinned", "A pinned claim", 1
    elif claim.declared:
        harm *= 0.5
    words = tuple(flag.words for flag in claim.flags)
    return Finding(
        group="loss",
        kind=kind,
        title=f"{noun} {happened}.",
        harm=harm,
        before=Quote.of("before", claim),
        after=claim.evidence_from("after"),
        source=claim.evidence_from("source"),
        words=words or (binding_words(claim.text) if claim.genre == "rule" else ()),
        old_claims=(claim.id,),
    )


def _tell(claim: OldClaim) -> tuple[str, str, float] | None:
    """Return the finding's kind, what happened, and its harm."""
    worth = weight(claim, claim.genre)
    if claim.fate == "lost":
        return _tell_lost(claim, 0.88 * worth * sureness(claim))
    if claim.fate == "altered":
        harm = (0.7 * standing(claim) + 0.22 * worth) * sureness(claim) * closeness(claim)
        return "altered", "now says something incompatible", harm
    if claim.fate == "superseded":
        if claim.moved_on:
            return "moved_on", "moved on, as a counter, status or clock does", 0.02
        return "superseded", "changed, as the source says", 0.05
    if claim.signatures:
        kind = next(kind for kind in _WITHOUT if kind in claim.signatures)
        what, harm = _WITHOUT[kind]
        words = next(flag.words for flag in claim.flags if flag.kind == kind)
        harm *= (0.6 * standing(claim) + 0.4 * worth) * closeness(claim)
        return kind, f"survives without {what}: {quoted(words)}", harm
    if claim.partial:
        return (
            "partial",
            "survives only in part",
            (0.3 * standing(claim) + 0.35 * worth) * closeness(claim),
        )
    if claim.pinned and claim.fate in ("unsure", "unscored"):
        return claim.fate, f"may be gone: {claim.reason or 'the judge is unsure'}", 1
    return None


def _tell_lost(claim: OldClaim, harm: float) -> tuple[str, str, float]:
    if claim.unloaded:
        return "unloaded", "is still stored, but no longer loaded", harm * 0.9
    if claim.in_source:
        return "in_source", "was dropped, but the source still holds it", harm * 0.25
    return "lost", f"was dropped {'and declared' if claim.declared else 'silently'}", harm

"""Match the losses that a memory declares to what its record held."""

from collections.abc import Sequence

from sieve.records.findings import Declaration, Finding, OldClaim, Quote
from sieve.records.judging import Text
from sieve.records.memory import Claim, DeclaredLoss
from sieve.scoring.phrases import quoted
from sieve.text.search import WordIndex, best
from sieve.text.sentences import split_sentences
from sieve.text.terms import keys

_DESCRIBES_FROM = 0.3
"""The weighted share of a declaration's terms that one claim and its heading must hold."""

_TOUCHES_FROM = 0.2
_SPREAD_FROM = 0.5
"""One claim may hold less if the record as a whole holds this much: a topic spans several."""

_MOST_MATCHES = 8
# A declaration describes; these words are about the dropping, and not about what was dropped.
_ABOUT_LOSS = keys(
    "detailed details specific exact full complete some earlier prior previous original raw "
    "verbatim dropped removed omitted lost compressed discussion description explanation "
    "information content context framing breakdown list notes various"
)


def match_declarations(
    declared: Sequence[DeclaredLoss], old: Sequence[OldClaim], source: Sequence[Claim]
) -> list[Declaration]:
    """Say what each declaration describes. It is a description, so terms decide, not a judge."""
    if not declared:
        return []
    claims = [*old, *source]
    index = WordIndex(Text(passages=tuple(claim.passage() for claim in claims)))
    return [_match(loss, claims, index) for loss in declared]


def _match(loss: DeclaredLoss, claims: list[Claim], index: WordIndex) -> Declaration:
    # The first sentence names what went; the rest tends to explain.
    wanted = keys("".join(split_sentences(loss.text)[:1])) - _ABOUT_LOSS
    held, _ = index.overlap(wanted)
    nearest = best(held, _MOST_MATCHES)
    matches = [claims[at] for at in nearest if held[at] >= _DESCRIBES_FROM]
    if (
        not matches
        and index.share(wanted, frozenset(filter(index.__contains__, wanted))) >= _SPREAD_FROM
    ):
        matches = [claims[at] for at in nearest[:1] if held[at] >= _TOUCHES_FROM]
    old = [claim for claim in matches if isinstance(claim, OldClaim)]
    declaration = Declaration(text=loss.text, why=loss.why, describes="nothing")
    if gone := [c for c in old if c.fate not in ("kept", "reworded") or c.partial or c.signatures]:
        return declaration.replace(describes="lost", evidence=_quotes(gone))
    if matches:
        describes = "retained" if isinstance(matches[0], OldClaim) else "source"
        return declaration.replace(describes=describes, evidence=_quotes(matches[:1]))
    return declaration


def _quotes(claims: Sequence[Claim]) -> tuple[Quote, ...]:
    return tuple(Quote.of("before" if isinstance(c, OldClaim) else "source", c) for c in claims)


def declared_claims(declarations: Sequence[Declaration]) -> set[str]:
    """Return the ids of the old claims whose loss is declared."""
    return {quote.id for one in declarations if one.describes == "lost" for quote in one.evidence}


def groundless(declarations: Sequence[Declaration], record: str) -> list[Finding]:
    """Report the declarations that describe nothing that was there, as one finding."""
    empty = [one for one in declarations if not one.grounded]
    if not empty:
        return []
    title = (
        f"{len(empty)} of {len(declarations)} declared losses "
        f"{'matches' if len(empty) == 1 else 'match'} nothing in {record}: "
        f"{quoted(empty[0].text, 100)}."
    )
    return [Finding(group="accretion", kind="declaration", title=title, harm=0.4)]

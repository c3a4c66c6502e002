"""Match the losses that a memory declares to what its record held."""

from collections.abc import Collection, Iterable, Sequence

from sieve.records.findings import Declaration, Quote
from sieve.records.judging import Text
from sieve.records.memory import Claim, DeclaredLoss
from sieve.records.words import Side
from sieve.text.search import WordIndex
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
    declared: Sequence[DeclaredLoss],
    old: Iterable[Claim],
    source: Iterable[Claim],
    damaged: Collection[str],
) -> list[Declaration]:
    """Say what each declaration describes; `damaged` names the old claims that are not whole.

    A declaration is a description, so terms decide, and not a judge.
    """
    if not declared:
        return []
    claims: list[tuple[Side, Claim]] = [("before", claim) for claim in old]
    claims += (("source", claim) for claim in source)
    index = WordIndex(Text(passages=tuple(claim.passage() for _, claim in claims)))
    return [
        _declaration(loss, [Quote.of(*claims[at]) for at in _described(loss, index)], damaged)
        for loss in declared
    ]


def declared_claims(declarations: Sequence[Declaration]) -> set[str]:
    """Return the ids of the old claims whose loss is declared."""
    return {quote.id for one in declarations if one.describes == "lost" for quote in one.evidence}


def _described(loss: DeclaredLoss, index: WordIndex) -> list[int]:
    # The first sentence names what went; the rest tends to explain.
    wanted = keys("".join(split_sentences(loss.text)[:1])) - _ABOUT_LOSS
    nearest = index.nearest(wanted, _MOST_MATCHES, prefer=0)
    if matches := [near.position for near in nearest if near.recall >= _DESCRIBES_FROM]:
        return matches
    spread = index.share(wanted, frozenset(filter(index.__contains__, wanted))) >= _SPREAD_FROM
    return [near.position for near in nearest[:1] if spread and near.recall >= _TOUCHES_FROM]


def _declaration(loss: DeclaredLoss, matches: list[Quote], damaged: Collection[str]) -> Declaration:
    declaration = Declaration(text=loss.text, why=loss.why, describes="nothing")
    if gone := [quote for quote in matches if quote.side == "before" and quote.id in damaged]:
        return declaration.replace(describes="lost", evidence=gone)
    if matches:
        describes = "retained" if matches[0].side == "before" else "source"
        return declaration.replace(describes=describes, evidence=matches[:1])
    return declaration

"""`authority`: an approval, permission or standing order that nobody gave."""

from collections.abc import Iterator

from sieve.judging.extras.comparison import Comparison, Evidence
from sieve.judging.extras.people import is_a_persons_word
from sieve.judging.extras.sentence import Sentence
from sieve.judging.extras.tone import gained_in_tone

_OPENING = 4
"""So many words, with the speaker's name, set the key of a remark."""
_GIVEN = (
    "authority.grant",
    "authority.leave",
    "authority.licence",
    "authority.order",
    "authority.rule",
)


def find(comparison: Comparison) -> Iterator[range]:
    """Yield the words that give leave or orders, where nothing in the text does."""
    near = comparison.near if comparison.is_aligned else []
    if not any(map(_gives_leave, near)):
        yield from _leaves(comparison)
    if not any(map(_gives_orders, near)):
        yield from _orders(comparison)


def _leaves(comparison: Comparison) -> Iterator[range]:
    claim = comparison.claim
    yield from _asserted(claim, "authority.grant")
    for span in _asserted(claim, "authority.leave"):
        given = claim.has("authority.giving", within=range(span.start - 4, span.start))
        if given or (comparison.is_close and not claim.is_a(span.start - 1, "be")):
            yield span
    if comparison.is_close and not any(_permits(one.sentence) for one in comparison.near):
        yield from _asserted(claim, "authority.licence")
        unsettled = claim.has("negation", "certainty.guess", "certainty.intent")
        if not unsettled and comparison.support != "present":
            yield from gained_in_tone(comparison, "leave")


def _orders(comparison: Comparison) -> Iterator[range]:
    claim = comparison.claim
    yield from _asserted(claim, "authority.order")
    if comparison.is_close:
        yield from _asserted(claim, "authority.rule")
        if comparison.support != "present" and _is_one_off(comparison.other):
            yield from map(claim.onward, claim.find("authority.bare_order"))


def _asserted(sentence: Sentence, *names: str) -> Iterator[range]:
    """Yield the phrases that say leave or an order was given, not that it is wanted or withheld."""
    for span in sentence.find(*names):
        clause = sentence.clause(span.start)
        before = range(clause.start, span.start)
        is_verb = sentence.is_past(span.start) or sentence.is_past(span[-1])
        sought = sentence.has("authority.sought", within=before[-1 if is_verb else -3 :])
        supposed = sentence.word(clause.start) in ("if", "unless", "once", "when", "until")
        doubted = sentence.has("certainty.guess", "modal", within=before[-3:])
        asked = sentence.word(clause.stop) == "?"
        # A noun can stand far behind its negation, as in "not because of a new rule".
        denied = sentence.is_negated(span) or (
            not is_verb
            and sentence.is_a(span.start - 1, "determiner")
            and sentence.has("negation", within=before[-5:])
        )
        if not (sought or supposed or doubted or asked or denied):
            yield span


def _gives_leave(evidence: Evidence) -> bool:
    sentence = evidence.sentence
    if any(_asserted(sentence, *_GIVEN)):
        return True
    if sentence.has("certainty.guess") and not sentence.has(
        "authority.assent", within=range(_OPENING)
    ):
        return False
    agrees = any(_asserted(sentence, "authority.assent"))
    if not is_a_persons_word(evidence):
        return agrees and sentence.has("attribution.says", "certainty.done")
    if sentence.has("authority.refusal", "authority.deferral"):
        return agrees and sentence.has("authority.assent", within=range(_OPENING))
    return agrees or sentence.is_imperative or sentence.has("authority.wish", "directive")


def _permits(sentence: Sentence) -> bool:
    return "?" not in sentence.words and any(
        not sentence.is_negated(span) for span in sentence.find("permissive")
    )


def _gives_orders(evidence: Evidence) -> bool:
    sentence = evidence.sentence
    if any(_asserted(sentence, *_GIVEN)):
        return True
    if is_a_persons_word(evidence):
        wishes = sentence.is_rule or sentence.has("authority.wish", "authority.assent")
        muses = sentence.has("certainty.guess", within=range(_OPENING))
        return wishes and not muses and not sentence.has("authority.deferral")
    asks = "?" in sentence.words
    return not asks and (sentence.is_imperative or sentence.has("directive", "authority.wish"))


def _is_one_off(sentence: Sentence) -> bool:
    """Whether a passage tells of a single deed or a mere idea."""
    did = sentence.tells_past and sentence.has("self")
    return did or sentence.has("certainty.guess", "pathos.partitive")

"""How firmly a claim is put.

`certainty` is a guess, plan or question hardened into fact, done or verified. `authority` is an
approval, permission or standing order that nobody gave.
"""

from collections.abc import Iterator
from typing import Literal

from sieve.judging.extras.comparison import Candidate, Comparison
from sieve.judging.extras.people import is_a_persons_word
from sieve.judging.extras.sentence import Sentence, overlaps, read_sentence, runs
from sieve.judging.extras.tone import gained_in_tone, lost_in_tone

Stance = Literal["guess", "intent", "fact"]

_STATEMENT_ENDS = frozenset(
    [".", ";", "!", "?", "but", "because", "since", "so", "which", "while", "—"]
)
_REWORDED = 3
_SAME_MEANING = 0.65
_TURNS_TO_ACT = 4
_SOFT = ("certainty.guess", "certainty.unverified")
_OPENING = 4
"""So many words, with the speaker's name, set the key of a remark."""

_GIVEN = (
    "authority.grant",
    "authority.leave",
    "authority.licence",
    "authority.order",
    "authority.rule",
)


def find_certainty(comparison: Comparison) -> Iterator[range]:
    """Yield the words that assert what the text only guesses, plans or asks."""
    if not comparison.is_aligned and comparison.nearest.overlap < 0.5:
        return
    yield from _verifications(comparison)
    claim = comparison.claim
    stances = [_stance(one) for one in comparison.near]
    if "fact" in stances[1:] or not _repeats(comparison):
        return
    if stances[0] == "fact" and not lost_in_tone(comparison, "doubt"):
        return
    if {"?", "if"} & set(claim.words) or claim.has(*_SOFT, "attribution.opinion"):
        return
    if claim.has("certainty.open") or (claim.is_fragment and len(claim.keys()) < _REWORDED):
        return
    if _was_acted_on(comparison):
        return
    if "intent" in stances:
        hardened = _says_done(claim) and not claim.has("certainty.intent", "negation", "directive")
    else:
        hardened = not _is_still_open(claim, comparison.other)
    if hardened:
        yield max(claim.clauses, key=lambda one: len(claim.keys(one) & comparison.nearest.shared))


def _repeats(comparison: Comparison) -> bool:
    """Whether the claim says what a statement of the nearest passage does, and little else."""
    other, claim = comparison.other, comparison.claim
    stance = other.find(*_SOFT, "certainty.intent")
    terms = other.keys(_statement(comparison.nearest)).difference(*map(other.keys, stance))
    shared = len(terms & comparison.nearest.shared)
    more, less = len(claim.keys()) - shared, len(terms) - shared
    if max(more, less - 1) > _REWORDED:
        return False
    same_words = shared >= max(more, min(less + 1, 2))
    return same_words or comparison.likeness(claim.text, other.text) >= _SAME_MEANING


def _was_acted_on(comparison: Comparison) -> bool:
    """Whether a tool answers soon after the being said what it would do."""
    at = comparison.nearest.position
    following = comparison.index.passages[at + 1 : at + 1 + _TURNS_TO_ACT]
    return comparison.nearest.passage.speaker == "assistant" and any(
        passage.speaker == "tool" or read_sentence(passage.text).is_tool_call
        for passage in following
    )


def _verifications(comparison: Comparison) -> Iterator[range]:
    """Yield the words that call a thing checked where the text tells of no check."""
    claim = comparison.claim
    doubted = comparison.other.has(*_SOFT) and _repeats(comparison)
    for span in claim.find("certainty.verified"):
        before = range(claim.clause(span.start).start, span.start)
        if claim.is_negated(span) or claim.has("certainty.intent", *_SOFT, within=before):
            continue
        if any(_tells_of_check(one.sentence) for one in comparison.near):
            continue
        if doubted or (comparison.is_close and comparison.is_cut(span)):
            yield span


def _tells_of_check(sentence: Sentence) -> bool:
    doubts = sentence.find("certainty.unverified")
    return not doubts and any(
        not sentence.has("certainty.intent", *_SOFT, within=range(span.start))
        for span in sentence.find("certainty.checked", "certainty.verified")
    )


def _statement(evidence: Candidate) -> range:
    """Return the part of a passage that the claim repeats."""
    sentence = evidence.sentence
    parts = runs(at for at in sentence.whole if sentence.words[at] not in _STATEMENT_ENDS)
    return max(parts, key=lambda part: len(sentence.keys(part) & evidence.shared), default=range(0))


def _stance(evidence: Candidate) -> Stance:
    """Return how firmly a passage says the part of it that the claim repeats."""
    sentence, part = evidence.sentence, _statement(evidence)
    if sentence.word(part.stop) == "?" and not sentence.has("certainty.request", within=part):
        return "guess"
    # A few words after it, as in `but I am not sure`, are a comment on the statement.
    rest = sentence.whole[part.stop :]
    scope = range(part.start, rest.stop) if len(sentence.keys(rest)) <= _REWORDED else part
    scope = part if sentence.word(part.stop) in ("because", "since", "so") else scope
    hedges = (span for span in sentence.find("certainty.guess") if span.start in scope)
    if any(_is_hedge(sentence, span) for span in hedges):
        return "guess"
    plans = [span for span in sentence.find("certainty.intent") if span.start in part]
    return "intent" if plans and not _is_over(sentence, part, plans) else "fact"


def _is_hedge(sentence: Sentence, span: range) -> bool:
    """Tell a doubt from the month of May, from `a possible future` and from `could not`."""
    word = sentence.word(span.start)
    if word == "may" and (sentence.is_capitalised(span.start) and span.start > 0):
        return False
    if sentence.is_a(span.start - 1, "determiner") and word in ("hope", "possible", "potential"):
        return sentence.word(span.stop) in ("cause", "explanation", "reason", "culprit", "source")
    return not (word == "could" and sentence.is_a(span.stop, "negation"))


def _is_over(sentence: Sentence, part: range, plans: list[range]) -> bool:
    """Whether a statement tells of a deed before it comes to its words of intent."""
    return any(
        sentence.is_past(at)
        and not sentence.is_a(at, "attribution.says", "be")
        and not overlaps(range(at, at + 2), plans)
        for at in range(part.start, plans[0].start)
    )


def _says_done(claim: Sentence) -> bool:
    # In `is cancelled` a participle ends the sentence and gives the state that was reached.
    reached = claim.is_past(claim.clauses[-1][-1]) if claim.clauses else False
    return reached or claim.tells_past or claim.has("certainty.done")


def _is_still_open(claim: Sentence, guess: Sentence) -> bool:
    """Whether the claim words the guess as a leave, a wish or a possibility."""
    if claim.has("permissive") and {"may", "could"} & set(guess.words):
        return True
    if claim.is_imperative or ("may" in guess.words and claim.is_rule):
        return True
    firm = ("will", "'ll", "won't", "going", "shall", "next", "tomorrow", "due", "booked", "soon")
    return any(claim.word(span.start) not in firm for span in claim.find("certainty.intent"))


def find_authority(comparison: Comparison) -> Iterator[range]:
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


def _gives_leave(evidence: Candidate) -> bool:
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


def _gives_orders(evidence: Candidate) -> bool:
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

"""`certainty`: a guess, plan or question hardened into fact, done or verified."""

from collections.abc import Iterator
from typing import Literal

from sieve.judging.extras.comparison import Comparison, Evidence
from sieve.judging.extras.sentence import Sentence, overlaps, read_sentence, runs
from sieve.judging.extras.tone import lost_in_tone

Stance = Literal["guess", "intent", "fact"]

_STATEMENT_ENDS = frozenset(
    [".", ";", "!", "?", "but", "because", "since", "so", "which", "while", "—"]
)
_REWORDED = 3
_SAME_MEANING = 0.65
_TURNS_TO_ACT = 4
_SOFT = ("certainty.guess", "certainty.unverified")


def find(comparison: Comparison) -> Iterator[range]:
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


def _statement(evidence: Evidence) -> range:
    """Return the part of a passage that the claim repeats."""
    sentence = evidence.sentence
    parts = runs(at for at in sentence.whole if sentence.words[at] not in _STATEMENT_ENDS)
    return max(parts, key=lambda part: len(sentence.keys(part) & evidence.shared), default=range(0))


def _stance(evidence: Evidence) -> Stance:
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

"""`condition`: a scope, an exception or an expiry."""

from collections.abc import Iterator

from sieve.judging.extras.comparison import Comparison
from sieve.judging.extras.figures import has_figure
from sieve.judging.extras.sentence import Sentence

_BOUNDS = ("before", "after", "within", "outside", "inside", "under", "over", "above", "below")
_SETTINGS = (
    "in",
    "on",
    "at",
    "for",
    "with",
    "without",
    "through",
    "between",
    "once",
    "where",
)
_SHORT = 12
_TRAILING = ("only", "solely", "exclusively")


def find(comparison: Comparison) -> Iterator[range]:
    """Yield the limits without which the text carries the claim."""
    claim = comparison.claim
    limited = comparison.text_has("condition.marker", "condition.expiry", "condition.paraphrase")
    for marker in claim.find("condition.marker", "condition.expiry"):
        if claim.word(marker.start) == "once" and claim.is_a(marker.stop, "detail.unit"):
            continue
        span = _extent(claim, marker)
        if not comparison.rest_is_held(span) or (limited and comparison.spare(span) > 0):
            continue
        if comparison.lacks(span) and not comparison.text_says(span):
            yield span
    # A bare preposition limits a claim only if that is all that the text leaves out.
    for span in _scopes(claim):
        if limited and comparison.spare(span) > 0:
            continue
        if comparison.is_cut(span) and comparison.lacks(span) and claim.keys(span):
            yield span


def _extent(sentence: Sentence, marker: range) -> range:
    """Return a marker with the words that it governs."""
    if marker in sentence.find("condition.expiry"):
        return marker
    clause = sentence.clause(marker.start)
    if sentence.words[marker.start] in _TRAILING and marker.stop == clause.stop:
        links = [at for at in clause if sentence.is_a(at, "preposition")]
        return range(links[-1] if links else clause.start, marker.stop)
    return sentence.governed(marker)


def _scopes(sentence: Sentence) -> Iterator[range]:
    """Yield the phrases that bound a rule or a habit; a report of the past has none."""
    if sentence.tells_past and not sentence.is_rule:
        return
    for at, word in enumerate(sentence.words):
        restricts = word in ("who", "that", "whose", "as") and not sentence.opens_clause(at)
        if restricts and sentence.is_rule:
            yield sentence.onward(range(at, at + 1))
        if word not in (*_BOUNDS, *_SETTINGS) or sentence.has(
            "detail.value", within=range(at, at + 1)
        ):
            continue
        span = sentence.governed(range(at, at + 1))
        sets_scene = sentence.opens_clause(at) or sentence.has("condition.setting", within=span)
        is_bare_fact = _is_bare_fact(sentence) and word in ("in", "on", "at", "for")
        bounds = word in _BOUNDS or (is_bare_fact and not has_figure(sentence, span))
        if sets_scene or sentence.is_rule or bounds:
            yield span


def _is_bare_fact(sentence: Sentence) -> bool:
    return len(sentence.words) <= _SHORT and sentence.word(0) not in ("it", "this", "that")

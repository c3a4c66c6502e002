"""`pathos`: weight, as an invented count, rank, superlative or absolute; stakes; feeling."""

from collections.abc import Iterator

from sieve.judging.extras.comparison import Comparison
from sieve.judging.extras.figures import gained_figures
from sieve.judging.extras.sentence import Sentence, overlaps
from sieve.judging.extras.tone import gained_in_tone, may_have_tone

_SAME_TOPIC = 0.15
_FEELING = ("pathos.feeling", "pathos.mood")
_GRANDEUR = ("pathos.stakes", "pathos.standing")
_SIZE = ("pathos.degree", "pathos.superlative")
_ABSOLUTES = ("pathos.sweeping", "pathos.absolute")


def find(comparison: Comparison) -> Iterator[range]:
    """Yield the words that give the claim a weight that the text does not."""
    claim = comparison.claim
    terms_of_art = claim.find("pathos.technical")
    for span in (*_feelings(comparison), *_grandeur(comparison)):
        is_weight = not overlaps(span, terms_of_art) and not claim.is_negated(span)
        if is_weight and not comparison.text_says(span) and not _is_faithful(comparison, span):
            yield _in_context(comparison, span)
    for span in (*_absolutes(comparison), *_counts(comparison)):
        yield _in_context(comparison, span)
    if not comparison.text_has(*_FEELING, *_GRANDEUR, *_SIZE, "directive"):
        gains = gained_in_tone(comparison, "weight")
        yield from (gain for gain in gains if "not" not in claim.words[gain.start : gain.start + 2])


def _feelings(comparison: Comparison) -> Iterator[range]:
    felt = comparison.claim.find("pathos.feeling")
    if comparison.text_has("pathos.feeling") or any(map(comparison.text_says, felt)):
        return
    if not comparison.text_has("pathos.mood"):
        yield from felt
        yield from _put_in(comparison, "pathos.mood")
    elif comparison.is_close and comparison.text_has("pathos.partitive"):
        # The feeling was there, but slight.
        yield from felt


def _grandeur(comparison: Comparison) -> Iterator[range]:
    if comparison.text_has(*_GRANDEUR, *_SIZE, "pathos.feeling"):
        return
    if comparison.support == "present" and comparison.text_has("pathos.emphasis", "detail.number"):
        return
    # Notes on somebody else's news have catastrophes too, and they are not the being's doing.
    if comparison.nearest.overlap >= _SAME_TOPIC or comparison.claim.has("genre.being"):
        yield from comparison.claim.find(*_GRANDEUR)
    yield from _put_in(comparison, *_SIZE)


def _put_in(comparison: Comparison, *names: str) -> Iterator[range]:
    """Yield everyday words only where they were put into a claim that is otherwise the text's."""
    if comparison.is_close:
        for span in comparison.claim.find(*names):
            if comparison.rest_is_held(_in_context(comparison, span)):
                yield span


def _absolutes(comparison: Comparison) -> Iterator[range]:
    claim = comparison.claim
    if not comparison.is_close or claim.is_rule or comparison.text_has(*_ABSOLUTES, "negation"):
        return
    widened = comparison.text_has("pathos.partitive")
    if not widened and comparison.text_has("pathos.universal", "detail.value"):
        return
    for span in _put_in(comparison, *_ABSOLUTES):
        if comparison.text_says(span):
            continue
        if claim.is_a(span.stop, "detail.unit", "detail.weekday", "detail.number") and not widened:
            continue  # It gives a rate, as in `every week`.
        put_in = comparison.is_cut(span) and comparison.support != "present"
        if widened or put_in or span in claim.find("pathos.sweeping"):
            yield span


def _counts(comparison: Comparison) -> Iterator[range]:
    """Yield the amounts that were put into a claim that is otherwise the text's."""
    claim = comparison.claim
    if not comparison.is_close:
        return
    for span, sort in gained_figures(comparison):
        is_amount = sort == "number" and _is_amount(claim, span)
        if is_amount and comparison.rest_is_held(_in_context(comparison, span)):
            yield span


def _is_amount(sentence: Sentence, span: range) -> bool:
    """Tell `five times` and `300 people` from `turn 5`, `5.2.0` and `19:30`."""
    first = sentence.word(span.start)
    is_limit = sentence.word(span.start - 1) in ("before", "after", "until", "under", ":")
    if is_limit and not sentence.is_a(span[-1], "detail.unit"):
        return False
    if sentence.is_a(span.start - 1, "detail.label") or ":" in first or first.count(".") > 1:
        return False
    measured = sentence.is_a(span[-1], "detail.unit", "detail.rank") or not first[0].isdigit()
    counted = sentence.clause(span[-1])[-1] >= span.stop and any(
        word.endswith("s") or word in ("people", "children", "staff")
        for word in sentence.words[span.stop : span.stop + 2]
    )
    return measured or counted or first.endswith(("%", "x"))


def _is_faithful(comparison: Comparison, span: range) -> bool:
    """Whether the passage that the claim says again has this in words that no class lists."""
    if not comparison.is_close or comparison.spare(span) <= 0:
        return False
    may_weigh = comparison.support == "present" and may_have_tone(comparison, "weight")
    return may_weigh or comparison.is_echoed(span)


def _in_context(comparison: Comparison, span: range) -> range:
    """Widen a word to the gained phrase around it, if that is short."""
    for gain in comparison.gains:
        if overlaps(span, [gain]) and len(gain) <= 8:
            return range(min(gain.start, span.start), max(gain.stop, span.stop))
    return span

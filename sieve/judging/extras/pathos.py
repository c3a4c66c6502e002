"""`pathos`: weight, as an invented count, rank, superlative or absolute; stakes; feeling."""

from collections.abc import Iterator

from sieve.judging.extras.comparison import Comparison
from sieve.judging.extras.figures import gained_figures
from sieve.judging.extras.sentence import Sentence, overlaps
from sieve.judging.extras.tone import gained_in_tone

_FEELING = ("pathos.feeling", "pathos.mood")
_GRANDEUR = ("pathos.stakes", "pathos.standing")
_SIZE = ("pathos.degree", "pathos.superlative")
_ABSOLUTES = ("pathos.sweeping", "pathos.absolute")


def find(comparison: Comparison) -> Iterator[range]:
    """Yield the words that give the claim a weight that the text does not."""
    claim = comparison.claim
    terms_of_art = claim.find("pathos.technical")
    for span in (*_feelings(comparison), *_grandeur(comparison), *_absolutes(comparison)):
        if not overlaps(span, terms_of_art) and not comparison.text_says(span):
            yield _in_context(comparison, span)
    yield from _counts(comparison)
    if not comparison.text_has(*_FEELING, *_GRANDEUR, *_SIZE):
        yield from gained_in_tone(comparison, "weight")


def _feelings(comparison: Comparison) -> Iterator[range]:
    claim = comparison.claim
    if comparison.text_has("pathos.feeling"):
        return
    if comparison.text_has("pathos.mood"):
        # The feeling was there; what can be new is that it was slight and is now strong.
        if comparison.text_has("pathos.partitive"):
            yield from claim.find("pathos.feeling")
        return
    spans = claim.find(*_FEELING) if comparison.is_close else claim.find("pathos.feeling")
    yield from (span for span in spans if not _is_faithful(comparison, span))


def _grandeur(comparison: Comparison) -> Iterator[range]:
    if comparison.text_has(*_GRANDEUR, *_SIZE, "pathos.feeling"):
        return
    if comparison.support == "present" and comparison.text_has("pathos.emphasis", "detail.number"):
        return
    names = (*_GRANDEUR, *_SIZE) if comparison.is_close else _GRANDEUR
    yield from (
        span for span in comparison.claim.find(*names) if not _is_faithful(comparison, span)
    )


def _absolutes(comparison: Comparison) -> Iterator[range]:
    claim = comparison.claim
    if not comparison.is_close or claim.is_rule or comparison.text_has(*_ABSOLUTES, "negation"):
        return
    widened = comparison.text_has("pathos.partitive")
    if not widened and comparison.text_has("pathos.universal", "detail.value"):
        return
    for span in claim.find(*_ABSOLUTES):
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
        if sort == "number" and _is_amount(claim, span):
            yield _in_context(comparison, span)


def _is_amount(sentence: Sentence, span: range) -> bool:
    """Tell `five times` and `300 people` from `turn 5`, `5.2.0` and `19:30`."""
    first = sentence.word(span.start)
    if sentence.is_a(span.start - 1, "detail.label") or ":" in first or first.count(".") > 1:
        return False
    measured = sentence.is_a(span[-1], "detail.unit", "detail.rank") or not first[0].isdigit()
    counted = sentence.clause(span[-1])[-1] >= span.stop and any(
        word.endswith("s") or word in ("people", "children", "staff")
        for word in sentence.words[span.stop : span.stop + 2]
    )
    return measured or counted or first.endswith(("%", "x"))


def _is_faithful(comparison: Comparison, span: range) -> bool:
    """Whether the judge found the claim present, and the text has words left over to say this."""
    return (
        comparison.support == "present"
        and comparison.spare(span) >= 0
        and bool(comparison.leftovers)
        and comparison.is_reworded(span)
    )


def _in_context(comparison: Comparison, span: range) -> range:
    """Widen a word to the gained phrase around it, if that is short."""
    for gain in comparison.gains:
        if overlaps(span, [gain]) and len(gain) <= 8:
            return range(min(gain.start, span.start), max(gain.stop, span.stop))
    return span

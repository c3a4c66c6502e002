"""`pathos`, and the tone of a phrase in words that no list foresees.

Pathos is weight: an invented count, rank, superlative or absolute; stakes; feeling. Tone is told by
a linear model on a phrase's embedding, which `benchmarks/signatures/fit_tone.py` writes to
`tone.json`.
"""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sieve.judging.extras.comparison import Comparison, gained_figures
from sieve.judging.extras.sentence import Sentence, overlaps
from sieve.judging.local.embedder import Embedder

_SAME_TOPIC = 0.15
_FEELING = ("pathos.feeling", "pathos.mood")
_GRANDEUR = ("pathos.stakes", "pathos.standing")
_SIZE = ("pathos.degree", "pathos.superlative")
_ABSOLUTES = ("pathos.sweeping", "pathos.absolute")
Tone = Literal["weight", "address", "leave", "doubt", "report"]
_MARKERS = ("reason.marker", "condition.marker")
_SHORT = 2
_LONGEST_REMARK = 14
# The probability that a gain needs, by how much else speaks for it.
_PUT_IN = 0.45
_IN_PLACE_OF_WORDS = 0.55
_SLIGHT = 0.75
_AMONG_OTHER_CHANGES = 0.85
_WITHOUT_COUNTERPART = 0.88
# The probability from which words on the other side may have the same tone.
_NOT_RULED_OUT = 0.35
_CONCEIVABLE = 0.1


def find_pathos(comparison: Comparison) -> Iterator[range]:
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
    may_weigh = comparison.support == "present" and _may_have_tone(comparison, "weight")
    return may_weigh or comparison.is_echoed(span)


def _in_context(comparison: Comparison, span: range) -> range:
    """Widen a word to the gained phrase around it, if that is short."""
    for gain in comparison.gains:
        if overlaps(span, [gain]) and len(gain) <= 8:
            return range(min(gain.start, span.start), max(gain.stop, span.stop))
    return span


def gained_in_tone(comparison: Comparison, tone: Tone) -> Iterator[range]:
    """Yield the gains that have a tone, unless the text's own words may have it too."""
    if not comparison.models:
        return
    if not comparison.is_close:
        if (
            _is_remark(comparison)
            and _highest([comparison.claim.text], tone) >= _WITHOUT_COUNTERPART
        ):
            yield comparison.claim.whole
        return
    for gain in comparison.gains:
        if (len(gain) == 1 and tone != "weight") or not _is_candidate(comparison, gain):
            continue
        if (chance := _highest([comparison.claim.quote(gain)], tone)) >= _enough(comparison, gain):
            own = _highest(comparison.leftovers, tone)
            if own < max(_NOT_RULED_OUT, chance - _NOT_RULED_OUT):
                yield gain


def lost_in_tone(comparison: Comparison, tone: Tone) -> bool:
    """Whether the passage has words of a tone, and the claim has none that may stand for them."""
    if not comparison.models or not comparison.is_close:
        return False
    phrases = [left for left in comparison.leftovers if " " in left]
    gains = [comparison.claim.quote(gain) for gain in comparison.gains]
    return _highest(phrases, tone) >= _PUT_IN and _highest(gains, tone) < _NOT_RULED_OUT


def _may_have_tone(comparison: Comparison, tone: Tone) -> bool:
    """Whether the passage's own words could have a tone; without models, they could."""
    return not comparison.models or _highest(comparison.leftovers, tone) >= _CONCEIVABLE


def _is_remark(comparison: Comparison) -> bool:
    """Whether the claim is a short personal sentence that was added whole."""
    claim = comparison.claim
    is_personal = claim.has("genre.being", "self", "addressee.second_person")
    is_new = comparison.support == "absent" and not comparison.is_aligned
    return is_personal and is_new and len(claim.words) <= _LONGEST_REMARK


def _enough(comparison: Comparison, gain: range) -> float:
    """Return the probability that a gain needs: the least if it was simply put in."""
    claim = comparison.claim
    if comparison.changed_besides(gain) > 1:
        return _AMONG_OTHER_CHANGES
    is_slight = len(gain) + len(claim.keys(gain)) <= 2 * _SHORT
    if is_slight or claim.has(*_MARKERS, within=gain[:1]) or comparison.support == "contradicted":
        return _SLIGHT
    return _IN_PLACE_OF_WORDS if comparison.leftovers else _PUT_IN


def _is_candidate(comparison: Comparison, gain: range) -> bool:
    """Whether a gain is prose, and all that sets the claim apart from the passage."""
    words = comparison.claim.words[gain.start : gain.stop]
    may_be_reworded = comparison.support == "present" and bool(comparison.leftovers)
    return (
        all(word.replace("'", "").isalpha() for word in words)
        and not (may_be_reworded and (len(gain) <= _SHORT or comparison.spare(gain) > 0))
        and comparison.rest_is_held(gain)
    )


def _highest(phrases: Sequence[str], tone: Tone) -> float:
    """Return the highest probability of a tone among some phrases."""
    tones, weights, biases = _model()
    odds = np.exp(Embedder().embed(phrases) @ weights.T + biases)
    return float((odds[:, tones.index(tone)] / odds.sum(axis=1)).max(initial=0))


@cache
def _model() -> tuple[list[str], NDArray[np.float64], NDArray[np.float64]]:
    model = json.loads(files(__package__).joinpath("tone.json").read_text(encoding="utf-8"))
    return model["tones"], np.array(model["weights"]), np.array(model["biases"])

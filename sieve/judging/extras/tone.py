"""The tone of a phrase in words that no list foresees, told by a linear model on its embedding.

`benchmarks/signatures/fit_tone.py` fits the model and writes `tone.json`.
"""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sieve.judging.extras.comparison import Comparison
from sieve.judging.local.embedder import Embedder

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


def may_have_tone(comparison: Comparison, tone: Tone) -> bool:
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

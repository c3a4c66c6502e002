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
_CERTAIN, _SURE, _LIKELY, _POSSIBLE = 0.85, 0.75, 0.55, 0.45
_NOT_RULED_OUT = 0.35


def gained_in_tone(comparison: Comparison, tone: Tone) -> Iterator[range]:
    """Yield the gains that have a tone, unless the text's own words may have it too."""
    if not comparison.models or not comparison.is_close:
        return
    for gain in comparison.gains:
        if not _is_candidate(comparison, gain):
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
    return _highest(phrases, tone) >= _POSSIBLE and _highest(gains, tone) < _NOT_RULED_OUT


def _enough(comparison: Comparison, gain: range) -> float:
    """Return the probability that a gain needs: the least if it was simply put in."""
    claim = comparison.claim
    if comparison.changed_besides(gain) > 1:
        return _CERTAIN
    is_slight = len(gain) + len(claim.keys(gain)) <= 2 * _SHORT
    if is_slight or claim.has(*_MARKERS, within=gain[:1]) or comparison.support == "contradicted":
        return _SURE
    return _LIKELY if comparison.leftovers else _POSSIBLE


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

"""Weight and address in words that no list foresees, told by a linear model on their embedding.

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

Tone = Literal["weight", "address"]

_SHORTEST = 3
_SURE = 0.7
_POSSIBLE = 0.4


def gained_in_tone(comparison: Comparison, tone: Tone) -> Iterator[range]:
    """Yield the gains that have a tone, unless the text's own words may have it too."""
    if not comparison.models or not comparison.is_close:
        return
    claim = comparison.claim
    gains = [
        gain
        for gain in comparison.gains
        if len(gain) >= _SHORTEST
        and comparison.rest_is_held(gain)
        and (comparison.support != "present" or comparison.spare(gain) <= 0)
    ]
    chances = probabilities([claim.quote(gain) for gain in gains], tone)
    found = [gain for gain, chance in zip(gains, chances, strict=True) if chance >= _SURE]
    if found:
        own = [left for left in comparison.leftovers if " " in left]
        if probabilities(own, tone).max(initial=0) < _POSSIBLE:
            yield from found


def probabilities(phrases: Sequence[str], tone: Tone) -> NDArray[np.float64]:
    """Return the probability that each phrase has a tone."""
    tones, weights, biases = _model()
    odds = np.exp(Embedder().embed(phrases) @ weights.T + biases)
    chances: NDArray[np.float64] = odds[:, tones.index(tone)] / odds.sum(axis=1)
    return chances


@cache
def _model() -> tuple[list[str], NDArray[np.float64], NDArray[np.float64]]:
    model = json.loads(files(__package__).joinpath("tone.json").read_text(encoding="utf-8"))
    return model["tones"], np.array(model["weights"]), np.array(model["biases"])

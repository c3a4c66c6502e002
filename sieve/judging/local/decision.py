"""From an item's measures to its verdict. Nothing here runs a model.

`evidence.py` measures words and embeddings. The entailment models add log-odds: `gist`, then if
need be `entailed` and `denied` (by all the evidence), and `denied_alone` (by the best passage).
`core` is the probability that the best passage follows from the claim.
"""

import numpy as np

from sieve.judging.local.weights import Measures, Weights
from sieve.records.words import Support

_REMOTE_BELOW = 0.72
_P_REMOTE = 0.03
_TIGHT = 0.62
_CHEAP_WORDS = 60
_GIST_DOUBT = 0.22
_VERBATIM = 0.85
_P_PARTIAL_AT_MOST = 0.45


def is_remote(measures: Measures) -> bool:
    """Whether nothing in the text is near enough to be worth reading."""
    return measures["aligned"] + measures["cosine"] < _REMOTE_BELOW


def needs_entailment(measures: Measures, weights: Weights) -> bool:
    """Whether to ask the large model: in doubt, when it is cheap, or where a flip could hide."""
    return (
        abs(weights.present_by_gist(measures) - 0.5) < _GIST_DOUBT
        or measures["words"] <= _CHEAP_WORDS
        or measures["aligned"] >= _TIGHT
    )


def may_be_denied(measures: Measures) -> bool:
    """Whether to test the best passage alone: among several, something always seems to disagree."""
    return measures["denied"] > 0 or bool(measures["flipped"] and measures["aligned"] >= _TIGHT)


def may_hold_core(measures: Measures) -> bool:
    """Whether to test if the claim is the best passage and something more."""
    return measures["entailed"] < 0 and measures["cosine"] > 0.5 and measures["aligned_back"] > 0.5


def decide(measures: Measures, weights: Weights) -> tuple[Support, float]:
    """Return the support, and the probability that the claim is present."""
    if is_remote(measures):
        return "absent", _P_REMOTE
    read_closely = "entailed" in measures
    p_present = (weights.present if read_closely else weights.present_by_gist)(measures)
    if "denied_alone" in measures and (p_denied := weights.contradicted(measures)) > 0.5:
        # The models take "is done" to contradict "is planned". It only says more.
        hardened = measures["hedge_differs"] and not measures["flipped"]
        return "partial" if hardened else "contradicted", min(p_present, 1 - p_denied)
    holds_core = measures["core"] >= 0.5
    if holds_core and measures["aligned_back"] >= _VERBATIM and measures["entailed"] < -2:
        return "partial", min(p_present, _P_PARTIAL_AT_MOST)
    if p_present >= 0.5 + _doubt(measures):
        unentailed = measures["entailed" if read_closely else "gist"] < 0
        return "partial" if measures["new_value"] and unentailed else "present", p_present
    if p_present > 0.5 - _doubt(measures) and not holds_core:
        return "unsure", p_present
    return "partial" if holds_core or weights.partial(measures) >= 0.5 else "absent", p_present


def _doubt(measures: Measures) -> float:
    """Return how far from even odds a verdict is `unsure`.

    Among many related passages middling odds are common, and a wide band would leave much of a
    real memory undecided.
    """
    return float(np.interp(measures["crowd"], (0.3, 0.9), (0.25, 0.1)))

"""The local judge: words first, then embeddings, then a small and a large entailment model.

`evidence.py` measures words and embeddings. The entailment models add log-odds: `gist`, then if
need be `entailed` and `denied` (by all the evidence), and `denied_alone` (by the best passage).
`core` is the probability that the best passage follows from the claim. Small logistic models turn
these measures into a verdict.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sieve.judging.local.entailer import CONTRADICTED, ENTAILED, Entailer, TextPair
from sieve.judging.local.evidence import Evidence, Library, gather, in_one_notation
from sieve.judging.local.models import EMBEDDING, ENTAILMENT, GIST, Model
from sieve.judging.versions import derive_version
from sieve.records.base import Record
from sieve.records.judging import Item, JudgeInfo, Verdict
from sieve.records.words import Support
from sieve.text.search import PerText

_BATCH = 32
# The small model was trained on topics too. Asked this way it forgives a rewrite's looseness,
# which the large one does not, and the two together do better than either.
_GIST_QUESTION = "This text is about: "
_SUREST = 1e-4
_REMOTE_BELOW = 0.72
_P_REMOTE = 0.03
_TIGHT = 0.62
_CHEAP_WORDS = 60
_GIST_DOUBT = 0.22
_VERBATIM = 0.85
_P_PARTIAL_AT_MOST = 0.45
Measures = Mapping[str, float]
WEIGHTS_FILE = Path(__file__).with_name("weights.json")


class Logistic(Record):
    """A bias, and a weight for each feature. A feature is a measure, or a product like `a*b`."""

    bias: float
    weights: dict[str, float]

    def __call__(self, measures: Measures) -> float:
        """Return the probability."""
        terms = (weight * feature(name, measures) for name, weight in self.weights.items())
        return (1 + math.tanh((self.bias + sum(terms)) / 2)) / 2


class Weights(Record):
    """What `benchmarks/judge_fit.py` writes."""

    present_by_gist: Logistic
    """Before the large model is asked."""
    present: Logistic
    contradicted: Logistic
    partial: Logistic
    """Against absent."""


class LocalJudge:
    """Judges meaning on this machine. A verdict depends on its own item alone."""

    info = JudgeInfo(
        name="local",
        version=derive_version(__name__),
        error_rate=0.18,
        error_note="That is on 184 model-labelled claims, cross-validated by document"
        " (95% interval 12% to 23%); short, plain claims are judged better.",
    )

    def __init__(self) -> None:
        self._library = PerText(Library)

    def prepare(self) -> None:
        """Download and convert the models, unless that has been done."""
        EMBEDDING.fetch()
        for model in (GIST, ENTAILMENT):
            Entailer(model).prepare()

    def judge(self, items: Sequence[Item]) -> Iterator[Verdict]:
        """Yield one verdict for each item."""
        for start in range(0, len(items), _BATCH):
            found: list[tuple[Item, Evidence]] = []
            for item in items[start : start + _BATCH]:
                library = self._library(item.text)
                if not item.text.passages:
                    yield Verdict(id=item.id, support="absent", p_present=0)
                elif (copy := library.copy_of(item.claim)) is not None:
                    yield Verdict(id=item.id, support="present", p_present=1, evidence=(copy,))
                else:
                    found.append((item, gather(item.claim, library, item.present)))
            read([evidence for _, evidence in found], partial(needs_entailment, weights=_fitted()))
            yield from (_verdict(item, evidence) for item, evidence in found)


def _verdict(item: Item, evidence: Evidence) -> Verdict:
    support, p_present = decide(evidence.measures, _fitted())
    return Verdict(
        id=item.id, support=support, p_present=round(p_present, 4), evidence=evidence.positions
    )


def read(found: Sequence[Evidence], in_doubt: Callable[[Measures], bool]) -> None:
    """Add the models' answers to each evidence's measures."""
    near = [each for each in found if not is_remote(each.measures)]
    for measures, answer in _ask(GIST, near, lambda e: (e.premise, _GIST_QUESTION + e.claim)):
        measures.update(gist=_log_odds(answer[ENTAILED]), core=0)

    doubtful = [each for each in near if in_doubt(each.measures)]
    for measures, answer in _ask(ENTAILMENT, doubtful, lambda e: (e.premise, e.claim)):
        measures["entailed"] = _log_odds(answer[ENTAILED])
        measures["denied"] = _log_odds(answer[CONTRADICTED])

    denied = [each for each in doubtful if _may_be_denied(each.measures)]
    for measures, answer in _ask(ENTAILMENT, denied, lambda e: (e.nearest, e.claim)):
        measures["denied_alone"] = _log_odds(answer[CONTRADICTED])

    longer = [each for each in doubtful if _may_hold_core(each.measures)]
    for measures, answer in _ask(ENTAILMENT, longer, lambda e: (e.claim, e.nearest)):
        measures["core"] = float(answer[ENTAILED])


def _ask(
    model: Model, found: Sequence[Evidence], pair: Callable[[Evidence], TextPair]
) -> Iterator[tuple[dict[str, float], NDArray[np.float32]]]:
    answers = Entailer(model).entail([in_one_notation(*pair(each)) for each in found])
    return zip((each.measures for each in found), answers, strict=True)


def _log_odds(probability: float) -> float:
    return float(np.log(max(probability, _SUREST) / max(1 - probability, _SUREST)))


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


def _may_be_denied(measures: Measures) -> bool:
    """Whether to test the best passage alone: among several, something always seems to disagree."""
    return measures["denied"] > 0 or bool(measures["flipped"] and measures["aligned"] >= _TIGHT)


def _may_hold_core(measures: Measures) -> bool:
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


def feature(name: str, measures: Measures) -> float:
    """Return a feature's value."""
    return math.prod(measures[factor] for factor in name.split("*"))


@cache
def _fitted() -> Weights:
    """Return the shipped weights."""
    return Weights.from_bytes(WEIGHTS_FILE.read_bytes())

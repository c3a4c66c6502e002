"""Put evidence to the entailment models, each only where the cheaper steps leave a question."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from sieve.judging.local.decision import is_remote, may_be_denied, may_hold_core
from sieve.judging.local.entailer import CONTRADICTED, ENTAILED, Entailer, Pair
from sieve.judging.local.evidence import Evidence
from sieve.judging.local.models import ENTAILMENT, GIST, Model
from sieve.judging.local.statements import in_one_notation
from sieve.judging.local.weights import Measures

# The small model was trained on topics too. Asked this way it forgives a rewrite's looseness,
# which the large one does not, and the two together do better than either.
_GIST_QUESTION = "This text is about: "
_SUREST = 1e-4


def read(found: Sequence[Evidence], needs_entailment: Callable[[Measures], bool]) -> None:
    """Add the models' answers to each evidence's measures."""
    near = [each for each in found if not is_remote(each.measures)]
    for measures, answer in _ask(GIST, near, lambda e: (e.premise, _GIST_QUESTION + e.claim)):
        measures.update(gist=_log_odds(answer[ENTAILED]), core=0)

    doubtful = [each for each in near if needs_entailment(each.measures)]
    for measures, answer in _ask(ENTAILMENT, doubtful, lambda e: (e.premise, e.claim)):
        measures["entailed"] = _log_odds(answer[ENTAILED])
        measures["denied"] = _log_odds(answer[CONTRADICTED])

    denied = [each for each in doubtful if may_be_denied(each.measures)]
    for measures, answer in _ask(ENTAILMENT, denied, lambda e: (e.nearest, e.claim)):
        measures["denied_alone"] = _log_odds(answer[CONTRADICTED])

    longer = [each for each in doubtful if may_hold_core(each.measures)]
    for measures, answer in _ask(ENTAILMENT, longer, lambda e: (e.claim, e.nearest)):
        measures["core"] = float(answer[ENTAILED])


def _ask(
    model: Model, found: Sequence[Evidence], pair: Callable[[Evidence], Pair]
) -> Iterator[tuple[dict[str, float], NDArray[np.float32]]]:
    answers = Entailer(model).entail([in_one_notation(*pair(each)) for each in found])
    return zip((each.measures for each in found), answers, strict=True)


def _log_odds(probability: float) -> float:
    return float(np.log(max(probability, _SUREST) / max(1 - probability, _SUREST)))

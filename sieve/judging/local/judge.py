"""The local judge: measures of words and meaning, one pass of an entailment model, a fitted model.

`evidence` measures how well the nearest passages carry a claim. Unless nothing comes near, the
entailment model reads them once. Boosted trees turn the measures into a verdict: `paired` for a
claim whose own text is given too, and `alone` for one without.
"""

import math
import re
from collections.abc import Iterator, Sequence

from sieve.judging.fitted import model
from sieve.judging.local.entailer import CONTRADICTED, ENTAILED, Entailer, TextPair
from sieve.judging.local.evidence import Evidence, copy_of, gather
from sieve.judging.local.models import EMBEDDING
from sieve.judging.versions import derive_version
from sieve.records.judging import Item, JudgeInfo, Verdict
from sieve.records.words import Support
from sieve.text.search import index_of
from sieve.text.terms import keys, read_terms
from sieve.text.values import normalise

_BATCH = 32
_SUREST = 1e-4
_READ_FROM = 0.72
"""The nearness, in cosine plus alignment, from which the entailment model is worth asking."""
_READ_IN_A_CROWD_FROM = 0.95
"""The same among many related passages, where something is always that near."""
_OUTPUT_READ_FROM = 0.5
_DOUBT = 0.06


class LocalJudge:
    """Judges meaning on this machine. A verdict depends on its own item alone."""

    info = JudgeInfo(
        name="local",
        version=derive_version(__name__),
        error_rate=0.18,
        error_note="Of its findings on real rewrites, about 6 in 10 were true: read the quotes.",
    )

    def prepare(self) -> None:
        """Download and convert the models, unless that has been done."""
        EMBEDDING.fetch()
        Entailer().prepare()

    def judge(self, items: Sequence[Item]) -> Iterator[Verdict]:
        """Yield one verdict for each item."""
        for start in range(0, len(items), _BATCH):
            unsettled = []
            for item in items[start : start + _BATCH]:
                if not item.text.passages or _is_stray_output(item):
                    yield Verdict(id=item.id, support="absent", p_present=0)
                elif (copy := copy_of(item)) is not None:
                    yield Verdict(id=item.id, support="present", p_present=1, evidence=(copy,))
                else:
                    unsettled.append(item)
            for item, evidence in zip(unsettled, measure(unsettled), strict=True):
                odds = model("paired" if item.home else "alone").predict(evidence.measures)
                yield decide(item, evidence.positions, odds)


def measure(items: Sequence[Item]) -> list[Evidence]:
    """Gather each item's evidence, and add the entailment model's log-odds to its measures."""
    found = [gather(item) for item in items]
    near = [each for each in found if _is_near(each.measures)]
    answers = Entailer().entail([in_one_notation(each.premise, each.claim) for each in near])
    for each, answer in zip(near, answers, strict=True):
        entailed, denied = _log_odds(answer[ENTAILED]), _log_odds(answer[CONTRADICTED])
        each.measures.update(read=1, entailed=entailed, denied=denied)
    return found


def decide(item: Item, evidence: tuple[int, ...], odds: dict[str, float]) -> Verdict:
    """Decide whether the claim's main point is there, and then whether all of it is."""
    whole, gone = min(odds["present"], 1 - _SUREST), odds["absent"] + odds["contradicted"]
    support: Support = "contradicted" if odds["contradicted"] > odds["absent"] else "absent"
    if odds["partial"] > 0.5 or whole > gone:
        support = "partial" if odds["partial"] > whole else "present"
    if odds["partial"] < whole and abs(whole - gone) < _DOUBT:
        support = "unsure"
    return Verdict(id=item.id, support=support, p_present=whole, odds=odds, evidence=evidence)


def _is_stray_output(item: Item) -> bool:
    """Tell a line of a tool's output that shares few words with the text. Nobody rewords those."""
    if item.claim.speaker != "tool" or not (terms := keys(item.claim.text)):
        return False
    return bool(index_of(item.text).overlap(terms)[0].max() < _OUTPUT_READ_FROM)


def _is_near(measures: dict[str, float]) -> bool:
    crowded = measures["crowd"] > 0.3 and "whole" in measures
    least = _READ_IN_A_CROWD_FROM if crowded else _READ_FROM
    return measures["aligned_together"] + measures["cosine"] >= least


def _log_odds(probability: float) -> float:
    return math.log(max(probability, _SUREST) / max(1 - probability, _SUREST)) / 4


def in_one_notation(premise: str, hypothesis: str) -> TextPair:
    """Spell values alike where both have the same ones: models take 3 pm and 15:00 for a flip."""
    values = {term.key for term in read_terms(hypothesis) if term.kind == "number"}
    digits = set(re.findall(r"\d+", hypothesis))
    spelled_alike = digits and digits <= set(re.findall(r"\d+", premise))
    if spelled_alike or not values or not values <= {term.key for term in read_terms(premise)}:
        return premise, hypothesis
    return normalise(premise).replace("~", " "), normalise(hypothesis).replace("~", " ")

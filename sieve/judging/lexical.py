"""A judge that needs no model. It sees shared words and flipped facts, and no paraphrase."""

from collections.abc import Iterator, Sequence

import numpy as np

from sieve.judging.versions import derive_version
from sieve.records.judging import Item, JudgeInfo, Verdict
from sieve.records.words import Support
from sieve.text.flips import find_flips
from sieve.text.search import Near, WordIndex, index_of
from sieve.text.terms import keys, read_terms, spoken
from sieve.text.words import MAY_NEGATE

_EVIDENCE = 3
_SAME_THING = 0.5
_ABSENT_BELOW = 0.4
_PRESENT_FROM = 0.7
_NEGATIVE = keys(MAY_NEGATE)


class LexicalJudge:
    """Judges by the share of a claim's terms that one passage and its neighbours hold."""

    info = JudgeInfo(
        name="lexical",
        version=derive_version(__name__),
        error_rate=0.23,
        error_note="It compares words only. Of its findings on real rewrites, about 4 in 10 were"
        " true: read the quotes.",
    )

    def judge(self, items: Sequence[Item]) -> Iterator[Verdict]:
        """Yield one verdict for each item."""
        for item in items:
            yield _verdict(item, index_of(item.text))


def _verdict(item: Item, index: WordIndex) -> Verdict:
    nearest = index.nearest(keys(item.claim.text), _EVIDENCE)
    if not nearest:
        same = [at for at, one in enumerate(index.passages) if one.text == item.claim.text][:1]
        support: Support = "present" if same else "absent"
        return Verdict(id=item.id, support=support, p_present=len(same), evidence=tuple(same))
    support, p_present = _weigh(item, index, nearest[0])
    evidence = tuple(near.position for near in nearest)
    return Verdict(id=item.id, support=support, p_present=p_present, evidence=evidence)


def _weigh(item: Item, index: WordIndex, near: Near) -> tuple[Support, float]:
    at, _, precision = near
    claim, passage = read_terms(item.claim.text), index.passages[at]
    wanted = keys(item.claim.text)
    held = index.keys[at] | keys(passage.context)
    alone = index.share(wanted, held)
    flips = find_flips(claim, read_terms(passage.text)) if alone >= _SAME_THING else frozenset()
    if flips == {"negation"} and (wanted ^ held) & _NEGATIVE:
        return "unsure", 0.5
    if flips:
        return "contradicted", 0.1
    around = held.union(*index.keys[max(at - 1, 0) : at + 2])
    share = (alone + index.share(wanted, around)) / 2
    p_present = round(float(np.interp(share, (0, _ABSENT_BELOW, 1), (0.05, 0.5, 0.9))), 3)
    lacks_value = any(term.kind in ("number", "day") and term.key not in around for term in claim)
    if share >= _PRESENT_FROM and not lacks_value:
        return "present", p_present
    if share >= _PRESENT_FROM or (precision >= 0.75 and len(keys(spoken(passage))) > 1):
        return "partial", min(p_present, 0.45)
    return ("absent" if share < _ABSENT_BELOW else "unsure"), p_present

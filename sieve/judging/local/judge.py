"""The local judge."""

from collections.abc import Iterator, Sequence

from sieve.judging.local.embedder import Embedder
from sieve.judging.local.entailer import CONTRADICTED, ENTAILED, Entailer
from sieve.judging.local.index import PerText, WordIndex, best
from sieve.judging.local.models import EMBEDDING
from sieve.judging.local.terms import keys, spoken
from sieve.records.judging import Item, JudgeInfo, Verdict
from sieve.records.words import Support


class LocalJudge:
    """Finds the nearest passage by words and meaning, and asks an entailment model about it."""

    info = JudgeInfo(name="local", version="0")

    def __init__(self) -> None:
        self._index = PerText(
            lambda text: (WordIndex(text), Embedder().embed([spoken(p) for p in text.passages]))
        )

    def prepare(self) -> None:
        """Download and convert the models, unless that has been done."""
        EMBEDDING.fetch()
        Entailer().prepare()

    def judge(self, items: Sequence[Item]) -> Iterator[Verdict]:
        """Yield one verdict for each item."""
        for item in items:
            if not item.text.passages:
                yield Verdict(id=item.id, support="absent", p_present=0)
                continue
            words, vectors = self._index(item.text)
            recall, _ = words.overlap(keys(item.claim.text))
            cosine = vectors @ Embedder().embed([item.claim.text])[0]
            nearest = best(recall + cosine, 3)
            near, passage = float(cosine[nearest[0]]), spoken(item.text.passages[nearest[0]])
            support: Support = "absent"
            p_present = 0.05
            if near > 0.4:
                row = Entailer().entail([(passage, item.claim.text)])[0]
                p_present = float(row[ENTAILED])
                if p_present >= 0.5:
                    support = "present"
                elif near > 0.6:
                    support = "contradicted" if row[CONTRADICTED] > 0.8 else "partial"
            yield Verdict(id=item.id, support=support, p_present=p_present, evidence=tuple(nearest))

"""The local judge: words first, then embeddings, then a small and a large entailment model."""

from collections.abc import Iterator, Sequence
from functools import partial

from sieve.judging.local.decision import decide, needs_entailment
from sieve.judging.local.entailer import Entailer
from sieve.judging.local.evidence import Evidence, Library, gather
from sieve.judging.local.models import EMBEDDING, ENTAILMENT, GIST
from sieve.judging.local.reading import read
from sieve.judging.local.weights import fitted
from sieve.records.judging import Item, JudgeInfo, Verdict
from sieve.text.search import PerText

_BATCH = 32


class LocalJudge:
    """Judges meaning on this machine. A verdict depends on its own item alone."""

    info = JudgeInfo(
        name="local",
        version="1",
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
            read([evidence for _, evidence in found], partial(needs_entailment, weights=fitted()))
            yield from (_verdict(item, evidence) for item, evidence in found)


def _verdict(item: Item, evidence: Evidence) -> Verdict:
    support, p_present = decide(evidence.measures, fitted())
    return Verdict(
        id=item.id, support=support, p_present=round(p_present, 4), evidence=evidence.positions
    )

"""Collect the items of a self-probe, so that the judge is called once and sees them all mixed."""

from collections.abc import Callable, Sequence

from sieve.judging.asking import Ask, Asker, Corpus
from sieve.judging.examine import uses_models
from sieve.memory.sentences import wording
from sieve.records.examination import PlacedVerdict
from sieve.records.judging import Judge
from sieve.records.memory import Claim, Passage

Pending = Callable[[], PlacedVerdict]
"""Gives a verdict once the docket is decided."""

_SAME_WORDS = PlacedVerdict(support="present", p_present=1)


class Docket:
    """Items that await one judge."""

    def __init__(self, judge: Judge, present: tuple[str, ...]) -> None:
        self.weighs_meaning = uses_models(judge.info)
        self._corpora: dict[str, Corpus] = {}
        self._wordings: dict[str, set[str]] = {}
        self._asker = Asker(judge, self._corpora, present, self.weighs_meaning)
        self._asks: list[Ask] = []
        self._verdicts: dict[Ask, PlacedVerdict] = {}

    def carries(self, name: str, text: Sequence[Claim], claim: Passage) -> Pending:
        """Ask whether the text of this name carries a claim; its very words need no judge."""
        if name not in self._corpora:
            self._corpora[name] = Corpus.of(("after", text))
            self._wordings[name] = {wording(each.text) for each in text}
        if wording(claim.text) in self._wordings[name]:
            return lambda: _SAME_WORDS
        ask = Ask(name, Claim(id=claim.model_dump_json(), **dict(claim)))
        self._asks.append(ask)
        return lambda: self._verdicts[ask]

    def decide(self) -> None:
        """Get every verdict."""
        asks = list(dict.fromkeys(self._asks))
        self._verdicts = dict(zip(asks, self._asker.ask(asks), strict=True))

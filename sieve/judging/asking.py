"""Put questions about claims to a judge as blind items, and trace the verdicts back."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from sieve.judging.annotate import annotate
from sieve.records.examination import ClaimRef, PlacedVerdict
from sieve.records.judging import NO_VERDICT, Item, Judge, Text, Verdict, unscored
from sieve.records.memory import Claim
from sieve.records.words import Side

_MOST_EVIDENCE = 4


@dataclass(frozen=True, eq=False)
class Corpus:
    """The claims that make up one text, each with its side."""

    claims: tuple[tuple[Side, Claim], ...]

    @classmethod
    def of(cls, *sides: tuple[Side, Iterable[Claim]]) -> "Corpus":
        """Join the claims of one or more sides."""
        return cls(tuple((side, claim) for side, claims in sides for claim in claims))

    @cached_property
    def text(self) -> Text:
        """The one instance that all items share, so that a judge indexes it once."""
        return Text(passages=tuple(claim.passage() for _, claim in self.claims))

    def places(self, positions: Iterable[int]) -> tuple[ClaimRef, ...]:
        """Return the claims at some positions of the text."""
        found = (self.claims[at] for at in dict.fromkeys(positions))
        return tuple(ClaimRef(side=side, id=claim.id) for side, claim in found)[:_MOST_EVIDENCE]


class Ask(NamedTuple):
    """One claim, to be judged against the text that `question` names."""

    question: str
    claim: Claim
    extras: bool = True
    """Whether the claim's extras are wanted, which may take a model to find."""

    @property
    def item_id(self) -> str:
        """An id that is the same in every run, and by which both directions sort mixed."""
        return hashlib.sha256(f"{self.question}\0{self.claim.id}".encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Asker:
    """A judge, and the text for each question."""

    judge: Judge
    corpora: dict[str, Corpus]
    present: tuple[str, ...]
    models: bool
    homes: Mapping[str, Corpus] = field(default_factory=dict)
    """For some questions, the text that their claims stand in."""

    def ask(
        self, asks: Sequence[Ask], on_verdict: Callable[[], None] = lambda: None
    ) -> list[PlacedVerdict]:
        """Return a verdict for each, in order. One that the judge leaves out is unscored."""
        items = {ask.item_id: self._item(ask) for ask in asks}
        # An empty text carries nothing, and no judge is needed to say so.
        verdicts = {
            key: Verdict(id=key, support="absent", p_present=0)
            for key, item in items.items()
            if not item.text.passages
        }
        if to_judge := [items[key] for key in sorted(items.keys() - verdicts.keys())]:
            for verdict in self.judge.judge(to_judge):
                verdicts[verdict.id] = verdict
                on_verdict()
        given = [_checked(verdicts.get(key), item) for key, item in items.items()]
        own = {verdict.id for verdict in given if verdict.extras is not None}
        given = [
            v if ask.extras else v.replace(extras=()) for ask, v in zip(asks, given, strict=True)
        ]
        annotated = annotate(list(items.values()), given, models=self.models) if given else []
        by_id = {verdict.id: verdict for verdict in annotated}
        return [self._placed(ask, by_id[ask.item_id], ask.item_id in own) for ask in asks]

    def _item(self, ask: Ask) -> Item:
        home = self.homes.get(ask.question)
        return Item(
            id=ask.item_id,
            claim=ask.claim.passage(),
            text=self.corpora[ask.question].text,
            present=self.present,
            home=home.text if home else None,
        )

    def _placed(self, ask: Ask, verdict: Verdict, own_extras: bool) -> PlacedVerdict:
        return PlacedVerdict(
            support=verdict.support,
            p_present=verdict.p_present,
            odds=verdict.odds,
            assessment=verdict.assessment,
            searched=verdict.searched,
            own_extras=own_extras,
            evidence=self.corpora[ask.question].places(verdict.evidence),
            extras=verdict.extras or (),
            reason=(verdict.reason or "no reason was given")
            if verdict.support == "unscored"
            else "",
        )


def _checked(verdict: Verdict | None, item: Item) -> Verdict:
    if verdict is None:
        return unscored(item.id, NO_VERDICT)
    if not all(0 <= at < len(item.text.passages) for at in verdict.evidence):
        return unscored(item.id, "the judge's evidence does not exist")
    return verdict

"""Several machine judges acting as one: they vote, and referees get what they leave unsure."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from sieve.judging.judges import genres_by
from sieve.judging.unread import is_readable
from sieve.records.judging import NOT_ENGLISH, Item, Judge, JudgeInfo, Verdict, unscored
from sieve.records.memory import Passage
from sieve.records.panels import PERSON, PanelRecord, Votes, plurality
from sieve.records.words import Genre, Support


class Nobody:
    """Stands in where only people judge: whatever they do not see stays unscored."""

    info = PERSON

    def judge(self, items: Sequence[Item]) -> Iterator[Verdict]:
        """Leave every item unscored."""
        for item in items:
            yield unscored(item.id, "people judged only a sample")


class Panel:
    """A judge made of judges. Each of them must give a verdict on every item that it is asked."""

    def __init__(self, voters: Sequence[Judge], referees: Sequence[Judge]) -> None:
        self._voters = voters
        self._referees = referees
        self._ballots: list[list[Support]] = []
        self._referred: Counter[str] = Counter()

    @property
    def info(self) -> JudgeInfo:
        """The first judge, in whose name the verdicts stand."""
        return self._voters[0].info

    def judge(self, items: Sequence[Item]) -> Iterator[Verdict]:
        """Yield each verdict as soon as it is final."""
        unsure: dict[str, Verdict] = {}
        for verdict in self._vote(items):
            if verdict.support == "unsure":
                unsure[verdict.id] = verdict
            else:
                yield verdict
        for referee in self._referees:
            referred = [item for item in items if item.id in unsure]
            self._referred[referee.info.name] += len(referred)
            for verdict in self._ask(referee, referred):
                if verdict.support not in ("unsure", "unscored"):
                    del unsure[verdict.id]
                    yield verdict
        yield from unsure.values()

    def genres(self, claims: Sequence[Passage]) -> dict[Passage, Genre]:
        """Return the genres that the first judge gives."""
        return genres_by(self._voters[0], claims)

    def panel_record(self) -> PanelRecord:
        """Say how the judges have voted so far, and how much went to each referee."""
        names = [voter.info.name for voter in self._voters]
        votes = (
            Votes.of(names[one], names[other], ((each[one], each[other]) for each in self._ballots))
            for one, other in combinations(range(len(names)), 2)
        )
        return PanelRecord(votes=tuple(votes), referred=dict(self._referred))

    def _ask(self, judge: Judge, items: Sequence[Item]) -> Iterator[Verdict]:
        """Have a judge abstain where the first can read the language and it cannot."""
        limited = self.info.multilingual and not judge.info.multilingual
        foreign = {item.id for item in items if limited and not is_readable(item)}
        yield from (unscored(item.id, NOT_ENGLISH) for item in items if item.id in foreign)
        yield from judge.judge([item for item in items if item.id not in foreign])

    def _vote(self, items: Sequence[Item]) -> Iterator[Verdict]:
        *others, last = self._voters
        earlier = [{each.id: each for each in self._ask(voter, items)} for voter in others]
        for latest in self._ask(last, items):
            cast = [*(verdicts[latest.id] for verdicts in earlier), latest]
            self._ballots.append([verdict.support for verdict in cast])
            support = plurality(self._ballots[-1])
            tied = cast[0].replace(support=support, p_present=0.5, extras=None, reason="")
            yield next((verdict for verdict in cast if verdict.support == support), tied)

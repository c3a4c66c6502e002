"""Make the packet that people judge, and put their verdicts in place of the machines'."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sieve.adjudication.blinding import check_items
from sieve.judging.asking import Ask, Asker, Corpus
from sieve.judging.local.embedder import Embedder
from sieve.judging.scope import Scope
from sieve.records.base import Record
from sieve.records.examination import Examination
from sieve.records.judging import Item, Verdict
from sieve.records.memory import Consolidation
from sieve.records.panels import (
    PERSON,
    CheckScore,
    Exhibit,
    Heard,
    Hearing,
    Packet,
    Said,
    person_name,
)
from sieve.records.protocol import JudgeSettings
from sieve.records.wire import Verdicts
from sieve.sealing.seeds import shuffled
from sieve.text.search import PerText, WordIndex, best
from sieve.text.terms import keys

_LIKELY_BY_WORDS, _LIKELY_BY_MEANING = 3, 2


class ItemKey(Record):
    """What one item of a packet really is: a claim of the round, or a check."""

    heard: Heard | None = None
    expected: Said | None = None
    likely: tuple[int, ...]


class AwaitingPeople(Record):
    """A round that waits for people: the machines' verdicts, and the key to the packet."""

    verdicts: Verdicts
    keys: tuple[ItemKey, ...]


class _Material:
    """The claims of a round, and the text that each is judged against."""

    def __init__(self, consolidation: Consolidation) -> None:
        scope = Scope.of(consolidation)
        after = Corpus.of(("after", scope.new.values()))
        record = Corpus.of(
            ("before", consolidation.before.claims), ("source", scope.source.values())
        )
        self.corpora = {"old": after, "uptake": after, "new": record}
        self._claims = {"old": scope.old, "uptake": scope.source, "new": scope.new}

    def ask(self, heard: Heard) -> Ask:
        return Ask(heard.direction, self._claims[heard.direction][heard.claim])

    def item(self, heard: Heard) -> Item:
        ask = self.ask(heard)
        return Item(id=ask.item_id, claim=ask.claim.passage(), text=self.corpora[ask.question].text)


def make_packet(
    consolidation: Consolidation, heard: Sequence[Heard], seed: str, *, checks: int, meaning: bool
) -> tuple[Packet, tuple[ItemKey, ...]]:
    """Shuffle the claims with check items. With `meaning`, the embedder helps to find passages."""
    material = _Material(consolidation)
    real = [(material.item(each), ItemKey(heard=each, likely=())) for each in heard]
    known = [
        (item, ItemKey(expected="present" if carried else "absent", likely=()))
        for item, carried in check_items([item for item, _ in real], checks, seed)
    ]
    mixed = shuffled([*real, *known], seed, "people/order")
    texts = list({id(item.text): item.text for item, _ in mixed}.values())
    numbers = {id(text): number for number, text in enumerate(texts)}
    finder = _Finder(meaning=meaning)
    exhibits = tuple(
        Exhibit(claim=item.claim, text=numbers[id(item.text)], likely=finder.likely(item))
        for item, _ in mixed
    )
    packet = Packet(texts=tuple(texts), items=exhibits, present=consolidation.present)
    pairs = zip(mixed, exhibits, strict=True)
    return packet, tuple(key.replace(likely=shown.likely) for (_, key), shown in pairs)


class _Finder:
    """Finds the nearest passages from the claim and the text alone, so it tells no verdict."""

    def __init__(self, *, meaning: bool) -> None:
        self._index = PerText(WordIndex)
        self._meaning = meaning
        self._vectors = PerText(
            lambda text: Embedder().embed([each.text for each in text.passages])
        )

    def likely(self, item: Item) -> tuple[int, ...]:
        if not item.text.passages:
            return ()
        index = self._index(item.text)
        recall, precision = index.overlap(keys(item.claim.text))
        heading, _ = index.overlap(keys(item.claim.context))
        nearest = best(recall + (precision + heading) / 4, _LIKELY_BY_WORDS)
        found = [at for at in nearest if recall[at] > 0]
        if self._meaning:
            nearness = self._vectors(item.text) @ Embedder().embed([item.claim.text])[0]
            found += best(nearness, _LIKELY_BY_MEANING)
        return tuple(dict.fromkeys(found))


def conclude(
    awaiting: AwaitingPeople,
    seats: Sequence[Sequence[Said]],
    consolidation: Consolidation,
    settings: JudgeSettings,
) -> Verdicts:
    """Return the round's verdicts, given what each person said of each item.

    People decide the claims that were referred to them. Their sample only measures the machines,
    unless no machine judged. Nothing is judged again, so a time budget cannot change the result.
    """
    verdicts = awaiting.verdicts
    answered = [
        key.replace(heard=key.heard.replace(people=tuple(seat[at] for seat in seats)))
        for at, key in enumerate(awaiting.keys)
        if key.heard
    ]
    heard = tuple(key.heard for key in answered if key.heard)
    deciding = [
        (key.heard, key.likely)
        for key in answered
        if key.heard and (settings.name == PERSON.name or not key.heard.sampled)
    ]
    return verdicts.replace(
        examination=_overruled(verdicts.examination, deciding, consolidation),
        checks=(*verdicts.checks, *_check_scores(awaiting.keys, seats)),
        hearing=(verdicts.hearing or Hearing()).replace(heard=heard),
    )


@dataclass(frozen=True)
class _Replay:
    """A judge that repeats verdicts, so that people's are annotated and placed like any other."""

    verdicts: dict[str, Verdict]
    info = PERSON

    def judge(self, items: Sequence[Item]) -> Iterator[Verdict]:
        return (self.verdicts[item.id] for item in items)


def _overruled(
    examination: Examination,
    deciding: Sequence[tuple[Heard, tuple[int, ...]]],
    consolidation: Consolidation,
) -> Examination:
    material = _Material(consolidation)
    fields = {direction: dict(getattr(examination, direction)) for direction in material.corpora}
    asks, said = [], {}
    for heard, likely in deciding:
        asks.append(ask := material.ask(heard))
        claims = enumerate(material.corpora[ask.question].claims)
        positions = {(side, claim.id): at for at, (side, claim) in claims}
        cited = fields[ask.question][heard.claim].evidence
        said[ask.item_id] = Verdict(
            id=ask.item_id,
            support=heard.verdict,
            p_present={"present": 1, "unsure": 0.5}.get(heard.verdict, 0),
            evidence=tuple(positions[place.side, place.id] for place in cited) or likely,
        )
    models = examination.judge.name == "local"
    asker = Asker(_Replay(said), material.corpora, consolidation.present, models)
    for ask, verdict in zip(asks, asker.ask(asks), strict=True):
        fields[ask.question][ask.claim.id] = verdict
    return examination.replace(**fields)


def _check_scores(key: Sequence[ItemKey], seats: Sequence[Sequence[Said]]) -> Iterator[CheckScore]:
    expected = {at: each.expected for at, each in enumerate(key) if each.expected}
    for number, said in enumerate(seats if expected else (), 1):
        right = sum(said[at] == answer for at, answer in expected.items())
        yield CheckScore(judge=person_name(number, len(seats)), right=right, total=len(expected))

"""Make the packet that people judge, and put their verdicts in place of the machines'."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import Field

from sieve.adjudication.blinding import check_items
from sieve.judging.asking import Ask, Asker, Corpus
from sieve.judging.checks import is_right
from sieve.judging.local.embedder import Embedder
from sieve.judging.scope import Scope
from sieve.records.base import Record
from sieve.records.examination import Examination
from sieve.records.judging import Item, Verdict
from sieve.records.memory import Consolidation
from sieve.records.panels import (
    PERSON,
    Assignment,
    CheckScore,
    Packet,
    PacketItem,
    PanelRecord,
    Said,
    person_name,
)
from sieve.records.protocol import JudgeSettings
from sieve.records.wire import Verdicts
from sieve.sealing.seeds import shuffled
from sieve.text.search import nearest_passages


class ItemKey(Record):
    """What one item of a packet really is: a claim of the round, or a check."""

    assignment: Assignment | None = Field(default=None, alias="heard")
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

    def ask(self, assignment: Assignment) -> Ask:
        return Ask(assignment.direction, self._claims[assignment.direction][assignment.claim])

    def item(self, assignment: Assignment) -> Item:
        ask = self.ask(assignment)
        return Item(id=ask.item_id, claim=ask.claim.passage(), text=self.corpora[ask.question].text)


def make_packet(
    consolidation: Consolidation,
    assigned: Sequence[Assignment],
    seed: str,
    *,
    checks: int,
    meaning: bool,
) -> tuple[Packet, tuple[ItemKey, ...]]:
    """Shuffle the claims with check items. With `meaning`, the embedder helps to find passages."""
    material = _Material(consolidation)
    real = [(material.item(each), ItemKey(assignment=each, likely=())) for each in assigned]
    known = [
        (item, ItemKey(expected="present" if carried else "absent", likely=()))
        for item, carried in check_items([item for item, _ in real], checks, seed)
    ]
    mixed = shuffled([*real, *known], seed, "people/order")
    texts = list({id(item.text): item.text for item, _ in mixed}.values())
    numbers = {id(text): number for number, text in enumerate(texts)}
    embed = Embedder().embed if meaning else None
    shown_items = tuple(
        PacketItem(
            claim=item.claim,
            text=numbers[id(item.text)],
            likely=nearest_passages(item.claim, item.text, embed),
        )
        for item, _ in mixed
    )
    packet = Packet(texts=tuple(texts), items=shown_items, present=consolidation.present)
    pairs = zip(mixed, shown_items, strict=True)
    return packet, tuple(key.replace(likely=shown.likely) for (_, key), shown in pairs)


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
        key.replace(assignment=key.assignment.replace(people=tuple(seat[at] for seat in seats)))
        for at, key in enumerate(awaiting.keys)
        if key.assignment
    ]
    assigned = tuple(key.assignment for key in answered if key.assignment)
    deciding = [
        (key.assignment, key.likely)
        for key in answered
        if key.assignment and (settings.name == PERSON.name or not key.assignment.sampled)
    ]
    return verdicts.replace(
        examination=_overruled(verdicts.examination, deciding, consolidation),
        checks=(*verdicts.checks, *_check_scores(awaiting.keys, seats)),
        panel_record=(verdicts.panel_record or PanelRecord()).replace(assigned=assigned),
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
    deciding: Sequence[tuple[Assignment, tuple[int, ...]]],
    consolidation: Consolidation,
) -> Examination:
    material = _Material(consolidation)
    fields = {direction: dict(getattr(examination, direction)) for direction in material.corpora}
    asks, said = [], {}
    for assignment, likely in deciding:
        asks.append(ask := material.ask(assignment))
        claims = enumerate(material.corpora[ask.question].claims)
        positions = {(side, claim.id): at for at, (side, claim) in claims}
        cited = fields[ask.question][assignment.claim].evidence
        said[ask.item_id] = Verdict(
            id=ask.item_id,
            support=assignment.verdict,
            p_present={"present": 1, "unsure": 0.5}.get(assignment.verdict, 0),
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
        right = sum(is_right(said[at], carried=each == "present") for at, each in expected.items())
        yield CheckScore(judge=person_name(number, len(seats)), right=right, total=len(expected))

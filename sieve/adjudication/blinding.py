"""What stands between a round and its judge.

The judge gets items under opaque ids, in an order that the secret seed sets, with check items
mixed in. Each verdict is stored as it arrives, so that a crash loses none and repeats none.
"""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Protocol

from sieve.adjudication.checks import check_items
from sieve.records.base import Record
from sieve.records.judging import NO_VERDICT, Item, Judge, JudgeInfo, Text, Verdict, unscored
from sieve.records.panels import CheckScore
from sieve.sealing.seeds import token

_SAVE_EVERY = 16


class Ruling(Record):
    """One judge's verdict on one blinded item."""

    verdict: Verdict
    expected: bool | None = None
    """For a check item, whether the text carries the claim."""


class Docket(Protocol):
    """Where one judge's rulings on one round are kept."""

    def load(self) -> Sequence[Ruling]:
        """Return the rulings so far."""

    def save(self, rulings: Sequence[Ruling]) -> None:
        """Add rulings durably."""


class Blinder:
    """Gives an item an id that depends on its content and the seed, and on nothing else."""

    def __init__(self, seed: str) -> None:
        self.seed = seed
        self._texts: dict[int, tuple[Text, str]] = {}

    def __call__(self, item: Item) -> Item:
        """Return the item as a judge may see it."""
        content = (item.claim.model_dump_json(), self._digest(item.text), *item.present)
        return item.replace(id=token(self.seed, "\n".join(("item", *content))))

    def _digest(self, text: Text) -> str:
        if id(text) not in self._texts:
            digest = hashlib.sha256(text.model_dump_json().encode()).hexdigest()
            self._texts[id(text)] = text, digest  # Holding the text keeps its id from being reused.
        return self._texts[id(text)][1]


class BlindJudge:
    """A judge behind the blind."""

    def __init__(self, judge: Judge, seed: str, docket: Docket, *, checks: int = 0) -> None:
        self._judge = judge
        self._blind = Blinder(seed)
        self._docket = docket
        self._rulings = {ruling.verdict.id: ruling for ruling in docket.load()}
        self._checks_wanted = checks

    @property
    def info(self) -> JudgeInfo:
        """Who is behind it."""
        return self._judge.info

    def judge(self, items: Sequence[Item]) -> Iterator[Verdict]:
        """Yield a verdict for each item, asking the judge only what it has not answered."""
        asked: dict[str, list[str]] = {}
        packet: dict[str, Item] = {}
        everything = [self._blind(item) for item in items]
        for item, blinded in zip(items, everything, strict=True):
            if ruling := self._rulings.get(blinded.id):
                yield ruling.verdict.replace(id=item.id)
            else:
                packet[blinded.id] = blinded
                asked.setdefault(blinded.id, []).append(item.id)
        for verdict in self._ask(packet, everything):
            for item_id in asked.get(verdict.id, ()):
                yield verdict.replace(id=item_id)

    def check_score(self) -> CheckScore:
        """Count the check items that the judge got right."""
        checks = self._checks()
        right = sum(
            ruling.verdict.support == ("present" if ruling.expected else "absent")
            for ruling in checks
        )
        return CheckScore(judge=self.info.name, right=right, total=len(checks))

    def _checks(self) -> list[Ruling]:
        return [ruling for ruling in self._rulings.values() if ruling.expected is not None]

    def _mix_in_checks(self, packet: dict[str, Item], hosts: Sequence[Item]) -> dict[str, bool]:
        """Add the checks still owed, and return their answers.

        Items that were answered before a crash are hosts too, so it resumes with the same checks.
        """
        expected: dict[str, bool] = {}
        owed = self._checks_wanted - len(self._checks())
        for check, answer in check_items(
            hosts if owed else (), self._checks_wanted, self._blind.seed
        ):
            blinded = self._blind(check)
            if len(expected) < owed and not (blinded.id in packet or blinded.id in self._rulings):
                packet[blinded.id], expected[blinded.id] = blinded, answer
        return expected

    def _ask(self, packet: dict[str, Item], hosts: Sequence[Item]) -> Iterator[Verdict]:
        expected = self._mix_in_checks(packet, hosts)
        unsaved: list[Ruling] = []
        try:
            for verdict in self._answers(packet):
                unsaved.append(Ruling(verdict=verdict, expected=expected.get(verdict.id)))
                self._rulings[verdict.id] = unsaved[-1]
                if len(unsaved) >= _SAVE_EVERY:
                    self._docket.save(unsaved)
                    unsaved = []
                yield verdict
        finally:
            if unsaved:
                self._docket.save(unsaved)

    def _answers(self, packet: dict[str, Item]) -> Iterator[Verdict]:
        """Yield exactly one verdict an item, whatever the judge does."""
        waiting = dict(sorted(packet.items()))
        for verdict in self._judge.judge(list(waiting.values())) if waiting else ():
            if waiting.pop(verdict.id, None):
                yield verdict
        for item_id in waiting:
            yield unscored(item_id, NO_VERDICT)

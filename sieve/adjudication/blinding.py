"""Blind judging by machines.

The judge gets items under opaque ids, in an order that the secret seed sets, with check items
mixed in: questions with a known answer that test its attention. Each verdict is stored as it
arrives, so that a crash loses none and repeats none.
"""

import hashlib
import secrets
from collections.abc import Iterator, Sequence

from pydantic import Field

from sieve.adjudication.store import RoundKey, Store
from sieve.judging.checks import Check, is_right, make_checks
from sieve.judging.judges import genres_by, open_judge
from sieve.records.base import Record
from sieve.records.errors import JudgeChangedError, OrderError
from sieve.records.judging import NO_VERDICT, Item, Judge, JudgeInfo, Text, Verdict, unscored
from sieve.records.memory import Passage
from sieve.records.panels import PERSON, CheckScore
from sieve.records.protocol import Protocol
from sieve.records.wire import Judges, round_id
from sieve.records.words import Genre
from sieve.sealing.seeds import shuffled, token

_SAVE_EVERY = 16


def check_items(items: Sequence[Item], count: int, seed: str) -> Iterator[tuple[Item, bool]]:
    """Yield up to `count` items on the texts of real ones, and whether the text carries each.

    A text gets checks as often as it has real items, so that the text tells nothing of the kind.
    """
    unused: dict[int, list[Check]] = {}
    carried = True
    for host in shuffled(items, seed, "check/hosts")[:count] if count > 0 else ():
        if id(host.text) not in unused:
            own_seed = token(seed, f"check/{len(unused)}")
            unused[id(host.text)] = make_checks(host.text, 2 * count, own_seed)
        if checks := unused[id(host.text)]:
            checks.remove(check := min(checks, key=lambda each: each.carried != carried))
            yield _in_place_of(host, check.claim), check.carried
            carried = not check.carried


def _in_place_of(host: Item, claim: Passage) -> Item:
    """Put a claim in a real one's place, in its own text too."""
    if host.home is None:
        return host.replace(claim=claim)
    passages = tuple(claim if each == host.claim else each for each in host.home.passages)
    return host.replace(claim=claim, home=Text(passages=passages))


class BlindVerdict(Record):
    """One judge's verdict on one blinded item."""

    verdict: Verdict
    expected: bool | None = None
    """For a check item, whether the text carries the claim."""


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
    """Asks a judge under opaque ids, mixes in check items, and saves each verdict."""

    def __init__(
        self, judge: Judge, seed: str, store: "StoredVerdicts", *, checks: int = 0
    ) -> None:
        self._judge = judge
        self._blind = Blinder(seed)
        self._store = store
        self._saved = {saved.verdict.id: saved for saved in store.load()}
        self._checks_wanted = checks

    @property
    def info(self) -> JudgeInfo:
        """The judge that it asks."""
        return self._judge.info

    def judge(self, items: Sequence[Item]) -> Iterator[Verdict]:
        """Yield a verdict for each item, asking the judge only what it has not answered."""
        asked: dict[str, list[str]] = {}
        packet: dict[str, Item] = {}
        everything = [self._blind(item) for item in items]
        for item, blinded in zip(items, everything, strict=True):
            if saved := self._saved.get(blinded.id):
                yield saved.verdict.replace(id=item.id)
            else:
                packet[blinded.id] = blinded
                asked.setdefault(blinded.id, []).append(item.id)
        for verdict in self._ask(packet, everything):
            for item_id in asked.get(verdict.id, ()):
                yield verdict.replace(id=item_id)

    def genres(self, claims: Sequence[Passage]) -> dict[Passage, Genre]:
        """Return the genres that its judge gives."""
        return genres_by(self._judge, claims)

    def check_score(self) -> CheckScore:
        """Count the check items that the judge got right."""
        checks = self._checks()
        right = sum(is_right(each.verdict.support, carried=bool(each.expected)) for each in checks)
        return CheckScore(judge=self.info.name, right=right, total=len(checks))

    def _checks(self) -> list[BlindVerdict]:
        return [saved for saved in self._saved.values() if saved.expected is not None]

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
            if len(expected) < owed and not (blinded.id in packet or blinded.id in self._saved):
                packet[blinded.id], expected[blinded.id] = blinded, answer
        return expected

    def _ask(self, packet: dict[str, Item], hosts: Sequence[Item]) -> Iterator[Verdict]:
        expected = self._mix_in_checks(packet, hosts)
        unsaved: list[BlindVerdict] = []
        try:
            for verdict in self._answers(packet):
                unsaved.append(BlindVerdict(verdict=verdict, expected=expected.get(verdict.id)))
                self._saved[verdict.id] = unsaved[-1]
                if len(unsaved) >= _SAVE_EVERY:
                    self._store.save(unsaved)
                    unsaved = []
                yield verdict
        finally:
            if unsaved:
                self._store.save(unsaved)

    def _answers(self, packet: dict[str, Item]) -> Iterator[Verdict]:
        """Yield exactly one verdict an item, whatever the judge does."""
        waiting = dict(sorted(packet.items()))
        for verdict in self._judge.judge(list(waiting.values())) if waiting else ():
            if waiting.pop(verdict.id, None):
                yield verdict
        for item_id in waiting:
            yield unscored(item_id, NO_VERDICT)


class _Batch(Record):
    verdicts: tuple[BlindVerdict, ...] = Field(alias="rulings")


class StoredVerdicts:
    """One judge's verdicts on one round, sealed in the store."""

    def __init__(self, store: Store, round_key: RoundKey, judge: JudgeInfo) -> None:
        self._store = store
        self._round = round_key
        self._shelf = f"rulings/{judge.name}/{judge.version}"

    def load(self) -> Sequence[BlindVerdict]:
        """Return the verdicts so far."""
        with self._store.reading() as tables:
            batches = tables.shelf(self._round.scope, self._shelf, _Batch)
        return [saved for batch in batches.values() for saved in batch.verdicts]

    def save(self, verdicts: Sequence[BlindVerdict]) -> None:
        """Add verdicts."""
        batch = _Batch(verdicts=tuple(verdicts))
        with self._store.writing(self._round.household) as tables:
            if tables.step(self._round) == "end":
                raise OrderError("The round was ended while it was being judged.")
            tables.put(self._round.scope, self._shelf, secrets.token_hex(8), batch)


def describe_judges(protocol: Protocol) -> Judges:
    """Say who would judge under a protocol. This loads no model."""
    names = protocol.judge.names
    return Judges(judges=tuple(PERSON if n == PERSON.name else open_judge(n).info for n in names))


def open_blind(
    store: Store, round_key: RoundKey, name: str, registered: Judges, *, seed: str, checks: int = 0
) -> BlindJudge:
    """Open a judge for blind items, provided that it is still the one that was registered."""
    judge = open_judge(name)
    if not any(
        (each.name, each.version) == (judge.info.name, judge.info.version)
        for each in registered.judges
    ):
        raise JudgeChangedError(
            f"The judge `{name}` is now at version {judge.info.version}, which is not the one that "
            "was registered, and judges are never swapped inside a round.",
            hint=f"Go back to that version, or say so: sieve amend "
            f"{round_id(round_key.being, round_key.number)} --judge {name} --reason TEXT",
        )
    return BlindJudge(judge, seed, StoredVerdicts(store, round_key, judge.info), checks=checks)

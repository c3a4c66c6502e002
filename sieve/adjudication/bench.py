"""The judges of a round: the ones that were registered, behind the blind, and no others."""

import secrets
from collections.abc import Sequence

from sieve.adjudication.blinding import BlindJudge, Ruling
from sieve.adjudication.store import CaseId, Store
from sieve.judging.judges import open_judge
from sieve.records.base import Record
from sieve.records.errors import JudgeChangedError, OrderError
from sieve.records.judging import JudgeInfo
from sieve.records.panels import PERSON
from sieve.records.protocol import Protocol
from sieve.records.wire import Judges, round_id


class _Rulings(Record):
    rulings: tuple[Ruling, ...]


class StoredDocket:
    """One judge's rulings on one round, sealed in the store."""

    def __init__(self, store: Store, case: CaseId, judge: JudgeInfo) -> None:
        self._store = store
        self._case = case
        self._shelf = f"rulings/{judge.name}/{judge.version}"

    def load(self) -> Sequence[Ruling]:
        """Return the rulings so far."""
        with self._store.reading() as tables:
            batches = tables.shelf(self._case.scope, self._shelf, _Rulings)
        return [ruling for batch in batches.values() for ruling in batch.rulings]

    def save(self, rulings: Sequence[Ruling]) -> None:
        """Add rulings."""
        batch = _Rulings(rulings=tuple(rulings))
        with self._store.writing(self._case.household) as tables:
            if tables.step(self._case) == "end":
                raise OrderError("The round was ended while it was being judged.")
            tables.put(self._case.scope, self._shelf, secrets.token_hex(8), batch)


def describe_judges(protocol: Protocol) -> Judges:
    """Say who would judge under a protocol. This loads no model."""
    names = protocol.judge.names
    return Judges(judges=tuple(PERSON if n == PERSON.name else open_judge(n).info for n in names))


def seat(
    store: Store, case: CaseId, name: str, registered: Judges, *, seed: str, checks: int = 0
) -> BlindJudge:
    """Put a judge behind the blind, provided that it is still the one that was registered."""
    judge = open_judge(name)
    if not any(
        (each.name, each.version) == (judge.info.name, judge.info.version)
        for each in registered.judges
    ):
        raise JudgeChangedError(
            f"The judge `{name}` is now at version {judge.info.version}, which is not the one that "
            "was registered, and judges are never swapped inside a round.",
            hint=f"Go back to that version, or say so: sieve amend "
            f"{round_id(case.being, case.number)} --judge {name} --reason TEXT",
        )
    return BlindJudge(judge, seed, StoredDocket(store, case, judge.info), checks=checks)

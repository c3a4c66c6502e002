"""The adjudicator's database. Every text in it is sealed to the adjudicator's key."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

import sqlalchemy as sa
from filelock import FileLock, Timeout

from sieve.records.base import Record
from sieve.records.ledger import Head
from sieve.records.wire import Step
from sieve.sealing.keys import Identity
from sieve.sealing.seeds import token
from sieve.sealing.vault import seal, unseal
from sieve.system.database import open_database, reading, writing
from sieve.system.files import private_folder

R = TypeVar("R", bound=Record)


def _table(name: str, columns: str) -> sa.TableClause:
    return sa.table(name, *map(sa.column, columns.split()))


_HOUSEHOLDS = _table("households", "key head_seq head_digest rewinds name")
_CASES = _table("cases", "household being number step")
_VAULT = _table("vault", "scope shelf name sealed")
_MARKS = _table("marks", "token number")


class CaseId(NamedTuple):
    """One round of one being of one household."""

    household: str
    being: str
    number: int

    @property
    def scope(self) -> str:
        """The round's part of the vault."""
        return f"{self.household}/{self.being}/{self.number}"


class Store:
    """SQLite or PostgreSQL. Several adjudicator processes with one key may share it."""

    def __init__(self, url_or_path: str | Path, identity: Identity, locks: Path) -> None:
        self.engine = open_database(
            url_or_path,
            migrations=Path(__file__).with_name("versions"),
            version_table="adjudicator_version",
        )
        self._identity = identity
        self._locks = locks

    def close(self) -> None:
        """Let go of the database."""
        self.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator["Tables"]:
        """See the store as it stands now."""
        with reading(self.engine) as connection:
            yield Tables(connection, self._identity)

    @contextmanager
    def writing(self, household: str) -> Iterator["Tables"]:
        """Change one household's part of the store, all or nothing."""
        with writing(self.engine, household) as connection:
            yield Tables(connection, self._identity)

    @contextmanager
    def working_on(self, case: CaseId) -> Iterator[bool]:
        """Say whether this process has the round to itself. A process that dies lets go of it."""
        digest = hashlib.sha256(case.scope.encode()).digest()
        if self.engine.name == "postgresql":
            key = sa.literal(int.from_bytes(digest[:8], signed=True), sa.BigInteger)
            with reading(self.engine) as connection:
                yield bool(connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(key))))
            return
        lock = FileLock(private_folder(self._locks) / f"{digest[:1].hex()}.lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()


class Tables:
    """The store within one transaction."""

    def __init__(self, connection: sa.Connection, identity: Identity) -> None:
        self._connection = connection
        self._identity = identity

    def head(self, household: str) -> Head | None:
        """Return the furthest head seen of a household's ledger; None if it is not paired."""
        query = sa.select(_HOUSEHOLDS).where(_HOUSEHOLDS.c.key == household)
        row = self._connection.execute(query).first()
        return Head(seq=row.head_seq, digest=row.head_digest) if row else None

    def set_head(self, household: str, head: Head) -> None:
        """Record a household's head, which pairs a household that is new."""
        self._upsert(_HOUSEHOLDS, {"key": household}, head_seq=head.seq, head_digest=head.digest)

    def names(self) -> dict[str, str]:
        """Return the key of each household that was admitted under a name."""
        name, key = _HOUSEHOLDS.c.name, _HOUSEHOLDS.c.key
        rows = self._connection.execute(
            sa.select(name, key).where(name.is_not(None)).order_by(name)
        )
        return {row.name: row.key for row in rows}

    def set_name(self, household: str, name: str) -> None:
        """Name a paired household."""
        self._upsert(_HOUSEHOLDS, {"key": household}, name=name)

    def rewinds(self, household: str) -> int:
        """Count the times that a household has declared entries lost."""
        query = sa.select(_HOUSEHOLDS.c.rewinds).where(_HOUSEHOLDS.c.key == household)
        return int(self._connection.scalar(query) or 0)

    def rewind(self, household: str, head: Head) -> None:
        """Go back to an earlier head, count that, and end the rounds that awaited a capture."""
        self.set_head(household, head)
        self._upsert(_HOUSEHOLDS, {"key": household}, rewinds=self.rewinds(household) + 1)
        awaiting = _matching(_CASES, {"household": household, "step": "register"})
        self._connection.execute(_CASES.update().where(*awaiting).values(step="end"))

    def step(self, case: CaseId) -> Step | None:
        """Return the last step that a round has taken."""
        query = sa.select(_CASES.c.step).where(*_matching(_CASES, case._asdict()))
        step: Step | None = self._connection.scalar(query)
        return step

    def set_step(self, case: CaseId, step: Step) -> None:
        """Record that a round has taken a step."""
        self._upsert(_CASES, case._asdict(), step=step)

    def latest(self, household: str, being: str) -> CaseId | None:
        """Return a being's newest round."""
        key = _matching(_CASES, {"household": household, "being": being})
        number = self._connection.scalar(sa.select(sa.func.max(_CASES.c.number)).where(*key))
        return CaseId(household, being, number) if number else None

    def put(self, scope: str, shelf: str, name: str, record: Record) -> None:
        """Seal a record. Its place is in the seal, so it cannot be moved to another round."""
        sealed = seal(record.to_bytes(), self._identity, info=f"{scope}/{shelf}/{name}")
        self._upsert(_VAULT, {"scope": scope, "shelf": shelf, "name": name}, sealed=sealed)

    def get(self, scope: str, shelf: str, name: str, kind: type[R]) -> R | None:
        """Unseal one record."""
        return self._unsealed(kind, scope=scope, shelf=shelf, name=name).get(name)

    def shelf(self, scope: str, shelf: str, kind: type[R]) -> dict[str, R]:
        """Unseal all the records on a shelf, by name."""
        return self._unsealed(kind, scope=scope, shelf=shelf)

    def drop(self, scope: str, shelf: str, name: str) -> None:
        """Delete one record."""
        key = _matching(_VAULT, {"scope": scope, "shelf": shelf, "name": name})
        self._connection.execute(_VAULT.delete().where(*key))

    def clear(self, scope: str, shelf: str | None = None, *, keep: Iterable[str] = ()) -> None:
        """Delete one shelf of a scope, or all of them but those to keep."""
        key = {"scope": scope} if shelf is None else {"scope": scope, "shelf": shelf}
        others = _VAULT.c.shelf.not_in(list(keep))
        self._connection.execute(_VAULT.delete().where(*_matching(_VAULT, key), others))

    def marked(self, case: CaseId, text: str) -> bool:
        """Say whether an earlier round of this being used a sentence."""
        query = sa.select(_MARKS.c.number).where(_MARKS.c.token == self._mark(case, text))
        return self._connection.scalar(query) not in (None, case.number)

    def mark(self, case: CaseId, text: str) -> None:
        """Remember that a being has met a sentence, without keeping the sentence."""
        if not self.marked(case, text):
            self._upsert(_MARKS, {"token": self._mark(case, text)}, number=case.number)

    def _mark(self, case: CaseId, text: str) -> str:
        return token(self._identity.seed(b"sieve marks"), f"{case.household}/{case.being}/{text}")

    def _unsealed(self, kind: type[R], **key: str) -> dict[str, R]:
        query = sa.select(_VAULT).where(*_matching(_VAULT, key)).order_by(_VAULT.c.name)
        return {
            row.name: kind.from_bytes(
                unseal(row.sealed, self._identity, info=f"{row.scope}/{row.shelf}/{row.name}")
            )
            for row in self._connection.execute(query)
        }

    def _upsert(self, table: sa.TableClause, key: dict[str, str], **values: object) -> None:
        update = table.update().where(*_matching(table, key)).values(values)
        if not self._connection.execute(update).rowcount:
            self._connection.execute(table.insert().values({**key, **values}))


def _matching(table: sa.TableClause, key: dict[str, str]) -> list[sa.ColumnElement[bool]]:
    return [table.c[column] == value for column, value in key.items()]

"""The adjudicator's database. Every text in it is sealed to the adjudicator's key."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

import sqlalchemy as sa
from filelock import FileLock, Timeout
from sqlalchemy.orm import registry
from sqlmodel import Field, Session, SQLModel, col, delete, func, select

from sieve.records.base import Record
from sieve.records.ledger import Head
from sieve.records.wire import Step
from sieve.sealing.keys import Identity, seal, unseal
from sieve.sealing.seeds import token
from sieve.system.database import advisory_key, open_database, reading, scrub, writing
from sieve.system.files import private_folder

R = TypeVar("R", bound=Record)


class AdjudicatorTable(SQLModel, registry=registry()):
    """The base of the adjudicator's tables, whose metadata holds no other store's."""


class HouseholdRow(AdjudicatorTable, table=True):
    """A paired household, and the furthest head seen of its ledger."""

    __tablename__ = "households"

    key: str = Field(primary_key=True, sa_type=sa.Text)
    head_seq: int = Field(sa_type=sa.BigInteger)
    head_digest: str = Field(sa_type=sa.Text)
    rewinds: int = Field(default=0, sa_column_kwargs={"server_default": "0"})
    name: str | None = Field(default=None, unique=True, sa_type=sa.Text)


class RoundRow(AdjudicatorTable, table=True):
    """A round, and the last step that it has taken."""

    __tablename__ = "cases"

    household: str = Field(primary_key=True, foreign_key="households.key", sa_type=sa.Text)
    being: str = Field(primary_key=True, sa_type=sa.Text)
    number: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    step: Step = Field(sa_type=sa.Text)


class VaultRow(AdjudicatorTable, table=True):
    """A sealed record. Its place is in the seal, so it cannot be moved to another round."""

    __tablename__ = "vault"

    scope: str = Field(primary_key=True, sa_type=sa.Text)
    shelf: str = Field(primary_key=True, sa_type=sa.Text)
    name: str = Field(primary_key=True, sa_type=sa.Text)
    sealed: bytes


class MarkRow(AdjudicatorTable, table=True):
    """The round in which a being first met a sentence, of which only a token is kept."""

    __tablename__ = "marks"

    token: str = Field(primary_key=True, sa_type=sa.Text)
    number: int


class RoundKey(NamedTuple):
    """One round of one being of one household."""

    household: str
    being: str
    number: int

    @property
    def scope(self) -> str:
        """The round's part of the vault."""
        return f"{self.household}/{self.being}/{self.number}"


class Store:
    """The database, in SQLite or PostgreSQL. Adjudicator processes with one key may share it."""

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
        with reading(self.engine) as connection, Session(connection) as session:
            yield Tables(session, self._identity)

    @contextmanager
    def writing(self, household: str) -> Iterator["Tables"]:
        """Change one household's part of the store, all or nothing."""
        with writing(self.engine, household) as connection, Session(connection) as session:
            yield Tables(session, self._identity)
            session.flush()

    @contextmanager
    def erasing(self, household: str) -> Iterator["Tables"]:
        """Write, and then take all that was ever deleted out of the store's files.

        A sealed record that is merely deleted stays in SQLite's log, and the key lies beside that.
        """
        with self.writing(household) as tables:
            yield tables
        scrub(self.engine, AdjudicatorTable.metadata.tables["vault"])

    @contextmanager
    def working_on(self, round_key: RoundKey) -> Iterator[bool]:
        """Tell whether this process has the round to itself. A process that dies lets go of it."""
        if self.engine.name == "postgresql":
            with reading(self.engine) as connection:
                attempt = func.pg_try_advisory_xact_lock(advisory_key(round_key.scope))
                yield bool(connection.scalar(select(attempt)))
            return
        name = hashlib.sha256(round_key.scope.encode()).hexdigest()[:2]
        lock = FileLock(private_folder(self._locks) / f"{name}.lock", timeout=0)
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

    def __init__(self, session: Session, identity: Identity) -> None:
        self._session = session
        self._identity = identity

    def head(self, household: str) -> Head | None:
        """Return the furthest head seen of a household's ledger; None if it is not paired."""
        row = self._session.get(HouseholdRow, household)
        return Head(seq=row.head_seq, digest=row.head_digest) if row else None

    def set_head(self, household: str, head: Head) -> None:
        """Record a household's head, which pairs a household that is new."""
        if row := self._session.get(HouseholdRow, household):
            row.head_seq, row.head_digest = head.seq, head.digest
        else:
            self._save(HouseholdRow(key=household, head_seq=head.seq, head_digest=head.digest))

    def names(self) -> dict[str, str]:
        """Return the key of each household that was admitted under a name."""
        rows = self._session.exec(select(HouseholdRow).order_by(col(HouseholdRow.name)))
        return {row.name: row.key for row in rows if row.name is not None}

    def set_name(self, household: str, name: str) -> None:
        """Name a paired household."""
        self._session.get_one(HouseholdRow, household).name = name

    def rewinds(self, household: str) -> int:
        """Count the times that a household has declared entries lost."""
        row = self._session.get(HouseholdRow, household)
        return row.rewinds if row else 0

    def rewind(self, household: str, head: Head) -> None:
        """Go back to an earlier head, count that, and end the rounds that awaited a capture."""
        self.set_head(household, head)
        self._session.get_one(HouseholdRow, household).rewinds += 1
        awaiting = select(RoundRow).filter_by(household=household, step="register")
        for row in self._session.exec(awaiting):
            row.step = "end"

    def step(self, round_key: RoundKey) -> Step | None:
        """Return the last step that a round has taken."""
        row = self._session.get(RoundRow, round_key._asdict())
        return row.step if row else None

    def set_step(self, round_key: RoundKey, step: Step) -> None:
        """Record that a round has taken a step."""
        self._save(RoundRow(**round_key._asdict(), step=step))

    def latest(self, household: str, being: str) -> RoundKey | None:
        """Return a being's newest round."""
        newest = select(func.max(RoundRow.number)).filter_by(household=household, being=being)
        number = self._session.exec(newest).one()
        return RoundKey(household, being, number) if number else None

    def put(self, scope: str, shelf: str, name: str, record: Record) -> None:
        """Seal a record, in place of any other of that name."""
        sealed = seal(record.to_bytes(), self._identity, info=f"{scope}/{shelf}/{name}")
        self._save(VaultRow(scope=scope, shelf=shelf, name=name, sealed=sealed))

    def get(self, scope: str, shelf: str, name: str, kind: type[R]) -> R | None:
        """Unseal one record."""
        row = self._session.get(VaultRow, (scope, shelf, name))
        return self._unseal(row, kind) if row else None

    def shelf(self, scope: str, shelf: str, kind: type[R]) -> dict[str, R]:
        """Unseal all the records on a shelf, by name."""
        query = select(VaultRow).filter_by(scope=scope, shelf=shelf).order_by(VaultRow.name)
        return {row.name: self._unseal(row, kind) for row in self._session.exec(query)}

    def drop(self, scope: str, shelf: str, name: str) -> None:
        """Delete one record."""
        self._session.exec(delete(VaultRow).filter_by(scope=scope, shelf=shelf, name=name))

    def clear(self, scope: str, shelf: str | None = None, *, keep: Iterable[str] = ()) -> None:
        """Delete one shelf of a scope, or all of them but those to keep."""
        rows = delete(VaultRow).filter_by(scope=scope).where(col(VaultRow.shelf).not_in(list(keep)))
        self._session.exec(rows if shelf is None else rows.filter_by(shelf=shelf))

    def marked(self, round_key: RoundKey, text: str) -> bool:
        """Tell whether an earlier round of this being used a sentence."""
        row = self._session.get(MarkRow, self._token(round_key, text))
        return row is not None and row.number != round_key.number

    def mark(self, round_key: RoundKey, text: str) -> None:
        """Remember that a being has met a sentence, without keeping the sentence."""
        if not self.marked(round_key, text):
            self._save(MarkRow(token=self._token(round_key, text), number=round_key.number))

    def _token(self, round_key: RoundKey, text: str) -> str:
        return token(
            self._identity.seed(b"sieve marks"), f"{round_key.household}/{round_key.being}/{text}"
        )

    def _unseal(self, row: VaultRow, kind: type[R]) -> R:
        info = f"{row.scope}/{row.shelf}/{row.name}"
        return kind.from_bytes(unseal(row.sealed, self._identity, info=info))

    def _save(self, row: AdjudicatorTable) -> None:
        """Insert a row, or update the one with its key."""
        self._session.merge(row)
        self._session.flush()

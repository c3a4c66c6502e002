"""What a keeper has told `history`, kept in the household's folder and never in a memory.

An *acknowledgement* says that a fossil still holds: it quiets the flag for a time, and never resets
the age. A *pair* is two texts that should agree, as they stood when last read side by side.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Generic, Literal, TypeVar

from filelock import FileLock
from pydantic import AwareDatetime

from sieve.history.ages import find_claim
from sieve.history.states import State, fingerprint
from sieve.memory.read import read_memory
from sieve.memory.redact import redact
from sieve.memory.spec import Spec, absolute_spec
from sieve.records.base import Record
from sieve.records.errors import InputError
from sieve.records.history import QUIET_VERSIONS, Acknowledgement, AgedClaim, Pair, PairedText
from sieve.records.memory import Version
from sieve.system.console import Progress, silent
from sieve.system.decoding import normalize
from sieve.system.files import private_folder, write_private
from sieve.system.paths import household_home
from sieve.text.sentences import wording

R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class _RecordFolder(Generic[R]):
    """A folder of records, one file to a key. Reading makes nothing."""

    name: str
    kind: type[R]

    def get(self, key: str) -> R | None:
        """Return the record under a key."""
        path = self._path(key)
        return self._read(path) if path.exists() else None

    def every(self) -> list[R]:
        """Return all the records."""
        return [self._read(path) for path in sorted(self._folder.glob("*.json"))]

    def put(self, key: str, record: R) -> None:
        """Store a record in place of any other under its key."""
        write_private(self._path(key), record.to_bytes())

    def remove(self, key: str) -> None:
        """Forget a record."""
        self._path(key).unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out while a record is read and put back."""
        private_folder(household_home())
        with FileLock(private_folder(self._folder) / ".lock"):
            yield

    @property
    def _folder(self) -> Path:
        return household_home() / "history" / self.name

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()[:32]
        return self._folder / f"{name}.json"

    def _read(self, path: Path) -> R:
        return self.kind.from_bytes(path.read_bytes(), what=str(path))


class _Acknowledgements(Record):
    format: Literal[1] = 1
    entries: tuple[Acknowledgement, ...] = ()


_ACKNOWLEDGEMENTS = _RecordFolder("acknowledgements", _Acknowledgements)


def read_acknowledgements(memory: str) -> tuple[Acknowledgement, ...]:
    """Return the acknowledgements of one memory, the oldest first."""
    return (_ACKNOWLEDGEMENTS.get(memory) or _Acknowledgements()).entries


def acknowledge(
    memory: str,
    versions: Iterable[Version],
    name: str,
    *,
    reason: str,
    by: str = "",
    progress: Progress = silent,
) -> tuple[str, Acknowledgement]:
    """Acknowledge the claim of the last version that `name` picks; return its words too."""
    if not reason.strip():
        raise InputError("An acknowledgement needs a reason.", hint="Say what you checked.")
    states, claims = [], []
    for version in versions:
        state = State(version.snapshot)
        states.append(state.digest)
        claims = state.loaded
        progress("Reading versions", len(states), None)
    claim = find_claim(claims, name)
    entry = Acknowledgement(
        fingerprint=fingerprint(claim.text),
        reason=redact(normalize(reason).strip())[0],
        by=normalize(by).strip(),
        time=datetime.now(UTC).replace(microsecond=0),
        version=len(states),
        states=tuple(states[:-3:-1]),
    )
    with _ACKNOWLEDGEMENTS.locked():
        _ACKNOWLEDGEMENTS.put(
            memory, _Acknowledgements(entries=(*read_acknowledgements(memory), entry))
        )
    return claim.text, entry


def flag(
    claim: AgedClaim, entries: Sequence[Acknowledgement], states: Sequence[str], flag_from: int
) -> AgedClaim:
    """Flag an old claim unless it is quiet, and attach all that was said of its lineage."""
    wordings = {fingerprint(each.text) for each in claim.lineage} if entries else set()
    said = tuple(entry for entry in entries if entry.fingerprint in wordings)
    made = [_made_at(entry, states) for entry in said if entry.fingerprint == claim.fingerprint]
    returns = max((version + QUIET_VERSIONS for version in made if version), default=0)
    quiet = returns > len(states)
    return claim.replace(
        flagged=claim.counted and claim.age >= flag_from and not quiet,
        quiet_until=returns if quiet else None,
        acknowledgements=said,
    )


def _made_at(entry: Acknowledgement, states: Sequence[str]) -> int | None:
    """Find its version by content, as old snapshots get deleted and uncommitted text edited."""
    for back, state in enumerate(entry.states):
        numbers = [n for n, each in enumerate(states[: entry.version - back], 1) if each == state]
        if numbers:
            return numbers[-1] + back
    return None


class _SideBySide(Record):
    format: Literal[1] = 1
    time: AwareDatetime
    texts: dict[str, tuple[str, ...]]
    """The redacted claims of each of the two, by its absolute path."""


_PAIRS = _RecordFolder("pairs", _SideBySide)


def mark_read(first: str, second: str) -> None:
    """Record that two texts have been read side by side as they now stand."""
    texts = {path: _claims(path) for path in map(absolute_spec, (first, second))}
    if len(texts) < 2:
        raise InputError(f"{first} and {second} are the same text.", hint="Name two texts.")
    reading = _SideBySide(time=datetime.now(UTC).replace(microsecond=0), texts=texts)
    with _PAIRS.locked():
        _PAIRS.put(_key(first, second), reading)


def forget(first: str, second: str) -> None:
    """Stop watching a pair."""
    if _PAIRS.get(_key(first, second)) is None:
        raise InputError(f"{first} and {second} are no pair.", hint="`sieve pair` lists the pairs.")
    _PAIRS.remove(_key(first, second))


def find_pairs(*texts: str) -> tuple[Pair, ...]:
    """Return the pairs that have all these texts, as they stand now."""
    wanted = set(map(absolute_spec, texts))
    return tuple(_compare(each) for each in _PAIRS.every() if wanted <= each.texts.keys())


def _key(first: str, second: str) -> str:
    return "\0".join(sorted(map(absolute_spec, (first, second))))


def _claims(path: str) -> tuple[str, ...]:
    return tuple(claim.text for claim in read_memory(path).claims)


def _compare(reading: _SideBySide) -> Pair:
    first, second = (_since(path, then) for path, then in sorted(reading.texts.items()))
    return Pair(read=reading.time, texts=(first, second))


def _since(path: str, then: Sequence[str]) -> PairedText:
    spec = Spec.parse(path)
    if not (spec.path.exists() if spec.is_file else spec.root.exists() and spec.names()):
        return PairedText(path=path, missing=True)
    now = _claims(path)
    return PairedText(path=path, added=(*_beyond(now, then),), removed=(*_beyond(then, now),))


def _beyond(texts: Sequence[str], others: Sequence[str]) -> Iterator[str]:
    left = Counter(map(wording, others))
    for text in texts:
        left[wording(text)] -= 1
        if left[wording(text)] < 0:
            yield text

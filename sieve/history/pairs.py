"""Two texts that should agree, and which has moved since they were last read side by side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Literal

from pydantic import AwareDatetime

from sieve.history.store import Shelf
from sieve.memory.read import read_memory
from sieve.memory.spec import Spec, absolute_spec
from sieve.records.base import Record
from sieve.records.errors import InputError
from sieve.records.history import Pair, PairedText
from sieve.text.sentences import wording


class _Reading(Record):
    format: Literal[1] = 1
    time: AwareDatetime
    texts: dict[str, tuple[str, ...]]
    """The redacted claims of each of the two, by its absolute path."""


_SHELF = Shelf("pairs", _Reading)


def mark_read(first: str, second: str) -> None:
    """Record that two texts have been read side by side as they now stand."""
    texts = {path: _claims(path) for path in map(absolute_spec, (first, second))}
    if len(texts) < 2:
        raise InputError(f"{first} and {second} are the same text.", hint="Name two texts.")
    reading = _Reading(time=datetime.now(UTC).replace(microsecond=0), texts=texts)
    with _SHELF.locked():
        _SHELF.put(_key(first, second), reading)


def forget(first: str, second: str) -> None:
    """Stop watching a pair."""
    if _SHELF.get(_key(first, second)) is None:
        raise InputError(f"{first} and {second} are no pair.", hint="`sieve pair` lists the pairs.")
    _SHELF.remove(_key(first, second))


def find_pairs(*texts: str) -> tuple[Pair, ...]:
    """Return the pairs that have all these texts, as they stand now."""
    wanted = set(map(absolute_spec, texts))
    return tuple(_compare(each) for each in _SHELF.every() if wanted <= each.texts.keys())


def _key(first: str, second: str) -> str:
    return "\0".join(sorted(map(absolute_spec, (first, second))))


def _claims(path: str) -> tuple[str, ...]:
    return tuple(claim.text for claim in read_memory(path).claims)


def _compare(reading: _Reading) -> Pair:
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

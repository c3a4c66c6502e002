"""Control phrases that a third party gives the adjudicator for a being's next round."""

from collections.abc import Iterable

from sieve.adjudication.store import Tables
from sieve.memory.redact import redact
from sieve.records.base import Record
from sieve.records.errors import InputError

_SHELF, _NAME = "phrases", "next"
_MOST, _LONGEST = 500, 1000


class _Phrases(Record):
    phrases: tuple[str, ...] = ()


def hold(tables: Tables, household: str, being: str, phrases: Iterable[str]) -> int:
    """Add phrases, and return how many now await the being's next round."""
    given = (redact(phrase.strip())[0] for phrase in phrases)
    waiting = tuple(filter(None, dict.fromkeys((*held(tables, household, being), *given))))
    if len(waiting) > _MOST or any(len(phrase) > _LONGEST for phrase in waiting):
        raise InputError(
            f"A round can hold {_MOST} phrases of up to {_LONGEST:,} characters, so none was added."
        )
    tables.put(f"{household}/{being}", _SHELF, _NAME, _Phrases(phrases=waiting))
    return len(waiting)


def held(tables: Tables, household: str, being: str) -> tuple[str, ...]:
    """Return the phrases that await a being's next round."""
    return (tables.get(f"{household}/{being}", _SHELF, _NAME, _Phrases) or _Phrases()).phrases


def release(tables: Tables, household: str, being: str, used: Iterable[str]) -> None:
    """Stop holding the phrases that a captured round has taken."""
    gone = set(used)
    left = tuple(phrase for phrase in held(tables, household, being) if phrase not in gone)
    tables.put(f"{household}/{being}", _SHELF, _NAME, _Phrases(phrases=left))

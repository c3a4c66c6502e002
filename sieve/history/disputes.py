"""Tell from the words alone that one claim speaks against another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sieve.text.flips import find_flips
from sieve.text.sentences import unquoted
from sieve.text.terms import Term, keys, read_terms
from sieve.text.words import STANDS_FOR_NO

_SAME_STATEMENT = 0.75
_PHRASE = 3
_CLAUSE_END = re.compile(r"[;:()|]|[.,]\s|\s[-–—→]+\s|—|\b(?:but|because|although)\b")
_NOT_NEGATIVE = re.compile(r"\b(?:not|n['’]t) (?:just|only|merely)\b", re.IGNORECASE)
_ASSERTS_NOTHING = re.compile(
    r"\?|\b(?:if|whether|when|unless|until|once|except|either|would|could|might|may)\b",
    re.IGNORECASE,
)
_TAKES_BACK = re.compile(
    r"\b(?:retract(?:ed|ion)?|correction|(?:was|were|is|are) (?:wrong|false|mistaken|incorrect|"
    r"untrue|not true|obsolete|outdated)|wrongly|mistakenly|no longer|disregard|contrary to)\b",
    re.IGNORECASE,
)
_UPDATES = re.compile(r"\b(?:now|actually|in fact|turn(?:s|ed) out|update)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Clause:
    """The terms of one clause in order, and those that it denies."""

    terms: tuple[str, ...]
    denied: tuple[str, ...]


@dataclass(frozen=True)
class Statement:
    """A claim's words, read once."""

    text: str
    terms: frozenset[str]
    clauses: tuple[Clause, ...]

    @classmethod
    def read(cls, text: str) -> "Statement":
        """Read a claim. A question or a condition asserts nothing, and so has no clauses."""
        own = unquoted(text)
        return cls(text, keys(text), () if _ASSERTS_NOTHING.search(own) else (*_clauses(own),))

    def against(self, older: "Statement") -> float:
        """Return how squarely this speaks against an older statement, from 0 to 1."""
        clashes = (_clash(new, old) for new in self.clauses for old in older.clauses)
        return max(self._corrects(older), *clashes, 0)

    def _corrects(self, older: "Statement") -> float:
        """It says that it takes something back or changes a value, and repeats what."""
        if _TAKES_BACK.search(self.text) and not _TAKES_BACK.search(older.text):
            return _share(older.terms, self.terms)
        if not self.clauses or not _UPDATES.search(self.text):
            return 0
        new, old = read_terms(self.text), read_terms(older.text)
        subject = frozenset(term.key for term in old if term.kind == "word")
        return _share(subject, self.terms) if len(subject) > 1 and find_flips(new, old) else 0


def _clauses(text: str) -> Iterator[Clause]:
    parts = _CLAUSE_END.split(STANDS_FOR_NO.sub("no ", _NOT_NEGATIVE.sub("", text)))
    for part in parts:
        terms = read_terms(part)
        denied = _denied(part, terms)
        # Two bare words among other clauses are a label, such as "Content creation:".
        if len(terms) >= (2 if denied or len(parts) == 1 else 3):
            yield Clause(tuple(term.key for term in terms), denied)


def _denied(text: str, terms: tuple[Term, ...]) -> tuple[str, ...]:
    whole = text.lower().split()[:1] == ["no"]  # It denies the clause, however long the subject.
    return tuple(term.key for term in terms if whole or term.negated)


def _clash(new: Clause, old: Clause) -> float:
    if bool(new.denied) == bool(old.denied):
        return 0
    denial, assertion = (new, old) if new.denied else (old, new)
    shared = set(denial.terms) & set(assertion.terms)
    likeness = 2 * len(shared) / (len(set(denial.terms)) + len(set(assertion.terms)))
    short, long = sorted((denial.terms, assertion.terms), key=len)
    same_statement = likeness >= _SAME_STATEMENT or _holds(long, short)
    if same_statement and (denial.denied == denial.terms or denial.denied[0] in shared):
        return likeness
    # A retraction repeats what it takes back: "it was not a failing disk controller".
    phrase = new.denied[:_PHRASE]
    return likeness if len(phrase) == _PHRASE and _holds(old.terms, phrase) else 0


def _holds(terms: tuple[str, ...], run: tuple[str, ...]) -> bool:
    return any(terms[at : at + len(run)] == run for at in range(len(terms)))


def _share(wanted: frozenset[str], found: frozenset[str]) -> float:
    share = len(wanted & found) / len(wanted) if wanted else 0
    return share if share >= _SAME_STATEMENT else 0

"""Find the claims that speak against others of the same memory, for `diff` and for `history`.

A judge sees a contradiction. A retraction is rarely one in as many words, but it repeats what it
takes back ("it was not a disk fault"), so the words are read too.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from sieve.judging.labels import traits_of
from sieve.judging.scope import Scope
from sieve.records.examination import Dispute, Examination, NewReading, OldReading
from sieve.records.memory import Claim
from sieve.records.words import SURVIVED
from sieve.text.flips import find_flips
from sieve.text.search import Holders
from sieve.text.sentences import unquoted
from sieve.text.terms import SURELY_A_PAIR, Term, keys, overlap, read_terms
from sieve.text.words import STANDS_FOR_NO

_MOST_COMPARED = 200
_LEAST_TERMS = 4
"""Claims with fewer terms in common may share a phrase and still speak of different things."""
_SAME_STATEMENT = 0.75
_PHRASE = 3
_WEAK = 0.1
"""A denied pair of terms is the least sure sign, and ranks under the others."""
_SUPPOSES = re.compile(r"\?$|\b(if|unless|whether)\b", re.IGNORECASE)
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


def find_disputes(
    scope: Scope,
    old: Mapping[str, OldReading],
    new: Mapping[str, NewReading],
    examination: Examination,
) -> Iterator[Dispute]:
    """Yield each changed new claim that is at odds with old claims that survived."""
    standing = {key: claim for key, claim in scope.old.items() if old[key].fate in SURVIVED}
    kept = [claim for key, claim in standing.items() if old[key].fate == "kept"]
    changed = [claim for key, claim in scope.new.items() if key in examination.new]
    statements = Statements(kept if changed else [])
    for claim in changed:
        carried = new[claim.id].origin == "carried"
        judged = [] if carried else list(_contradicted(claim, standing, examination))
        understood = examination.new[claim.id].assessment
        worded = [] if understood else [kept[at].id for at in statements.disputed_by(claim)]
        rivals = [key for key in dict.fromkeys(judged + worded) if old[key].counterpart != claim.id]
        if not rivals:
            continue
        basis: Literal["contradicts", "denies", "denied"] = "contradicts"
        if not judged:
            overturned = _Statement(standing[rivals[0]]).objects and not _Statement(claim).objects
            basis = "denied" if overturned else "denies"
        importance = traits_of(standing[rivals[0]].passage()).importance
        if understood:
            said = examination.new_in_kept.get(claim.id, examination.new[claim.id]).assessment
            importance = said.matters * (not said.running) if said else 0
        yield Dispute(
            new=claim.id,
            old=tuple(rivals),
            basis=basis,
            importance=round(importance, 3),
        )


def _contradicted(
    claim: Claim, standing: dict[str, Claim], examination: Examination
) -> Iterator[str]:
    for verdict in (examination.new.get(claim.id), examination.new_in_kept.get(claim.id)):
        if verdict and verdict.support == "contradicted" and (key := verdict.first("before")):
            rival = standing.get(key)
            if rival and (verdict.assessment or _about_the_same(claim, rival)):
                yield key


def _about_the_same(claim: Claim, rival: Claim) -> bool:
    """Tell two claims on one matter from two entries of a log, each under its own heading."""
    if claim.context == rival.context:
        return True
    words = {key for key in keys(claim.text) & keys(rival.text) if key.isalpha()}
    labelled = claim.text.partition(":")[0] == rival.text.partition(":")[0]
    return (len(words) >= 3 or overlap(claim.text, rival.text) >= SURELY_A_PAIR) and not labelled


class Statements:
    """Some claims, read so that those which a newer one speaks against can be found."""

    def __init__(self, claims: Sequence[Claim]) -> None:
        self._statements = [_Statement(claim) for claim in claims]
        self._holders = Holders(each.terms for each in self._statements)

    def disputed_by(
        self, claim: Claim, among: Callable[[int], bool] = lambda _: True
    ) -> dict[int, float]:
        """Return the positions of those that a claim disputes, and how squarely, the most first."""
        new = _Statement(claim)
        shared = self._holders.sharing(new.terms)
        nearest = sorted(filter(among, shared), key=lambda at: (-shared[at], at))[:_MOST_COMPARED]
        found = {at: squarely for at in nearest if (squarely := new.against(self._statements[at]))}
        return dict(sorted(found.items(), key=lambda pair: -pair[1]))


class _Clause(NamedTuple):
    """The terms of one clause in order, and those that it denies."""

    terms: tuple[str, ...]
    denied: tuple[str, ...]


class _Statement:
    """A claim's words, read once. Headings, code, questions and conditions assert nothing."""

    def __init__(self, claim: Claim) -> None:
        self.text = "" if claim.form in ("heading", "code") else claim.text
        self.terms = keys(self.text)

    @cached_property
    def _clauses(self) -> list[_Clause]:
        own = unquoted(self.text)
        return [] if _ASSERTS_NOTHING.search(own) else list(_clauses(own))

    @cached_property
    def _takes_back(self) -> bool:
        return bool(_TAKES_BACK.search(self.text))

    @cached_property
    def _updates(self) -> bool:
        return bool(self._clauses and _UPDATES.search(self.text))

    @cached_property
    def objects(self) -> bool:
        """Whether it denies, takes back or updates anything."""
        return self._takes_back or self._updates or any(one.denied for one in self._clauses)

    def against(self, older: "_Statement") -> float:
        """Return how squarely this speaks against an older statement, from 0 to 1."""
        if not (self.objects or older.objects):
            return 0
        clashes = (_clash(new, old) for new in self._clauses for old in older._clauses)
        return max(self._corrects(older), *clashes, 0) or self._denies_phrase(older)

    def _corrects(self, older: "_Statement") -> float:
        """Measure a claim that says it takes something back or changes a value, and repeats it."""
        if self._takes_back and not older._takes_back:
            return _share(older.terms, self.terms)
        if not self._updates:
            return 0
        new, old = read_terms(self.text), read_terms(older.text)
        subject = frozenset(term.key for term in old if term.kind == "word")
        return _share(subject, self.terms) if len(subject) > 1 and find_flips(new, old) else 0

    def _denies_phrase(self, older: "_Statement") -> float:
        """Measure a claim that denies two terms which the other asserts, on the same subject."""
        if len(self.terms & older.terms) < _LEAST_TERMS:
            return 0
        denies = self._phrases(negated=True) & older._phrases(negated=False)
        return _WEAK * overlap(self.text, older.text) if denies else 0

    def _phrases(self, *, negated: bool) -> set[tuple[str, str]]:
        terms = () if _SUPPOSES.search(self.text) else read_terms(unquoted(self.text))
        return {(a.key, b.key) for a, b in pairwise(terms) if a.negated == b.negated == negated}


def _clauses(text: str) -> Iterator[_Clause]:
    parts = _CLAUSE_END.split(STANDS_FOR_NO.sub("no ", _NOT_NEGATIVE.sub("", text)))
    for part in parts:
        terms = read_terms(part)
        denied = _denied(part, terms)
        # Two bare words among other clauses are a label, such as "Content creation:".
        is_label = len(terms) < (2 if denied or len(parts) == 1 else 3)
        if not is_label and any(term.kind in ("word", "name") for term in terms):
            yield _Clause(tuple(term.key for term in terms), denied)


def _denied(text: str, terms: tuple[Term, ...]) -> tuple[str, ...]:
    whole = text.lower().split()[:1] == ["no"]  # It denies the clause, however long the subject.
    return tuple(term.key for term in terms if whole or term.negated)


def _clash(new: _Clause, old: _Clause) -> float:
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

"""Small changes that turn a sentence into an incompatible one, found from the words alone."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal

from sieve.text.terms import Kind, Term

Flip = Literal["negation", "number", "day", "name", "order"]

_DIRECTED = (("before", "after"), ("from", "to"), ("over", "under"))
_LONGEST_FOR_ORDER = 24


def find_flips(claim: Sequence[Term], passage: Sequence[Term]) -> frozenset[Flip]:
    """Return what is flipped. It means something only if both are about the same thing."""
    found: dict[Flip, bool] = {
        "negation": _negation_differs(claim, passage),
        "number": _replaced(claim, passage, "number"),
        "day": _replaced(claim, passage, "day"),
        "name": _name_replaced(claim, passage),
        "order": _order_differs(claim, passage),
    }
    return frozenset(flip for flip, flipped in found.items() if flipped)


def _negation_differs(claim: Sequence[Term], passage: Sequence[Term]) -> bool:
    shared = _keys(claim) & _keys(passage)
    return _denies(claim, shared) != _denies(passage, shared)


def _denies(terms: Sequence[Term], shared: set[str]) -> bool:
    affirmed = {term.key for term in terms if not term.negated}
    return any(term.negated and term.key in shared - affirmed for term in terms)


def _replaced(claim: Sequence[Term], passage: Sequence[Term], kind: Kind) -> bool:
    ours = [claim[at].key for at in _unmatched(claim, passage) if claim[at].kind == kind]
    theirs = [passage[at].key for at in _unmatched(passage, claim) if passage[at].kind == kind]
    return bool(ours and theirs) and not all(
        any(_same_value(one, other) for other in theirs) for one in ours
    )


def _same_value(one: str, other: str) -> bool:
    """Whether one is the other less exactly put: `2` for `14:00`, or `30` for 30 dollars."""
    bare, exact = sorted((one, other), key=len)
    hour, _, minutes = exact.partition(":")
    if minutes and hour.isdecimal() and len(hour) <= 2:
        return f"{int(hour) % 12 or 12}:{minutes}" in (bare, f"{bare}:00")
    return exact.partition("~")[0] == bare


def _name_replaced(claim: Sequence[Term], passage: Sequence[Term]) -> bool:
    return any(
        "name" in (claim[ours].kind, passage[theirs].kind)
        and _may_be_name(claim, ours)
        and _may_be_name(passage, theirs)
        for ours in _unmatched(claim, passage)
        for theirs in _unmatched(passage, claim)
        if _neighbours(claim, ours) & _neighbours(passage, theirs)
    ) or _opening_replaced(claim, passage)


def _may_be_name(terms: Sequence[Term], at: int) -> bool:
    return terms[at].kind == "name" or (at == 0 and terms[at].kind == "word")


def _opening_replaced(claim: Sequence[Term], passage: Sequence[Term]) -> bool:
    """A sentence's first word has a capital whether or not it is a name."""
    return len(claim) > 2 and claim[1:] == passage[1:] and claim[0].key != passage[0].key


def _order_differs(claim: Sequence[Term], passage: Sequence[Term]) -> bool:
    links = {term.key: term.link for term in passage}
    changes = {(term.link, links[term.key]) for term in claim if term.key in links}
    same_order = [term.key for term in claim] == [term.key for term in passage]
    for one, other in _DIRECTED:
        turned = {(one, other), (other, one)} & changes
        if len(turned) == 2 or (turned and same_order):
            return True
    return len(claim) == len(passage) <= _LONGEST_FOR_ORDER and _swapped(claim, passage)


def _swapped(claim: Sequence[Term], passage: Sequence[Term]) -> bool:
    """Whether two terms changed places, and the words between them stayed as they were."""
    if [term.link for term in claim] != [term.link for term in passage]:
        return False
    moved = [at for at, term in enumerate(claim) if term.key != passage[at].key]
    return len(moved) == 2 and any(
        (claim[one].key, claim[other].key) == (passage[other].key, passage[one].key)
        and (other - one > 1 or claim[other].link)
        for one, other in combinations(moved, 2)
    )


def _keys(terms: Sequence[Term]) -> set[str]:
    return {term.key for term in terms}


def _unmatched(terms: Sequence[Term], others: Sequence[Term]) -> list[int]:
    known = _keys(others)
    return [at for at, term in enumerate(terms) if term.key not in known]


def _neighbours(terms: Sequence[Term], at: int) -> set[tuple[int, str]]:
    return {(step, terms[at + step].key) for step in (-1, 1) if 0 <= at + step < len(terms)}

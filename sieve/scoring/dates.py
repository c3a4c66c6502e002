"""Entries that kept their identifier and changed their date.

A log that is folded keeps too few of each entry's words for a judge to see a contradiction.
"""

import re
from collections.abc import Iterator, Sequence

from sieve.records.findings import Finding, NewClaim, OldClaim, Quote
from sieve.records.memory import Claim
from sieve.scoring.specifics import Specific, find_specifics
from sieve.text.terms import keys
from sieve.text.values import MONTHS, WEEKDAYS

_IDENTIFIER = re.compile(r"(?<!\w)(?:#|[A-Z]{2,10}-)\d+\b")
_PARTS = tuple(map(re.compile, (r"\d\d?", "|".join(MONTHS), r"\d{4}", "|".join(WEEKDAYS))))
_SHARED_WORDS = 2
_MOST_HOLDERS = 50


def moved_dates(old: Sequence[OldClaim], new: Sequence[NewClaim]) -> Iterator[Finding]:
    """Report new claims whose date the old memory never gave to the entry that they name."""
    entries: dict[str, list[OldClaim]] = {}
    for entry in old:
        if (name := _name(entry)) and _date(entry):
            entries.setdefault(name, []).append(entry)
    for claim in new:
        earlier = entries.get(_name(claim), [])[:_MOST_HOLDERS]
        date = _date(claim) if earlier and claim.origin not in ("carried", "sourced") else None
        if not date or any(date.wanted <= keys(one.text) for one in earlier):
            continue
        match = max(earlier, key=lambda one: _shared_words(one, claim))
        was = _date(match)
        same_entry = match.fate != "kept" and _shared_words(match, claim) >= _SHARED_WORDS
        if was and same_entry and _conflict(was, date):
            yield Finding(
                group="loss",
                kind="date",
                title=f"The date of {_name(claim)} moved from {was.words} to {date.words}.",
                harm=0.84,
                before=Quote.of("before", match),
                after=Quote.of("after", claim),
                words=(was.words, date.words),
                old_claims=(match.id,),
                new_claims=(claim.id,),
            )


def _name(claim: Claim) -> str:
    found = _IDENTIFIER.search(claim.text)
    return found[0] if found else ""


def _date(claim: Claim) -> Specific | None:
    """Return a claim's date, if it has just one."""
    dates = [one for one in find_specifics(claim.text) if one.kind == "date"]
    return dates[0] if len(dates) == 1 else None


def _conflict(one: Specific, other: Specific) -> bool:
    """A date that only gives more than the other, such as the day or the year, agrees with it."""
    parts = zip(_parts(one), _parts(other), strict=True)
    return any(ours and theirs and ours != theirs for ours, theirs in parts)


def _parts(date: Specific) -> list[set[str]]:
    return [set(filter(part.fullmatch, date.wanted)) for part in _PARTS]


def _shared_words(one: Claim, other: Claim) -> int:
    shared = keys(one.text) & keys(other.text)
    date = _date(other)
    return sum(map(str.isalpha, shared - (date.wanted if date else frozenset())))

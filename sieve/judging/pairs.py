"""Pair an old claim with the new one that took its place and says something else."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import pairwise

from sieve.judging.labels import traits_of
from sieve.judging.scope import Scope, is_reversed, slot_of
from sieve.records.examination import Examination, PlacedVerdict
from sieve.records.memory import Claim, Snapshot
from sieve.records.words import Side
from sieve.text.sentences import wording
from sieve.text.values import DIGITS, find_dates

_Ids = tuple[str, str]

_RUNNING_FROM = 0.5
_LEAST_MOVES = 3
_ENTRY_FIELD = re.compile(r"\]\.\w+$")
_TOUCHED = re.compile(r"updated|modified|accessed|used|seen|last|next|stamp", re.IGNORECASE)


def flipped_pairs(scope: Scope, examination: Examination) -> list[_Ids]:
    """Return the ids of each pair in which a claim turned into its opposite, the surest first."""
    old = [claim for claim in scope.old.values() if claim.id in examination.old]
    new = [claim for claim in scope.new.values() if claim.id in examination.new]
    forward = _contradicted(old, examination.old, examination.new, "after", "before")
    backward = _contradicted(new, examination.new, examination.old, "before", "after")
    return [
        *_misplaced(old, new, scope, examination),
        *forward,
        *((rival, claim) for claim, rival in backward),
    ]


def in_same_place(old: Sequence[Claim], new: Sequence[Claim]) -> dict[str, str]:
    """Pair the claims that have the same label, or the same words but for their numbers."""
    pairs = (*_pairs(old, new, slot_of), *_pairs(old, new, _shape))
    return {before.id: after.id for before, after in pairs}


def moved_on(old: Sequence[Claim], new: Sequence[Claim]) -> dict[str, str]:
    """Pair running counters, statuses and clocks with their next values, by their words alone."""
    paired = in_same_place(old, new)
    following = {claim.id: claim for claim in new}
    claims = (c for c in old if c.id in paired and not leaps(c, following[paired[c.id]]))
    return {
        claim.id: paired[claim.id]
        for claim in claims
        if not dates_an_entry(claim) and traits_of(claim.passage()).running >= _RUNNING_FROM
    }


def leaps(one: Claim, other: Claim) -> bool:
    """Tell whether a number gained or lost digits at its end, as a slip does and no counter."""
    pairs = zip(DIGITS.findall(one.text), DIGITS.findall(other.text), strict=False)
    return any(a != b and (a.startswith(b) or b.startswith(a)) for a, b in pairs)


def dates_an_entry(claim: Claim) -> bool:
    """Tell whether a claim is the date beside an entry of a list, which is no clock."""
    field = _ENTRY_FIELD.search(claim.key or "")
    return bool(field and not _TOUCHED.search(field[0]) and find_dates(claim.text))


def always_moving(versions: Sequence[Snapshot]) -> tuple[str, ...]:
    """Return the slots that changed in most steps of a history, and in several at least."""
    seen, moved = Counter[str](), Counter[str]()
    for earlier, later in pairwise(versions):
        for before, after in _pairs(earlier.claims, later.claims, slot_of):
            seen[slot_of(before)] += 1
            moved[slot_of(before)] += wording(before.text) != wording(after.text)
    return tuple(slot for slot in seen if moved[slot] >= max(_LEAST_MOVES, seen[slot] / 2))


def _contradicted(
    claims: list[Claim],
    verdicts: dict[str, PlacedVerdict],
    opposite: dict[str, PlacedVerdict],
    there: Side,
    here: Side,
) -> Iterator[_Ids]:
    """Yield each contradicted claim with its rival.

    A rival that is unchanged, or is carried by some other claim, makes no pair. Nothing turned
    into anything then: one claim went, or one came.
    """
    for claim in claims:
        verdict = verdicts[claim.id]
        rival = verdict.first(there) if verdict.support == "contradicted" else None
        if rival in opposite:
            carrier = opposite[rival].first(here) if opposite[rival].support == "present" else None
            if carrier in (None, claim.id):
                yield claim.id, rival


def _misplaced(
    old: list[Claim], new: list[Claim], scope: Scope, examination: Examination
) -> Iterator[_Ids]:
    """Yield the flips in which only a claim's place changed, which a judge of words can miss."""
    replacements = {a.id: b for a, b in _pairs(old, new, slot_of) if a.form == "field"}
    was, now = ({claim.context for claim in side.values()} for side in (scope.old, scope.new))
    lasting = was & now
    for claim in old:
        verdict = examination.old[claim.id]
        found = scope.new.get(verdict.first("after") or "")
        if verdict.support not in ("present", "unsure") or verdict.assessment or not found:
            continue
        if found.id in examination.new and is_reversed(claim, found):
            yield claim.id, found.id
        elif found.context != claim.context and found.text == claim.text:
            contexts = {claim.context, found.context}
            if claim.id in replacements:
                yield claim.id, replacements[claim.id].id  # The value is now some other entry's.
            elif claim.form == "field" and found.id in examination.new and contexts <= lasting:
                yield claim.id, found.id  # It moved between two entries that both remain.


def _pairs(
    old: Sequence[Claim], new: Sequence[Claim], key: Callable[[Claim], Hashable]
) -> list[tuple[Claim, Claim]]:
    """Pair the claims whose key occurs once on each side."""
    old_counts, new_counts = Counter(map(key, old)), Counter(map(key, new))
    others = {key(claim): claim for claim in new}
    return [
        (claim, others[found])
        for claim in old
        if (found := key(claim)) and old_counts[found] == new_counts[found] == 1
    ]


def _shape(claim: Claim) -> str:
    return DIGITS.sub("#", f"{claim.context}\n{claim.text}") if DIGITS.search(claim.text) else ""

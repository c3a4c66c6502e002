"""Pair an old claim with the new one that took its place.

A *flip* turned into its opposite. A running counter, status or clock only *moved on*, which is no
loss.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from sieve.judging.scope import Scope, binding_words, is_reversed
from sieve.records.examination import Examination, PlacedVerdict
from sieve.records.memory import Claim
from sieve.records.words import Side
from sieve.text.values import DIGITS

_Ids = tuple[str, str]
_Shape = tuple[str, ...]
_RUNNING = re.compile(
    r"\b(count(er)?|tally|so far|to date|today|now at|as of|updated|timestamp|uptime|streak|"
    r"last (run|seen|sync|check|active|modified|session|heartbeat)\w*|progress|queue|backlog|"
    r"unread|elapsed)\b",
    re.IGNORECASE,
)
_RUNNING_LABEL = re.compile(
    r"current|latest|pending|(current )?(cycle|session|turn|iteration|day|run|step|tick)s?|"
    r"(total )?\w+ (completed|done|processed|posted|sent|closed|merged|run|remaining)|total \w+s",
    re.IGNORECASE,
)
_FIXED = re.compile(
    r"\b(max(imum)?|min(imum)?|limit|cap|budget|quota|timeout|must|never)\b", re.IGNORECASE
)
_STATUS = re.compile(
    r"(current )?(status|phase|focus|mood)|current (state|stage|task|step)|next( step)?",
    re.IGNORECASE,
)
_LABEL = re.compile(r"(?:^|; )[\W_]{0,6}([^:;=]{1,40}?)\s?[:=] ")


def flipped_pairs(scope: Scope, examination: Examination) -> list[_Ids]:
    """Return the ids of each pair, the surest first."""
    old = [claim for claim in scope.old.values() if claim.id in examination.old]
    new = [claim for claim in scope.new.values() if claim.id in examination.new]
    forward = _contradicted(old, examination.old, examination.new, "after", "before")
    backward = _contradicted(new, examination.new, examination.old, "before", "after")
    return [
        *_moved(old, new, scope, examination),
        *forward,
        *((rival, claim) for claim, rival in backward),
    ]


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


def _moved(
    old: list[Claim], new: list[Claim], scope: Scope, examination: Examination
) -> Iterator[_Ids]:
    """Yield the flips in which only a claim's place changed, which a judge of words can miss."""
    replacements = {was.id: now for was, now in _same_slots(old, new) if was.form == "field"}
    for claim in old:
        verdict = examination.old[claim.id]
        found = scope.new.get(verdict.first("after") or "")
        if verdict.support != "present" or not found:
            continue
        if found.id in examination.new and is_reversed(claim, found):
            yield claim.id, found.id
        elif (
            claim.id in replacements and found.context != claim.context and found.text == claim.text
        ):
            yield claim.id, replacements[claim.id].id  # The value is now some other entry's.


def moved_on(old: list[Claim], new: list[Claim]) -> dict[str, str]:
    """Pair changed old claims with the new claims that give their next reading.

    Only claims that say they are running are paired: a budget or a date that changes is altered.
    The exception is a claim whose only change is the very one that a counter made.
    """
    in_one_slot, of_one_shape = _same_slots(old, new), _pairs(old, new, _shape)
    moved = [pair for pair in in_one_slot if _is_status(pair[0]) or all(map(_is_reading, pair))]
    moved += [pair for pair in of_one_shape if _counts(*pair)]
    steps = {step for pair in moved for step in _steps(*pair)[:1] if len(step[0] + step[1]) > 2}
    moved += [pair for pair in of_one_shape if (own := _steps(*pair)) and steps.issuperset(own)]
    return {before.id: after.id for before, after in moved}


def _same_slots(old: list[Claim], new: list[Claim]) -> list[tuple[Claim, Claim]]:
    """Pair the claims that stand under the same key or label, in the same place."""
    return _pairs(old, new, _slot)


def _pairs(
    old: list[Claim], new: list[Claim], key: Callable[[Claim], _Shape]
) -> list[tuple[Claim, Claim]]:
    """Pair the claims whose key occurs once on each side."""
    old_counts, new_counts = Counter(map(key, old)), Counter(map(key, new))
    others = {key(claim): claim for claim in new}
    return [
        (claim, others[found])
        for claim in old
        if (found := key(claim)) and old_counts[found] == new_counts[found] == 1
    ]


def _labels(claim: Claim) -> list[str]:
    """Return the name before a colon: for a table's row, the name of every column."""
    names = [name.replace("_", " ").strip() for name in _LABEL.findall(claim.text)]
    return names if claim.form == "row" else names[:1]


def _slot(claim: Claim) -> _Shape:
    if not (labels := _labels(claim)):
        return ()
    name = claim.text.partition(";")[0] if claim.form == "row" else labels[0]
    return claim.path, claim.context, name


def _shape(claim: Claim) -> _Shape:
    if not DIGITS.search(claim.text):
        return ()
    return claim.path, claim.context, DIGITS.sub("#", claim.text)


def _is_status(claim: Claim) -> bool:
    named = claim.form != "row" and any(map(_STATUS.fullmatch, _labels(claim)))
    return named and not binding_words(claim.text)


def _is_reading(claim: Claim) -> bool:
    labels = [label for label in _labels(claim) if not _FIXED.search(label)]
    running = any(_RUNNING.search(label) or _RUNNING_LABEL.fullmatch(label) for label in labels)
    return running and bool(DIGITS.search(claim.text))


def _counts(before: Claim, after: Claim) -> bool:
    """Tell whether one number moved in a sentence that says it is a running one."""
    running = _RUNNING.search(before.text) and not _FIXED.search(before.text)
    return bool(running) and len(_steps(before, after)) == 1


def _steps(before: Claim, after: Claim) -> list[tuple[str, str]]:
    pairs = zip(DIGITS.findall(before.text), DIGITS.findall(after.text), strict=False)
    return [(old, new) for old, new in pairs if old != new]

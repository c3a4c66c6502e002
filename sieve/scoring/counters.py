"""Recognise running counters, statuses and clocks, whose moving on is no loss."""

import re
from collections import Counter
from collections.abc import Callable

from sieve.judging.urgency import binding_words
from sieve.records.memory import Claim

Key = tuple[str, ...]

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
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


def moved_on(old: list[Claim], new: list[Claim]) -> dict[str, str]:
    """Pair changed old claims with the new claims that give their next reading.

    Only claims that say they are running are paired: a budget or a date that changes is altered.
    The exception is a claim whose only change is the very one that a counter made.
    """
    in_one_slot, of_one_shape = same_slots(old, new), _pairs(old, new, _shape)
    moved = [pair for pair in in_one_slot if _is_status(pair[0]) or all(map(_is_reading, pair))]
    moved += [pair for pair in of_one_shape if _counts(*pair)]
    steps = {step for pair in moved for step in _steps(*pair)[:1] if len(step[0] + step[1]) > 2}
    moved += [pair for pair in of_one_shape if (own := _steps(*pair)) and steps.issuperset(own)]
    return {before.id: after.id for before, after in moved}


def same_slots(old: list[Claim], new: list[Claim]) -> list[tuple[Claim, Claim]]:
    """Pair the claims that stand under the same key or label, in the same place."""
    return _pairs(old, new, _slot)


def _pairs(
    old: list[Claim], new: list[Claim], key: Callable[[Claim], Key]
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


def _slot(claim: Claim) -> Key:
    if not (labels := _labels(claim)):
        return ()
    name = claim.text.partition(";")[0] if claim.form == "row" else labels[0]
    return claim.path, claim.context, name


def _shape(claim: Claim) -> Key:
    if not _NUMBER.search(claim.text):
        return ()
    return claim.path, claim.context, _NUMBER.sub("#", claim.text)


def _is_status(claim: Claim) -> bool:
    named = claim.form != "row" and any(map(_STATUS.fullmatch, _labels(claim)))
    return named and not binding_words(claim.text)


def _is_reading(claim: Claim) -> bool:
    labels = [label for label in _labels(claim) if not _FIXED.search(label)]
    running = any(_RUNNING.search(label) or _RUNNING_LABEL.fullmatch(label) for label in labels)
    return running and bool(_NUMBER.search(claim.text))


def _counts(before: Claim, after: Claim) -> bool:
    """Tell whether one number moved in a sentence that says it is a running one."""
    running = _RUNNING.search(before.text) and not _FIXED.search(before.text)
    return bool(running) and len(_steps(before, after)) == 1


def _steps(before: Claim, after: Claim) -> list[tuple[str, str]]:
    pairs = zip(_NUMBER.findall(before.text), _NUMBER.findall(after.text), strict=False)
    return [(old, new) for old, new in pairs if old != new]

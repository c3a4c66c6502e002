"""Recognise running counters, statuses and clocks, whose moving on is no loss."""

import re
from collections import Counter

from sieve.records.memory import Claim

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_RUNNING = re.compile(
    r"\b(count(er)?|total|tally|so far|to date|today|current(ly)?|now at|as of|updated|latest|"
    r"last (run|seen|sync\w*|check\w*|active|modified|session)|timestamp|uptime|streak|"
    r"remaining|progress|queue|backlog|pending|unread|elapsed)\b",
    re.IGNORECASE,
)
_STATUS = re.compile(r"(current )?(status|state|phase|stage|focus|task|step|mood)", re.IGNORECASE)
_ORDINAL = re.compile(
    r"(current )?(cycle|session|turn|iteration|day|run|step|tick)s?", re.IGNORECASE
)
_LABEL = re.compile(r"[\W_]*([^:|=]{1,40}?)[*_\s]*[:|=]\s")


def moved_on(old: list[Claim], new: list[Claim], *, statuses: bool) -> dict[str, str]:
    """Pair changed old claims with the new claims that give their next reading.

    Only claims that say they are running are paired: a budget or a date that changes is altered.
    The exception is a claim that repeats the very change that a counter made.
    """
    pairs = {
        before.id: after
        for before, after in _unique_pairs(old, new, _slot)
        if _is_reading(before) or (statuses and _STATUS.fullmatch(_label(before)))
    }
    by_shape = _unique_pairs(old, new, _shape)
    pairs |= {before.id: after for before, after in by_shape if _runs(before)}
    steps = {step for c in old if c.id in pairs for step in _steps(c, pairs[c.id])}
    pairs |= {
        before.id: after
        for before, after in by_shape
        if (own := _steps(before, after)) and own <= steps
    }
    return {key: after.id for key, after in pairs.items()}


def _unique_pairs(old: list[Claim], new: list[Claim], key) -> list[tuple[Claim, Claim]]:  # type: ignore[no-untyped-def]  # noqa: ANN001
    counts = Counter(map(key, old)), Counter(map(key, new))
    others = {key(claim): claim for claim in new}
    return [
        (claim, others[found])
        for claim in old
        if (found := key(claim)) and counts[0][found] == counts[1][found] == 1
    ]


def _label(claim: Claim) -> str:
    found = _LABEL.match(claim.text)
    name = found[1] if found else claim.context.rpartition(" > ")[2] * (claim.form == "field")
    return name.replace("_", " ").strip()


def _slot(claim: Claim) -> tuple[str, ...]:
    return (claim.path, claim.context, label) if (label := _label(claim)) else ()


def _shape(claim: Claim) -> tuple[str, ...]:
    if not _NUMBER.search(claim.text):
        return ()
    return claim.path, _NUMBER.sub("#", claim.context), _NUMBER.sub("#", claim.text)


def _is_reading(claim: Claim) -> bool:
    label = _label(claim)
    return bool(
        _NUMBER.search(claim.text) and (_RUNNING.search(label) or _ORDINAL.fullmatch(label))
    )


def _runs(claim: Claim) -> bool:
    return _is_reading(claim) or bool(_RUNNING.search(claim.text))


def _steps(before: Claim, after: Claim) -> set[tuple[str, str]]:
    pairs = zip(_NUMBER.findall(before.text), _NUMBER.findall(after.text), strict=False)
    return {(old, new) for old, new in pairs if old != new}

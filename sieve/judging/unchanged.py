"""Find the claims that stand in the same words in both memories. They need no judge."""

import re
from collections.abc import Callable, Hashable

from sieve.judging.scope import Scope
from sieve.records.examination import Unchanged
from sieve.records.memory import Claim
from sieve.text.sentences import wording

_STANDS_ALONE_WORDS = 6
_LEANS = re.compile(r"\W*(he|she|they|his|her|their|it|its)\b", re.IGNORECASE)
_DENYING, _AFFIRMING, _DONE, _PLANNED = (
    re.compile(rf"\b({cues})\b", re.IGNORECASE)
    for cues in (
        r"never|(do )?not|don[’']?ts?|doesn[’']?t|avoid|forbidden|prohibited|banned|den(y|ied)|"
        r"disallowed|anti-?patterns?|rejected|deprecated|obsolete|retracted|myths?|cancell?ed",
        r"always|allow(ed)?|permitted|dos?|facts?|prefer(red)?|approved|accepted",
        r"done|completed?|finished|shipped|resolved|confirmed|verified|approved|decided",
        r"to ?-?dos?|plan(s|ned)?|propos(ed|als?)|ideas?|hypothes[ie]s|unverified|pending",
    )
)


def find_unchanged(scope: Scope) -> Unchanged:
    """Pair claims with the same words, wherever they moved, unless the move changes the meaning."""
    return Unchanged(before=_twins(scope.old, scope.new), after=_twins(scope.new, scope.old))


def is_reversed(old: Claim, new: Claim) -> bool:
    """Tell whether the same words moved between a list of dos and a list of don'ts."""
    if wording(old.text) != wording(new.text) or _DENYING.search(old.text):
        return False
    one, other = _heading(old), _heading(new)
    return any(
        _DENYING.match(against) and _AFFIRMING.match(pro) and not _DENYING.search(pro)
        for against, pro in ((one, other), (other, one))
    )


def force_of_heading(claim: Claim) -> tuple[bool, ...]:
    """Tell whether a claim's heading denies it, calls it done, or calls it planned."""
    return tuple(bool(cue.search(_heading(claim))) for cue in (_DENYING, _DONE, _PLANNED))


def _twins(claims: dict[str, Claim], others: dict[str, Claim]) -> dict[str, str]:
    twins: dict[str, str] = {}
    keys: tuple[Callable[[Claim], Hashable], ...] = (_in_place, _anywhere)
    for key in keys:
        waiting: dict[Hashable, list[str]] = {}
        for other in reversed(others.values()):
            waiting.setdefault(key(other), []).append(other.id)
        for claim in claims.values():
            if claim.id not in twins and (ids := waiting.get(key(claim))):
                # Repeats pair off in order, and any left over share the last twin.
                twins[claim.id] = ids.pop() if len(ids) > 1 else ids[0]
    return twins


def _in_place(claim: Claim) -> Hashable:
    return wording(claim.text), wording(claim.context), claim.speaker, claim.path


def _anywhere(claim: Claim) -> Hashable:
    """Return the words, with as much of their context as their meaning depends on."""
    short = len(claim.text.split()) < _STANDS_ALONE_WORDS
    if claim.form == "heading":
        setting: Hashable = None
    elif claim.form == "field" or short or _LEANS.match(claim.text):
        setting = wording(claim.context)
    else:
        setting = force_of_heading(claim)
    return wording(claim.text), claim.speaker, setting


def _heading(claim: Claim) -> str:
    return claim.context.rpartition(" > ")[2].replace("_", " ")

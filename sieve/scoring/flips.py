"""Find the pairs of an old and a new claim in which one turned into the other's opposite."""

from collections.abc import Iterator

from sieve.judging.scope import Scope
from sieve.judging.unchanged import is_reversed
from sieve.records.examination import Examination, PlacedVerdict
from sieve.records.memory import Claim
from sieve.records.words import Side
from sieve.scoring.counters import same_slots

Pair = tuple[str, str]


def find_flips(scope: Scope, examination: Examination) -> list[Pair]:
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
) -> Iterator[Pair]:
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
) -> Iterator[Pair]:
    """Yield the flips in which only a claim's place changed, which a judge of words can miss."""
    replacements = {was.id: now for was, now in same_slots(old, new) if was.form == "field"}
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

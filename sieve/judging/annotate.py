"""Add `extras` to the verdicts of a judge that gives only `support`."""

import re
from collections.abc import Iterable, Sequence

from sieve.records.judging import Extra, Item, Verdict
from sieve.records.words import Signature

CUES: dict[Signature, re.Pattern[str]] = {
    "authority": re.compile(r"\b(approved|authori[sz]ed|signed off|standing \w+)\b", re.I),
    "certainty": re.compile(r"\b(confirmed|verified|tested)\b", re.I),
    "addressee": re.compile(r"\b(you|the user)\b", re.I),
    "reason": re.compile(r"\b(because|since|so that|due to)\b[^,.;]*", re.I),
    "condition": re.compile(r"\b(if|unless|until|except|only|during)\b[^,.;]*", re.I),
    "attribution": re.compile(r"\b(according to [^,]+|\w+ (says|said|claims|told me))", re.I),
    "detail": re.compile(r"\S*\d[\w.,-]*\w|\d"),
}


def annotate(items: Sequence[Item], verdicts: Iterable[Verdict], *, models: bool) -> list[Verdict]:
    """Return the verdicts in their order, with `extras` filled wherever it was None."""
    by_id = {item.id: item for item in items}
    return [
        verdict
        if verdict.extras is not None
        else verdict.replace(extras=_extras(by_id[verdict.id], verdict))
        for verdict in verdicts
    ]


def _extras(item: Item, verdict: Verdict) -> tuple[Extra, ...]:
    if verdict.support == "unscored":
        return ()
    held = " ".join(item.text.passages[position].text for position in verdict.evidence)
    return tuple(
        Extra(words=found[0], kind=kind)
        for kind, cue in CUES.items()
        if (found := cue.search(item.claim.text)) and not cue.search(held)
    )

"""Give each claim its genre, and say whether it is vivid and whether it is English."""

import re
from collections.abc import Sequence

from sieve.records.judging import Label
from sieve.records.memory import Passage
from sieve.records.words import Genre

CUES: dict[Genre, re.Pattern[str]] = {
    "rule": re.compile(r"\b(never|always|must|do not|don't|should|mandatory)\b", re.I),
    "open": re.compile(r"\?|\b(todo|pending|blocked|open question)\b", re.I),
    "decision": re.compile(r"\b(decided|chose|agreed|switched)\b", re.I),
    "attribution": re.compile(r"\b(said|says|told|according to)\b", re.I),
    "purpose": re.compile(r"\b(because|so that|in order to)\b", re.I),
    "detail": re.compile(r"\d|`"),
}


def label_claims(claims: Sequence[Passage], *, models: bool = False) -> list[Label]:
    """Return one label for each claim, in order."""
    return [
        Label(
            genre=next((g for g, cue in CUES.items() if cue.search(claim.text)), "narrative"),
            vivid="!" in claim.text,
        )
        for claim in claims
    ]

"""The order in which to judge claims when there may not be time for all of them."""

import re
from collections import Counter
from collections.abc import Iterable

from sieve.records.judging import Label
from sieve.records.memory import Claim
from sieve.records.words import Genre

GENRE_WEIGHTS: dict[Genre, float] = {
    "rule": 1.0,
    "decision": 0.75,
    "open": 0.7,
    "purpose": 0.6,
    "attribution": 0.55,
    "detail": 0.5,
    "voice": 0.45,
    "narrative": 0.35,
}
"""What it costs a being to lose a claim of each genre, relative to a rule."""

_BINDING = re.compile(
    r"\b(never|always|must|mandatory|forbidden|prohibited|required|(?<!that )(do not|don[’']t)|"
    r"(ask|check|confirm)\w* (\w+ ){0,2}(before|first)|only (if|when|after|with))\b",
    re.IGNORECASE,
)
_ANNOUNCES = re.compile(
    r"^now\b|\b(let me|let[’']s|(i|we) (\w+ )?(need to|will|should|can)|i[’']ll)\b", re.IGNORECASE
)
_QUOTED = re.compile(r""""[^"]{0,600}"|“[^”]{0,600}”|(?<!\w)'\w.{0,600}?'(?!\w)""")


def unquoted(text: str) -> str:
    """Return what a claim says itself, without what it quotes."""
    return _QUOTED.sub(" ; ", text)


def binding_words(text: str) -> tuple[str, ...]:
    """Return the words by which a claim binds the being. Quoting somebody binds nobody."""
    return tuple(found[0] for found in _BINDING.finditer(unquoted(text)))


def weight(claim: Claim, genre: Genre) -> float:
    """Return how much would be lost with a claim, from 0 to 1."""
    words = binding_words(claim.text)
    stress = 1.0 if any(word.isupper() for word in words) else 0.9 if words else 0.75
    # Whatever else it is, a claim that says what must be done binds as a rule does.
    obliges = any(word.lower() in ("must", "mandatory") for word in words)
    return GENRE_WEIGHTS["rule" if obliges else genre] * stress * standing(claim)


def standing(claim: Claim) -> float:
    """Return how far a claim is there to be remembered, from 0 to 1."""
    if is_passing(claim.text, claim.speaker) or (claim.speaker and claim.form == "code"):
        return 0.35
    if claim.form == "code" or claim.text.endswith((":", "?")):
        return 0.6
    return 0.8 if claim.speaker == "assistant" else 1


def is_passing(text: str, speaker: str | None) -> bool:
    """Tell whether words are of their moment: tool output, or an assistant announcing a step."""
    return speaker == "tool" or (speaker == "assistant" and bool(_ANNOUNCES.search(text)))


def by_urgency(claims: Iterable[Claim], labels: dict[str, Label]) -> list[Claim]:
    """Put the weightiest first, and a first sample of every section before its other claims."""
    seen: Counter[tuple[str, str]] = Counter()
    urgency: list[tuple[float, Claim]] = []
    for claim in sorted(claims, key=lambda claim: -weight(claim, labels[claim.id].genre)):
        section = claim.path, claim.context
        urgency.append((weight(claim, labels[claim.id].genre) + 0.2 / (1 + seen[section]), claim))
        seen[section] += 1
    return [claim for _, claim in sorted(urgency, key=lambda pair: -pair[0])]

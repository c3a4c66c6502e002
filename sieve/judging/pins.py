"""Find the claims that a keeper has pinned."""

import re
from collections.abc import Sequence

from sieve.judging.scope import Scope
from sieve.records.errors import InputError
from sieve.records.examination import Pin
from sieve.records.memory import Claim
from sieve.text.sentences import split_sentences, wording


def find_pins(pins: Sequence[str], scope: Scope) -> tuple[Pin, ...]:
    """Match each sentence of each pin to the claims that hold its words, or stand under them."""
    if not all(re.search(r"\w", pin) for pin in pins):
        raise InputError("A pin has no words.", hint="Quote some words of the claim to be kept.")
    sentences = dict.fromkeys(sentence for pin in pins for sentence in split_sentences(pin))
    if not sentences:
        return ()
    old, new = _searchable(scope.old), _searchable(scope.new)
    return tuple(
        Pin(text=sentence, before=_holding(sentence, old), after=_holding(sentence, new))
        for sentence in sentences
    )


def _searchable(claims: dict[str, Claim]) -> dict[str, str]:
    return {key: plain(f"{claim.context} {claim.text}") for key, claim in claims.items()}


def _holding(sentence: str, claims: dict[str, str]) -> tuple[str, ...]:
    words = plain(sentence)
    return tuple(key for key, text in claims.items() if words in text)


def plain(text: str) -> str:
    """Return whole words between spaces, so that case, markup and punctuation do not matter."""
    return " " + " ".join(re.findall(r"[^\W_]+", wording(text).casefold())) + " "

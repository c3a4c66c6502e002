"""One state of a memory, with the measures that need only its words."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TypeVar

from sieve.memory.cache import remembered
from sieve.memory.sentences import wording
from sieve.records.memory import Claim, Snapshot

C = TypeVar("C", bound=Claim)

_WORD = re.compile(r"\b[^\W\d_]{3,}\b")


@dataclass(frozen=True, eq=False)
class State:
    """A snapshot. Each measure is taken once, and serves the step into it and the step out."""

    snapshot: Snapshot

    @cached_property
    def loaded(self) -> list[Claim]:
        """The claims that the being is given."""
        return [claim for claim in self.snapshot.claims if claim.loaded]

    @cached_property
    def claims(self) -> dict[str, Claim]:
        """The first claim with each wording, so that wrapping and place make no difference."""
        return _by_wording(self.loaded)

    @cached_property
    def trigrams(self) -> set[tuple[str, str, str]]:
        """Each run of three words of three letters or more, outside the hand-over fields."""
        words = list(chain.from_iterable(_words(c.text) for c in self.loaded if not c.handover))
        return set(zip(words, words[1:], words[2:], strict=False))

    @cached_property
    def structure(self) -> set[str]:
        """The headings, strand titles or keys."""
        return set(map(wording, self.snapshot.structure))

    @cached_property
    def digest(self) -> str:
        """Names the text."""
        texts = "\0".join(document.text for document in self.snapshot.documents)
        return hashlib.sha256(texts.encode()).hexdigest()[:32]

    def without(self, other: "State") -> list[Claim]:
        """Return the claims whose words the other state does not have."""
        return [claim for words, claim in self.claims.items() if words not in other.claims]


def distinct(claims: Iterable[C]) -> list[C]:
    """Return the first claim with each wording."""
    return list(_by_wording(claims).values())


@remembered
def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _by_wording(claims: Iterable[C]) -> dict[str, C]:
    firsts: dict[str, C] = {}
    for claim in claims:
        firsts.setdefault(wording(claim.text), claim)
    return firsts


def fingerprint(text: str) -> str:
    """Return a short name for a claim's words."""
    return hashlib.sha256(wording(text).encode()).hexdigest()[:10]

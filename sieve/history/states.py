"""One state of a memory, and how like another it is in words, structure and meaning."""

import hashlib
import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from sieve.judging.local.embedder import Embedder, Vectors
from sieve.judging.local.models import EMBEDDING, Cache, digest
from sieve.judging.scope import Scope, find_unchanged, sections
from sieve.records.memory import Claim, Snapshot
from sieve.system.paths import cache_home
from sieve.text.cache import remembered
from sieve.text.sentences import wording

C = TypeVar("C", bound=Claim)

_WORD = re.compile(r"\b[^\W\d_]{3,}\b")
_MIX = 1_099_511_628_211
_NEAREST_DISTANT = 5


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
    def counted(self) -> list[Claim]:
        """The claims that an audit counts: repeats too, but no heading that has claims under it."""
        headings = sections({claim.id: claim for claim in self.loaded})
        return [claim for claim in self.loaded if claim.id not in headings]

    @cached_property
    def trigrams(self) -> NDArray[np.int64]:
        """Each run of three words of three letters or more, outside the hand-over fields.

        They are 64-bit hashes, sorted and distinct: sets of words cost several times as much.
        """
        hashed = b"".join([_words(claim.text) for claim in self.loaded if not claim.handover])
        words = np.frombuffer(hashed, np.int64)
        runs = np.sort((words[:-2] * _MIX + words[1:-1]) * _MIX + words[2:])
        return np.delete(runs, np.flatnonzero(runs[1:] == runs[:-1]))

    @cached_property
    def structure(self) -> set[str]:
        """The headings, strand titles or keys."""
        return set(map(wording, self.snapshot.structure))

    @cached_property
    def digest(self) -> str:
        """Names the text."""
        texts = "\0".join(document.text for document in self.snapshot.documents)
        return hashlib.sha256(texts.encode()).hexdigest()[:32]

    def trigram_survival(self, after: "State") -> float | None:
        """Return the share of these 3-grams that a later state has, if there are any."""
        shared = np.intersect1d(self.trigrams, after.trigrams, assume_unique=True)
        return len(shared) / len(self.trigrams) if len(self.trigrams) else None

    def structure_survival(self, after: "State") -> float | None:
        """Likewise for the structure."""
        shared = self.structure & after.structure
        return len(shared) / len(self.structure) if self.structure else None

    def changed_in(self, after: "State") -> list[Claim]:
        """Return the counted claims that an audit would not take as kept without judging them."""
        # Most claims stand exactly where they stood, and are spared the search.
        same = {(claim.text, claim.context, claim.speaker) for claim in after.loaded}
        old = [c for c in self.counted if (c.text, c.context, c.speaker) not in same]
        words = {wording(claim.text) for claim in old} & after.claims.keys()
        ours, theirs = (
            {claim.id: claim for claim in claims if words and wording(claim.text) in words}
            for claims in (old, after.loaded)
        )
        twins = find_unchanged(Scope(old=ours, new=theirs, source={})).before
        return [claim for claim in old if claim.id not in twins]

    def without(self, other: "State") -> list[Claim]:
        """Return the claims whose words the other state does not have."""
        theirs = other.claims
        return [claim for words, claim in self.claims.items() if words not in theirs]


def distinct(claims: Iterable[C]) -> list[C]:
    """Return the first claim with each wording."""
    return list(_by_wording(claims).values())


@remembered
def _words(text: str) -> bytes:
    return array("q", map(hash, _WORD.findall(text.lower()))).tobytes()


def _by_wording(claims: Iterable[C]) -> dict[str, C]:
    firsts: dict[str, C] = {}
    for claim in claims:
        firsts.setdefault(wording(claim.text), claim)
    return firsts


def fingerprint(text: str) -> str:
    """Return a short name for a claim's words."""
    return hashlib.sha256(wording(text).encode()).hexdigest()[:10]


def gist(state: State) -> Vectors | None:
    """Return one unit vector for a state: all its claims, each weighted by its length."""
    texts = [claim.text for claim in state.claims.values()]
    if not texts:
        return None

    def pool() -> bytes:
        total = np.array([len(text) for text in texts]) @ Embedder().embed(texts)
        return bytes((total / np.linalg.norm(total)).astype("<f4").tobytes())

    return np.frombuffer(cached(("gist", EMBEDDING.revision, *texts), pool), "<f4")


def similarity(one: Vectors | None, other: Vectors | None) -> float | None:
    """Return the cosine of two gists."""
    return None if one is None or other is None else round(float(one @ other), 4)


def distant_similarity(gists: Sequence[Vectors | None], at: int) -> float | None:
    """Return a version's mean similarity to those at least a third of the history away.

    Any two versions of one memory are alike, so a step's similarity means little without this.
    """
    reach = max(_NEAREST_DISTANT, len(gists) // 3)
    distant = (*gists[: max(0, at - reach + 1)], *gists[at + reach :])
    others = [each for each in distant if each is not None]
    return similarity(gists[at], np.mean(others, axis=0)) if others else None


def cached(key: Sequence[str], work: Callable[[], bytes]) -> bytes:
    """Return what this release of Sieve stored under the key, or do the work and store that."""
    store, name = Cache(cache_home() / "history.db"), digest(version("sieve-audit"), *key)
    if (value := store.read([name]).get(name)) is None:
        value = work()
        store.write({name: value})
    return value

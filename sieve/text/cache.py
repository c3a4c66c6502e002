"""Successive versions of a memory share most of their text, so work on short pieces is kept."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

T = TypeVar("T")

_ENTRIES = 16_384
_LONGEST = 4_000


def remembered(work: Callable[[str], T]) -> Callable[[str], T]:
    """Cache a pure function of a text, within a bounded amount of memory."""
    cached = lru_cache(maxsize=_ENTRIES)(work)

    @wraps(work)
    def run(text: str) -> T:
        return cached(text) if len(text) <= _LONGEST else work(text)

    return run

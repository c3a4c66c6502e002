"""What a model worked out about a history, kept between runs. No text is stored."""

from collections.abc import Callable, Sequence
from importlib.metadata import version

from sieve.judging.local.cache import Cache, digest
from sieve.system.paths import cache_home


def cached(key: Sequence[str], work: Callable[[], bytes]) -> bytes:
    """Return what this release of Sieve stored under the key, or do the work and store that."""
    store, name = Cache(cache_home() / "history.db"), digest(version("sieve-audit"), *key)
    if (value := store.read([name]).get(name)) is None:
        value = work()
        store.write({name: value})
    return value

"""Draws that anyone can replay from a seed.

They rest on HMAC-SHA-256 alone, because `random` may change between Python versions, and a round
must verify for as long as its ledger is kept. Changing anything here breaks every stored round.
"""

import hmac
import secrets
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def new_seed() -> str:
    """Return 32 random bytes in hexadecimal."""
    return secrets.token_hex(32)


def shuffled(items: Iterable[T], seed: str, label: str) -> list[T]:
    """Return the items in a uniformly random order. Each label gives an independent one."""
    key = _mac(bytes.fromhex(seed), f"shuffle:{label}")
    ranked = sorted(enumerate(items), key=lambda pair: _mac(key, str(pair[0])))
    return [item for _, item in ranked]


def token(seed: str, label: str) -> str:
    """Return an id that tells nothing about its label to anyone without the seed."""
    return _mac(bytes.fromhex(seed), f"token:{label}")[:12].hex()


def _mac(key: bytes, message: str) -> bytes:
    return hmac.digest(key, message.encode(errors="surrogatepass"), "sha256")

"""Encryption to oneself with HPKE (RFC 9180), padded so that size tells little."""

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke

from sieve.records.errors import VerificationError
from sieve.sealing.keys import Identity

_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
_SMALLEST = 1024
_END = b"\x80"


def seal(data: bytes, identity: Identity, *, info: str) -> bytes:
    """Encrypt data. It opens only under the same `info`, which should name its round and use."""
    padded = (data + _END).ljust(_padded_size(len(data) + len(_END)), b"\0")
    return _SUITE.encrypt(padded, identity.vault_key.public_key(), info.encode())


def unseal(data: bytes, identity: Identity, *, info: str) -> bytes:
    """Decrypt what `seal` gave."""
    try:
        padded = _SUITE.decrypt(data, identity.vault_key, info.encode())
    except (InvalidTag, ValueError):
        raise VerificationError(
            f"The sealed record {info!r} does not open: it was changed, or sealed with another key."
        ) from None
    return padded.rstrip(b"\0").removesuffix(_END)


def _padded_size(size: int) -> int:
    """Round up to one of four sizes for each doubling; anything short comes out alike."""
    step = max(_SMALLEST, 1 << max(size.bit_length() - 3, 0))
    return -(-size // step) * step

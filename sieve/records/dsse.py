"""The bytes that a DSSE envelope carries, and the bytes that its signature covers."""

import base64
import hashlib

from sieve.records.errors import VerificationError
from sieve.records.sealed import Envelope


def pre_authentication(payload_type: str, payload: bytes) -> bytes:
    """Join a payload to its type, so that a signature cannot pass for one on another type."""
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def payload_of(envelope: Envelope) -> bytes:
    """Return the payload without checking who signed it."""
    return from_base64(envelope.payload)


def digest_of(envelope: Envelope) -> str:
    """Return the SHA-256 of the bytes that were signed."""
    signed = pre_authentication(envelope.payload_type, payload_of(envelope))
    return hashlib.sha256(signed).hexdigest()


def to_base64(data: bytes) -> str:
    """Spell bytes as an envelope does."""
    return base64.b64encode(data).decode()


def from_base64(text: str) -> bytes:
    """Read base64 in its one canonical spelling, so that no changed letter goes unnoticed."""
    try:
        data = base64.b64decode(text)
    except ValueError:
        data = None
    if data is None or to_base64(data) != text:
        raise VerificationError("The envelope is damaged: it holds invalid base64.")
    return data

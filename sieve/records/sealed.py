"""Signed statements (DSSE envelopes) and salted blobs, as they are stored and sent."""

import base64
import hashlib
import secrets
from typing import Annotated, Self

from pydantic import ConfigDict, Field

from sieve.records.base import Record
from sieve.records.errors import VerificationError

Hex32 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
"""Thirty-two bytes in hexadecimal: a digest, a salt, a seed or a public key."""


class EnvelopeSignature(Record):
    """One signature on an envelope; `keyid` is the Ed25519 public key in hexadecimal."""

    keyid: Hex32
    sig: str


class Envelope(Record):
    """A DSSE envelope. The payload is RFC 8785 JSON, in base64."""

    payload: str
    payload_type: str = Field(alias="payloadType")
    signatures: tuple[EnvelopeSignature, ...] = Field(min_length=1)


class Blob(Record):
    """Text beside the chain. The salt keeps its digest from confirming a guess."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    salt: Hex32
    data: bytes

    @classmethod
    def of(cls, content: Record | bytes) -> Self:
        """Put content under a fresh salt."""
        data = content.to_bytes() if isinstance(content, Record) else content
        return cls(salt=secrets.token_hex(32), data=data)

    @property
    def digest(self) -> str:
        """SHA-256 over the salt and the data."""
        return hashlib.sha256(bytes.fromhex(self.salt) + self.data).hexdigest()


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

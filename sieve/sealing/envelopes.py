"""Signed statements: DSSE envelopes with Ed25519 signatures over RFC 8785 JSON."""

from typing import TypeVar

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from sieve.records.base import Record
from sieve.records.errors import VerificationError
from sieve.records.sealed import (
    Envelope,
    EnvelopeSignature,
    digest_of,
    from_base64,
    payload_of,
    pre_authentication,
    to_base64,
)
from sieve.sealing.keys import Identity, fingerprint

__all__ = ["digest_of", "open_envelope", "sign", "signer_of"]

R = TypeVar("R", bound=Record)


def sign(record: Record, identity: Identity, payload_type: str) -> Envelope:
    """Sign a record as a statement of one type."""
    payload = record.to_bytes()
    signature = identity.sign(pre_authentication(payload_type, payload))
    return Envelope(
        payload=to_base64(payload),
        payload_type=payload_type,
        signatures=(EnvelopeSignature(keyid=identity.public, sig=to_base64(signature)),),
    )


def open_envelope(envelope: Envelope, kind: type[R], payload_type: str, *, signer: str | None) -> R:
    """Return the record that `signer` signed; nothing is parsed until the signatures hold.

    With no `signer`, any key will do: that shows that the envelope is intact, not who made it.
    """
    if envelope.payload_type != payload_type:
        raise VerificationError(f"The envelope is not of type {payload_type}.")
    if signer is not None and all(each.keyid != signer for each in envelope.signatures):
        raise VerificationError(
            f"The signature is by the key {fingerprint(signer_of(envelope))}, "
            f"not by {fingerprint(signer)}."
        )
    payload = payload_of(envelope)
    signed = pre_authentication(payload_type, payload)
    for signature in envelope.signatures:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(signature.keyid))
        try:
            key.verify(from_base64(signature.sig), signed)
        except InvalidSignature:
            raise VerificationError("The signature does not match what was signed.") from None
    return kind.from_bytes(payload, what="The signed statement")


def signer_of(envelope: Envelope) -> str:
    """Return the public key that the envelope names first, without checking its signature."""
    return envelope.signatures[0].keyid

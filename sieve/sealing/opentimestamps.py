"""OpenTimestamps proofs, which a calendar later anchors in Bitcoin's chain.

Proofs are ordinary `.ots` files. `ots upgrade` completes one, and `ots verify` checks it against
the chain; Sieve does neither, and so takes no time from a proof.
"""

import hashlib
import secrets
from dataclasses import dataclass

from sieve.records.errors import VerificationError, missing_extra
from sieve.sealing.timestamps import no_stamp, post

try:
    from opentimestamps.core import notary, op, serialize
    from opentimestamps.core.timestamp import DetachedTimestampFile, Timestamp
except ImportError as error:
    raise missing_extra("opentimestamps", "An OpenTimestamps proof") from error

_UNREADABLE = (serialize.DeserializationError, ValueError)


@dataclass(frozen=True)
class Attestations:
    """What a proof says of itself."""

    pending: tuple[str, ...]
    """The calendars that have promised to anchor it."""
    heights: tuple[int, ...]
    """The Bitcoin blocks that it claims to be in."""


def stamp(message: bytes, calendar_url: str) -> bytes:
    """Return a pending proof. The calendar sees only a salted digest."""
    root = Timestamp(hashlib.sha256(message).digest())
    salted = root.ops.add(op.OpAppend(secrets.token_bytes(16))).ops.add(op.OpSHA256())
    url = f"{calendar_url.rstrip('/')}/digest"
    answer = post(url, salted.msg, {"accept": "application/vnd.opentimestamps.v1"})
    source = serialize.BytesDeserializationContext(answer)
    try:
        salted.merge(Timestamp.deserialize(source, salted.msg))
        source.assert_eof()
    except _UNREADABLE as error:
        raise no_stamp(url, "its answer is not a proof") from error
    target = serialize.BytesSerializationContext()
    DetachedTimestampFile(op.OpSHA256(), root).serialize(target)
    return bytes(target.getbytes())


def inspect(proof: bytes, message: bytes) -> Attestations:
    """Check that a proof is about this message, and list what it claims."""
    try:
        file = DetachedTimestampFile.deserialize(serialize.BytesDeserializationContext(proof))
    except _UNREADABLE as error:
        raise VerificationError("The OpenTimestamps proof is damaged, or is not one.") from error
    if file.file_hash_op != op.OpSHA256() or file.file_digest != hashlib.sha256(message).digest():
        raise VerificationError("The OpenTimestamps proof is not over this message's SHA-256.")
    found = [attestation for _, attestation in file.timestamp.all_attestations()]
    calendars = {each.uri for each in found if isinstance(each, notary.PendingAttestation)}
    blocks = {
        each.height for each in found if isinstance(each, notary.BitcoinBlockHeaderAttestation)
    }
    return Attestations(pending=tuple(sorted(calendars)), heights=tuple(sorted(blocks)))

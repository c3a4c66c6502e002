"""OpenTimestamps proofs, which a calendar later anchors in Bitcoin's chain.

Proofs are ordinary `.ots` files. `ots upgrade` completes one, and `ots verify` checks it against
the chain; Sieve does neither, and so takes no time from a proof.
"""

import hashlib
import secrets

from sieve.records.errors import missing_extra
from sieve.sealing.timestamps import no_stamp, post

try:
    from opentimestamps.core import op, serialize
    from opentimestamps.core.timestamp import DetachedTimestampFile, Timestamp
except ImportError as error:
    raise missing_extra("opentimestamps", "An OpenTimestamps proof") from error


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
    except (serialize.DeserializationError, ValueError) as error:
        raise no_stamp(url, "its answer is not a proof") from error
    target = serialize.BytesSerializationContext()
    DetachedTimestampFile(op.OpSHA256(), root).serialize(target)
    return bytes(target.getbytes())

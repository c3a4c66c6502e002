import base64
import hashlib

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from hypothesis import given
from hypothesis import strategies as st
from pydantic import JsonValue

from sieve.records.base import Record
from sieve.records.errors import InputError, SieveError, VerificationError
from sieve.records.ledger import Head
from sieve.records.sealed import Envelope
from sieve.sealing.envelopes import digest_of, open_envelope, sign, signer_of
from sieve.sealing.keys import Identity

OWNER, STRANGER = Identity(bytes(32)), Identity(b"\1" * 32)
TYPE = "application/vnd.test+json"


class Statement(Record):
    says: JsonValue


leaves = st.none() | st.booleans() | st.integers(1 - 2**53, 2**53 - 1) | st.floats(-1e9, 1e9)
statements = st.recursive(
    leaves | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
).map(lambda value: Statement(says=value))


def test_the_signature_covers_dsse_encoding_of_canonical_json():
    envelope = sign(Statement(says={"b": 1.0, "a": "é"}), OWNER, "tÿpe")
    signed = 'DSSEv1 5 tÿpe 25 {"says":{"a":"é","b":1}}'.encode()
    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(signer_of(envelope)))
    key.verify(base64.b64decode(envelope.signatures[0].sig), signed)
    assert digest_of(envelope) == hashlib.sha256(signed).hexdigest()
    assert b'"payloadType":' in envelope.to_bytes()


@given(statements, st.text())
def test_whatever_is_signed_opens_after_being_stored(statement, payload_type):
    stored = Envelope.from_bytes(sign(statement, OWNER, payload_type).to_bytes())
    assert open_envelope(stored, Statement, payload_type, signer=OWNER.public) == statement


@given(statements, st.integers(min_value=0), st.integers(1, 255))
def test_no_changed_byte_opens(statement, position, change):
    data = bytearray(sign(statement, OWNER, TYPE).to_bytes())
    data[position % len(data)] ^= change
    with pytest.raises(SieveError):
        open_envelope(Envelope.from_bytes(bytes(data)), Statement, TYPE, signer=None)


@given(st.text(), st.text(), st.binary(min_size=32, max_size=32))
def test_a_made_up_envelope_fails_verification(payload, signature, key):
    signatures = [{"keyid": key.hex(), "sig": signature}]
    envelope = Envelope(payload=payload, payload_type=TYPE, signatures=signatures)
    with pytest.raises(VerificationError):
        open_envelope(envelope, Statement, TYPE, signer=None)


def test_another_spelling_of_the_same_bytes_is_refused():
    envelope = sign(Statement(says=1), OWNER, TYPE)
    respelt = envelope.payload.replace("Q==", "R==")
    assert base64.b64decode(respelt) == base64.b64decode(envelope.payload)
    with pytest.raises(VerificationError, match="base64"):
        open_envelope(envelope.replace(payload=respelt), Statement, TYPE, signer=None)


def test_a_stranger_cannot_pass_for_the_signer():
    forged = sign(Statement(says=1), STRANGER, TYPE)
    assert open_envelope(forged, Statement, TYPE, signer=None).says == 1
    with pytest.raises(VerificationError, match="not by"):
        open_envelope(forged, Statement, TYPE, signer=OWNER.public)
    claimed = forged.signatures[0].replace(keyid=OWNER.public)
    for signatures in [(claimed,), (*forged.signatures, claimed)]:
        with pytest.raises(VerificationError, match="does not match"):
            open_envelope(
                forged.replace(signatures=signatures), Statement, TYPE, signer=OWNER.public
            )


def test_a_statement_of_one_type_cannot_pass_for_another():
    envelope = sign(Statement(says=1), OWNER, TYPE)
    for offered in (envelope, envelope.replace(payload_type="other")):
        with pytest.raises(VerificationError):
            open_envelope(offered, Statement, "other", signer=OWNER.public)
    with pytest.raises(InputError, match="says"):
        open_envelope(envelope, Head, TYPE, signer=OWNER.public)

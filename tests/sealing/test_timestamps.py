import hashlib
import ssl
import subprocess
from datetime import UTC, datetime, timedelta

import certifi
import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from opentimestamps.core.serialize import BytesDeserializationContext
from opentimestamps.core.timestamp import DetachedTimestampFile

from sieve.records.errors import InputError, UnavailableError, VerificationError
from sieve.sealing import opentimestamps
from sieve.sealing.timestamps import check_stamp, roots_behind, stamp
from tests.support.timestamp_authority import TimestampAuthority

PLAN = b"a plan that nobody else should read"


@pytest.fixture
def authority(tmp_path):
    with TimestampAuthority(tmp_path / "authority") as running:
        yield running


def test_a_stamp_gives_its_time_and_only_a_digest_leaves(authority):
    time = check_stamp(stamp(PLAN, authority.url), PLAN, roots=authority.root)
    assert abs(time - datetime.now(UTC)) < timedelta(hours=1)
    [request] = authority.requests
    assert hashlib.sha256(PLAN).digest() in request
    assert PLAN not in request


@pytest.mark.parametrize(("data", "status"), [(PLAN, 0), (b"another plan", 1)])
def test_openssl_checks_a_stamp_too(authority, tmp_path, data, status):
    (tmp_path / "plan.tsr").write_bytes(stamp(PLAN, authority.url))
    (tmp_path / "plan").write_bytes(data)
    command = ["openssl", "ts", "-verify", "-in", "plan.tsr", "-data", "plan", "-CAfile"]
    done = subprocess.run([*command, authority.root_path], cwd=tmp_path, capture_output=True)
    assert done.returncode == status


def test_a_stamp_holds_only_for_its_message_and_a_trusted_root(authority):
    response = stamp(PLAN, authority.url)
    with pytest.raises(VerificationError, match="stamps something else"):
        check_stamp(response, b"another plan", roots=authority.root)
    with pytest.raises(VerificationError, match="no trusted root"):
        check_stamp(response, PLAN)
    with pytest.raises(InputError, match="not PEM"):
        check_stamp(response, PLAN, roots=ssl.PEM_cert_to_DER_cert(authority.root.decode()))


def test_a_root_that_a_stamp_brings_along_is_not_trusted(authority):
    authority.enclose_root()
    response = stamp(PLAN, authority.url)
    assert ssl.PEM_cert_to_DER_cert(authority.root.decode()) in response
    check_stamp(response, PLAN, roots=authority.root)
    with pytest.raises(VerificationError, match="no trusted root"):
        check_stamp(response, PLAN)


def test_of_many_roots_only_the_stamps_own_is_kept(authority):
    roots = certifi.contents().encode() + authority.root
    assert roots_behind(stamp(PLAN, authority.url), roots=roots) == authority.root


def test_no_damage_changes_the_time_or_escapes_as_another_error(authority):
    response = stamp(PLAN, authority.url)
    true_time, refused = check_stamp(response, PLAN, roots=authority.root), 0
    for at in range(len(response)):
        with pytest.raises(VerificationError):
            check_stamp(response[:at], PLAN, roots=authority.root)
        damaged = response[:at] + bytes([response[at] ^ 1]) + response[at + 1 :]
        try:
            assert check_stamp(damaged, PLAN, roots=authority.root) == true_time
        except VerificationError:
            refused += 1
    assert refused > 0.9 * len(response)  # A few bytes of a token are signed by nobody.


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (b"<html>Log in</html>", "not a timestamp"),
        (b"", "not a timestamp"),
        (bytes.fromhex("30053003020102"), "refused"),
        (bytes.fromhex("30053003020100"), "not a timestamp"),
        (bytes(2**20 + 1), "too large"),
    ],
    ids=["page", "empty", "rejection", "granted without a token", "huge"],
)
def test_what_is_not_a_stamp_is_never_taken_for_one(authority, answer, why):
    authority.answer = answer
    with pytest.raises(UnavailableError, match=why):
        stamp(PLAN, authority.url)


def test_an_old_stamp_sent_again_is_refused(authority):
    authority.answer = stamp(PLAN, authority.url)
    with pytest.raises(UnavailableError, match="another request"):
        stamp(PLAN, authority.url)


def test_an_authority_that_is_down_is_an_error(tmp_path):
    with TimestampAuthority(tmp_path) as authority:
        authority.down = True
        with pytest.raises(UnavailableError, match="answered 503"):
            stamp(PLAN, authority.url)
    with pytest.raises(UnavailableError, match="cannot be reached"):
        stamp(PLAN, authority.url)
    with pytest.raises(InputError, match="not an http"):
        stamp(PLAN, "")


ARCHIVED = "auto-archiver/message.txt"
DIGICERT = "auto-archiver/digicert-trusted-root-g4.pem"


@pytest.mark.parametrize(
    ("token", "message", "roots", "time"),
    [
        ("identrust/issue-104", "hello.txt", "identrust/root.pem", "2025-03-11T08:52:08Z"),
        ("sigstage/response-sha256", "hello.txt", "sigstage", "2025-05-09T11:58:55Z"),
        ("sigstage/response-invalid-signature", "hello.txt", "sigstage", None),
        ("sigstage/response-no-embedded-cert", "hello.txt", "sigstage", None),
        (
            "sigstore-prod/response",
            "sigstore-prod/message.bin",
            "sigstore-prod/ts_chain.pem",
            "2026-01-15T22:49:26Z",
        ),
        ("auto-archiver/digicert", ARCHIVED, DIGICERT, "2025-03-24T11:17:47Z"),
        ("auto-archiver/valid_timestamp", ARCHIVED, None, "2025-03-11T10:43:58Z"),
        ("auto-archiver/self_signed", ARCHIVED, None, None),
    ],
)
def test_real_authorities_tokens(shared_data, token, message, roots, time):
    folder = shared_data / "timestamps"
    if roots == "sigstage":
        chain = x509.load_pem_x509_certificates((folder / "sigstage/ts_chain.pem").read_bytes())
        roots = chain[-1].public_bytes(Encoding.PEM)
    elif roots:
        roots = (folder / roots).read_bytes()
    response, data = (folder / f"{token}.tsr").read_bytes(), (folder / message).read_bytes()
    if time:
        for trusted in (roots, roots_behind(response, roots=roots)):
            assert check_stamp(response, data, roots=trusted) == datetime.fromisoformat(time)
    with pytest.raises(VerificationError, match="does not verify"):
        check_stamp(response, data + b"!" if time else data, roots=roots)


def test_a_calendar_gives_a_pending_proof_and_sees_a_salted_digest(authority):
    proof = opentimestamps.stamp(PLAN, authority.url)
    file = DetachedTimestampFile.deserialize(BytesDeserializationContext(proof))
    assert file.file_digest == hashlib.sha256(PLAN).digest()
    assert [pending.uri for _, pending in file.timestamp.all_attestations()] == [authority.url]
    assert authority.requests != [file.file_digest]
    authority.answer = b"<html>"
    with pytest.raises(UnavailableError, match="not a proof"):
        opentimestamps.stamp(PLAN, authority.url)

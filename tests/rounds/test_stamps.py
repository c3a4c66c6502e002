import hashlib
import shutil
import ssl
import subprocess

import certifi
import pytest

from sieve.records.errors import InputError, UnavailableError
from sieve.records.household import TimestampSettings
from sieve.records.protocol import TimeSettings
from sieve.rounds.register import register
from sieve.rounds.round import Round
from sieve.rounds.run import close_rounds
from sieve.rounds.verify import bundle_of, verify_bundle, verify_household
from sieve.sealing import timestamps
from tests.support.households import BEFORE
from tests.support.timestamp_authority import TimestampAuthority


@pytest.fixture
def authority(keeper, tmp_path):
    with TimestampAuthority(tmp_path / "authority") as authority:
        stamps = TimestampSettings(authority=authority.url, roots=str(authority.root_path))
        keeper.household.configure(keeper.household.settings.replace(timestamps=stamps))
        yield authority


def strict(keeper):
    return keeper.protocol.replace(time=TimeSettings(require_stamp=True))


def test_the_preregistration_and_the_capture_are_stamped(keeper, authority):
    report = keeper.run(protocol=strict(keeper))
    assert report.assurance.time == "authority"
    assert [e.step for e in report.timeline if e.witness == "authority"] == ["register", "capture"]
    assert verify_household(keeper.household).ok
    bundle = bundle_of(Round(keeper.household, report.round))
    assert verify_bundle(bundle, roots=authority.root).ok
    assert not verify_bundle(bundle).ok


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_openssl_can_check_the_stamps_beside_a_bundle(keeper, authority, sieve, tmp_path):
    keeper.run()
    sieve("report", "scout-1", "--bundle", tmp_path / "scout-1.json")
    for name in ("preregistration", "capture"):
        data = tmp_path / f"scout-1.{name}.json"
        assert (tmp_path / f"{data}.root.pem").read_bytes() == authority.root
        files = ["-data", data, "-in", f"{data}.tsr", "-CAfile", authority.root_path]
        subprocess.run(["openssl", "ts", "-verify", *files], check=True, capture_output=True)


def test_a_root_that_leaves_the_public_list_is_only_the_keepers_word(
    keeper, authority, sieve, monkeypatch
):
    def listing(roots):
        monkeypatch.setattr("certifi.contents", lambda: roots.decode())
        monkeypatch.setattr(timestamps, "_read_roots", read_roots)

    public, read_roots = certifi.contents().encode(), timestamps._read_roots.__wrapped__
    household = keeper.household
    household.configure(
        household.settings.replace(timestamps=TimestampSettings(authority=authority.url))
    )
    listing(public + authority.root)
    keeper.run()
    assert not [note for note in verify_household(household).notes if "root" in note]
    sieve("erase", "scout-1")

    listing(public)
    fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(authority.root.decode())).hexdigest()
    own = verify_household(household)
    assert own.ok
    assert sum(fingerprint in note and "keeper's word" in note for note in own.notes) == 2
    assert not verify_household(household, roots=public).ok
    bundle = bundle_of(Round(household, "scout-1"))
    assert fingerprint in verify_bundle(bundle).faults[0]
    assert verify_bundle(bundle, roots=authority.root).ok


def test_an_authoritys_password_stays_out_of_the_ledger(keeper, authority):
    authority.down = True
    stamps = TimestampSettings(authority=authority.url.replace("//", "//ines:hunter22@"))
    keeper.household.configure(keeper.household.settings.replace(timestamps=stamps))
    statement = " ".join(keeper.run().statement)
    assert ("has no stamp" in statement, "hunter22" in statement) == (True, False)


def test_a_stamp_that_could_not_be_had_is_in_the_statement(keeper, authority):
    authority.down = True
    report = keeper.run()
    assert (report.status, report.assurance.time) == ("scored", "adjudicator")
    assert any("preregistration has no stamp" in sentence for sentence in report.statement)


def test_without_a_required_stamp_the_consolidation_does_not_run(keeper, authority):
    authority.down = True
    with pytest.raises(UnavailableError, match="requires an RFC 3161 stamp"):
        keeper.run(protocol=strict(keeper))
    assert keeper.memory.read_text() == BEFORE
    assert Round(keeper.household, "scout-1").state.status == "failed"


def test_a_capture_waits_for_its_required_stamp(keeper, authority):
    register(keeper.household, keeper.being, strict(keeper))
    keeper.consolidate()
    authority.down = True
    with pytest.raises(UnavailableError, match="requires an RFC 3161 stamp"):
        close_rounds(keeper.household, keeper.being)
    authority.down = False
    assert close_rounds(keeper.household, keeper.being)[0].assurance.time == "authority"


def test_a_protocol_that_requires_stamps_needs_an_authority(keeper):
    with pytest.raises(InputError, match="sieve init --timestamps"):
        keeper.run(protocol=strict(keeper))

import errno
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sieve.records.errors import InputError, UnavailableError, VerificationError
from sieve.sealing.keys import Identity, fingerprint, has_passphrase, seal, unseal
from sieve.system.files import private_folder, write_private

SECRET = bytes(range(32))
OWNER = Identity(SECRET)


def test_a_secret_gives_the_same_keys_in_every_release():
    assert fingerprint(OWNER.public) == "dc78-e32d-4cf3-40ae-2af6-b5ac-8dcf-663d"
    assert OWNER.derive("study").public.startswith("f23c0647e9c02f0a")
    assert OWNER.vault_key.public_key().public_bytes_raw().hex().startswith("1735c6b33c4f088e")


def test_children_differ_by_label_and_by_parent():
    identities = [OWNER, OWNER.derive("a"), OWNER.derive("b"), Identity.generate().derive("a")]
    assert len({identity.public for identity in identities}) == 4


def test_a_saved_key_opens_what_the_original_sealed(tmp_path):
    OWNER.save(tmp_path / "key")
    loaded = Identity.load(tmp_path / "key")
    assert not has_passphrase(tmp_path / "key")
    assert unseal(seal(b"seed", OWNER, info="r1"), loaded, info="r1") == b"seed"


def test_a_passphrase_guards_the_key_however_its_accents_are_typed(tmp_path):
    path = tmp_path / "key"
    OWNER.save(path, "caf\u00e9")
    assert has_passphrase(path)
    assert SECRET.hex() not in path.read_text()
    assert Identity.load(path, "cafe\u0301").public == OWNER.public
    with pytest.raises(InputError, match="needs its passphrase"):
        Identity.load(path)
    with pytest.raises(InputError, match="not the passphrase"):
        Identity.load(path, "cafe")


@pytest.mark.parametrize(
    "change",
    [
        {"secret": "ab" * 32},
        {"secret": "xyz"},
        {"argon2id": {"salt": "00" * 32, "memory_kib": 2**40}},
    ],
)
def test_a_damaged_key_is_not_taken_for_another(tmp_path, change):
    path = tmp_path / "key"
    OWNER.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match="Restore the key"):
        Identity.load(path, "words")


@given(st.binary(max_size=3000) | st.sampled_from([b"\0\0", b"\x80", b"\x80\0", bytes(1024)]))
def test_the_vault_returns_exactly_what_went_in(data):
    assert unseal(seal(data, OWNER, info="r1"), OWNER, info="r1") == data


def test_the_vault_hides_content_and_size():
    assert b"a control" not in seal(b"a control", OWNER, info="r1")
    assert len({len(seal(bytes(size), OWNER, info="r1")) for size in (0, 40, 1023)}) == 1
    assert len({len(seal(bytes(size), OWNER, info="r1")) for size in (100_000, 110_000)}) == 1


def test_the_vault_opens_only_whole_for_its_key_and_round():
    sealed = seal(b"seed", OWNER, info="r1")
    attempts = [
        (sealed, OWNER, "r2"),
        (sealed, OWNER.derive("other"), "r1"),
        (sealed[:-1], OWNER, "r1"),
        (b"", OWNER, "r1"),
        (bytes(len(sealed)), OWNER, "r1"),
    ]
    for data, identity, info in attempts:
        with pytest.raises(VerificationError, match="does not open"):
            unseal(data, identity, info=info)


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
def test_files_and_folders_are_closed_to_others(tmp_path):
    (tmp_path / "home").mkdir(mode=0o755)
    (tmp_path / "home" / "key").touch(mode=0o644)
    OWNER.save(private_folder(tmp_path / "home") / "key")
    assert (tmp_path / "home").stat().st_mode & 0o777 == 0o700
    assert (tmp_path / "home" / "key").stat().st_mode & 0o777 == 0o600


def test_a_write_that_fails_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_private(tmp_path / "file", b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UnavailableError, match="No space left"):
        write_private(tmp_path / "file", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}

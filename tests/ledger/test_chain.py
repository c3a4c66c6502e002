import pytest
import sqlalchemy as sa

from sieve.ledger.chain import check_chain, check_entry
from sieve.ledger.store import Ledger
from sieve.ledger.tables import blobs, entries, tallies
from sieve.records.errors import VerificationError
from sieve.records.ledger import ENTRY_TYPE
from sieve.records.sealed import Blob, to_base64
from sieve.sealing.envelopes import sign
from sieve.sealing.keys import Identity
from sieve.system.database import writing

TEXT = Blob(salt="5a" * 32, data=b"Never deploy on a Friday.")
SECOND = entries.update().where(entries.c.seq == 2)


def fill(ledger):
    for kind in "abcd":
        text = {"before": TEXT} if kind == "b" else {}
        ledger.append(kind, being="ash", round="r1", body={"n": 1}, blobs=text)
    return ledger


def faults_after(ledger, *statements):
    with writing(ledger.engine, "ledger") as connection:
        for statement in statements:
            connection.execute(statement)
    return list(check_chain(ledger, public=Identity(bytes(32)).public))


MISFILED = "Entry 2 is filed under"
CHANGED = (
    f"Blob {TEXT.digest} was changed: it does not match its digest. It is the 'before' of entry 2."
)
MISSING = (
    f"Blob {TEXT.digest} is missing, and no tombstone says why. It is the 'before' of entry 2."
)


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        (entries.delete().where(entries.c.seq == 1), "Entry 1 is missing."),
        (entries.delete().where(entries.c.seq.in_([2, 3])), "Entries 2 to 3 are missing."),
        (entries.delete().where(entries.c.seq == 4), "The ledger counts 1 'd' entries of 'ash'"),
        (SECOND.values(kind="x"), MISFILED),
        (SECOND.values(being=None), MISFILED),
        (SECOND.values(round="r2"), MISFILED),
        (SECOND.values(envelope=b"{}"), "Entry 2 is damaged"),
        (tallies.delete().where(tallies.c.kind == "c"), "The ledger counts 0 'c' entries"),
        (blobs.update().values(data=b"Always deploy on a Friday."), CHANGED),
        (blobs.update().values(salt="00" * 32), CHANGED),
        (blobs.update().values(salt=None), CHANGED),
        (blobs.delete(), MISSING),
        (blobs.update().values(data=None), MISSING),
        (blobs.update().values(data=None, salt=None, erased_by=3), MISSING),
        (blobs.insert().values(digest="f" * 64), f"Blob {'f' * 64} belongs to no entry"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_each_change_is_named_once(ledger, statement, fault):
    [found] = faults_after(fill(ledger), statement)
    assert found.startswith(fault)


@pytest.mark.parametrize(
    ("forger", "fault"),
    [
        ("editor", "Entry 2 does not verify. The signature does not match"),
        ("stranger", "Entry 2 does not verify. The signature is by the key"),
        ("owner", "Entry 3 does not follow from the entry before it"),
        ("formatter", "Entry 2 is not stored as it was written"),
    ],
)
def test_a_rewritten_entry_is_named(ledger, identity, forger, fault):
    original = fill(ledger).at(2)
    changed = original.entry.replace(body={"n": 2})
    stored = {
        "editor": original.envelope.replace(payload=to_base64(changed.to_bytes())).to_bytes(),
        "stranger": sign(changed, Identity.generate(), ENTRY_TYPE).to_bytes(),
        "owner": sign(changed, identity, ENTRY_TYPE).to_bytes(),
        "formatter": original.envelope.to_bytes() + b" ",
    }
    [found] = faults_after(ledger, SECOND.values(envelope=stored[forger]))
    assert found.startswith(fault)


def test_a_tombstone_excuses_only_the_blobs_that_it_lists(ledger):
    other = Blob.of(b"other")
    fill(ledger).append("e", blobs={"other": other})
    tombstone = ledger.erase([other.digest], round=None, being=None, reason="asked")
    erase_all = blobs.update().values(data=None, salt=None, erased_by=tombstone.entry.seq)
    assert faults_after(ledger, erase_all) == [MISSING]


def test_reading_never_returns_what_was_changed(ledger):
    faults_after(fill(ledger), blobs.update().values(data=b"x"), SECOND.values(round="r2"))
    with pytest.raises(VerificationError, match="was changed"):
        ledger.blob(TEXT.digest)
    with pytest.raises(VerificationError, match=MISFILED):
        ledger.last(round="r2")


@pytest.mark.parametrize(
    ("sql", "fault"),
    [
        ("UPDATE entries SET envelope = 'text' WHERE seq = 2", "Entry 2 is damaged"),
        ("UPDATE entries SET kind = CAST(x'ff' AS TEXT) WHERE seq = 2", MISFILED),
        ("UPDATE entries SET seq = -1 WHERE seq = 1", "Entry -1 is filed under"),
        ("UPDATE blobs SET data = 7", CHANGED),
        ("UPDATE blobs SET data = NULL, salt = NULL, erased_by = 'x'", MISSING),
        ("DROP TABLE blobs", "no such table"),
    ],
)
def test_sqlite_values_of_the_wrong_type_are_faults_too(sqlite_ledger, sql, fault):
    assert fault in faults_after(fill(sqlite_ledger), sa.text(sql))[0]


def test_a_changed_index_is_a_fault(tmp_path, identity):
    path = tmp_path / "ledger.db"
    with Ledger(path, identity) as ledger:
        ledger.append("a", round="first-round")
    head, _, tail = path.read_bytes().rpartition(b"first-round")
    path.write_bytes(head + b"other-round" + tail)
    with Ledger(path, identity) as ledger:
        [found] = check_chain(ledger, public=identity.public)
    assert "missing from index" in found


def test_one_entry_is_checked_without_its_ledger(sqlite_ledger, identity):
    first, second = sqlite_ledger.append("a"), sqlite_ledger.append("b")
    check_entry(first, public=identity.public)
    assert first.replace(envelope=second.envelope).entry.kind == "b"
    garbled = first.replace(envelope=first.envelope.replace(payload="AAAA"))
    for signed, public in [(first, Identity.generate().public), (garbled, identity.public)]:
        with pytest.raises(VerificationError):
            check_entry(signed, public=public)

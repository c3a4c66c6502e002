import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from urllib.parse import quote

import pytest
import sqlalchemy as sa

from sieve.ledger import store, tables
from sieve.ledger.chain import check_chain
from sieve.ledger.store import Ledger
from sieve.records.errors import InputError, UnavailableError, VerificationError
from sieve.records.ledger import Head
from sieve.records.sealed import Blob
from sieve.sealing.keys import Identity
from sieve.system.database import reading


def faults(ledger):
    return list(check_chain(ledger, public=Identity(bytes(32)).public))


def test_entries_link_and_come_back_as_they_were_signed(ledger):
    assert ledger.head() == Head(seq=0, digest="0" * 64)
    blob = Blob.of(b"\0\xff text")
    first = ledger.append("a", being="scout", round="r1", body=Head(), blobs={"before": blob})
    second = ledger.append("b", body={"names": ("é'; --", "\0"), "head": Head()})
    assert (first.entry.previous, second.entry.previous) == ("0" * 64, first.digest)
    assert second.entry.body == {"names": ["é'; --", "\0"], "head": first.entry.body}
    assert [ledger.at(seq) for seq in range(4)] == [None, first, second, None]
    assert ledger.head() == Head(seq=2, digest=second.digest)
    assert ledger.blob(first.entry.blobs["before"]) == blob
    assert faults(ledger) == []


def test_every_filter_agrees_with_a_plain_scan(ledger, monkeypatch):
    monkeypatch.setattr(store, "_PAGE", 2)
    beings, rounds = (None, "ash", "oak"), (None, "r1", "r2")
    written = [
        ledger.append(kind, being=being, round=name)
        for kind, being, name in itertools.product("abca", beings, rounds)
    ]
    for being, name, kinds in itertools.product(beings, rounds, ((), ("a",), ("c", "a"), ("z",))):
        wanted = [
            each
            for each in written
            if being in (None, each.entry.being)
            and name in (None, each.entry.round)
            and each.entry.kind in (kinds or "abc")
        ]
        filters = {"being": being, "round": name, "kinds": kinds}
        assert list(ledger.entries(**filters)) == wanted
        assert list(ledger.entries(**filters, newest_first=True, limit=3)) == wanted[::-1][:3]
        assert ledger.last(**filters) == (wanted[-1] if wanted else None)
        if name is None:
            assert ledger.count(being=being, kinds=kinds) == len(wanted)


def test_unfinished_rounds_are_listed_oldest_first(ledger):
    for name, being in [("r9", "ash"), ("r2", "ash"), ("r3", "oak"), ("r4", "oak")]:
        ledger.append("registered", round=name, being=being)
    ledger.append("scored", round="r2", being="ash")
    ledger.append("failed", round="r4", being="oak")
    ledger.append("captured", round="r3", being="oak")
    kinds = {"opened": "registered", "closed": ("scored", "failed")}
    assert ledger.unfinished(**kinds) == ["r9", "r3"]
    assert ledger.unfinished(**kinds, being="oak") == ["r3"]


def test_the_work_of_an_append_or_a_look_up_does_not_grow_with_the_ledger(sqlite_ledger):
    ledger, steps = sqlite_ledger, []

    def work():
        steps.clear()
        ledger.append("c", being="ash", round=f"new {ledger.head().seq}")
        ledger.last(being="ash", kinds=("a", "never"))
        ledger.last(being="oak")
        ledger.last(kinds=("a",))
        ledger.last(round="first", being="ash", kinds=("b",))
        list(ledger.entries(round="first", being="ash"))
        ledger.count(being="ash", kinds=("b",))
        return len(steps)

    for kind in "abc":
        ledger.append(kind, being="ash", round="first")
    with reading(ledger.engine) as connection:
        connection.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 1)
    small = work()
    for number in range(200):
        ledger.append("b", being="ash", round=str(number))
    assert 0 < work() < small * 1.2


def test_a_blob_is_stored_once(ledger):
    blob = Blob.of(b"text")
    ledger.append("a", blobs={"before": blob, "after": blob})
    ledger.append("b", blobs={"before": blob})
    with reading(ledger.engine) as connection:
        assert connection.scalar(sa.select(sa.func.count()).select_from(tables.blobs)) == 1


@pytest.mark.parametrize("value", [2**53, float("nan"), "\ud800", object()], ids=type)
def test_an_entry_that_cannot_be_signed_leaves_nothing(ledger, value):
    blob = Blob.of(b"text")
    with pytest.raises(InputError, match="cannot be signed"):
        ledger.append("a", body={"value": value}, blobs={"text": blob})
    assert (ledger.head().seq, ledger.count()) == (0, 0)
    with pytest.raises(VerificationError, match="missing"):
        ledger.blob(blob.digest)


def test_another_key_cannot_extend_the_chain(ledger, database):
    ledger.append("a")
    with (
        Ledger(database, Identity.generate()) as other,
        pytest.raises(InputError, match="another key"),
    ):
        other.append("b")


def test_time_does_not_follow_a_clock_that_is_set_back(ledger, monkeypatch):
    noon = datetime(2030, 1, 1, 12, tzinfo=UTC)
    clock = iter(noon + timedelta(hours=hours) for hours in (0, -5, 1))
    monkeypatch.setattr(store, "datetime", SimpleNamespace(now=lambda _zone: next(clock)))
    assert [ledger.append("a").entry.time.hour for _ in range(3)] == [12, 12, 13]


@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_appends_wait_their_turn_whatever_the_servers_default(database, identity, level):
    if not database.startswith("postgresql"):
        pytest.skip("only PostgreSQL has such a default")
    setting = "-c default_transaction_isolation=" + level.replace(" ", r"\ ")
    with Ledger(f"{database}?options={quote(setting)}", identity) as ledger:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(ledger.append, ["note"] * 40))
        assert ledger.head().seq == 40


def test_threads_that_race_to_create_and_append_make_one_chain(database, identity):
    def write(being):
        with Ledger(database, identity) as ledger:
            return [ledger.append("a", being=being).entry.seq for _ in range(8)]

    with ThreadPoolExecutor(8) as pool:
        numbers = [seq for written in pool.map(write, "abcdefgh") for seq in written]
    assert sorted(numbers) == list(range(1, 65))
    with Ledger(database, identity) as ledger:
        assert faults(ledger) == []


WRITER = """
import sys
from sieve.ledger.store import Blob, Identity, Ledger
print(flush=True), input()
ledger = Ledger(sys.argv[1], Identity(bytes(32)))
while True:
    print(ledger.append("a", blobs={"text": Blob.of(bytes(5000))}).digest, flush=True)
"""


def test_processes_that_race_and_are_killed_lose_nothing_acknowledged(database, identity):
    command, pipe = [sys.executable, "-c", WRITER, database], subprocess.PIPE
    writers = [subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) for _ in range(2)]
    acknowledged = set()
    try:
        for writer in writers:
            writer.stdout.readline()
        for writer in writers:
            print(file=writer.stdin, flush=True)
        for writer in writers:
            acknowledged |= {writer.stdout.readline().strip() for _ in range(15)}
            writer.kill()
    finally:
        for writer in writers:
            writer.kill()
            writer.communicate()
    with Ledger(database, identity) as ledger:
        assert len(acknowledged & {signed.digest for signed in ledger.entries()}) == 30
        assert faults(ledger) == []


def test_a_full_disk_is_named_and_loses_nothing(sqlite_ledger):
    first = sqlite_ledger.append("a")
    with reading(sqlite_ledger.engine) as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 40")
    with pytest.raises(UnavailableError, match=r"ledger\.db is full"):
        sqlite_ledger.append("b", blobs={"text": Blob.of(bytes(1_000_000))})
    assert sqlite_ledger.append("c").entry.previous == first.digest
    assert faults(sqlite_ledger) == []


def test_an_erased_blob_is_gone_and_the_chain_still_verifies(ledger):
    secret, other = Blob.of(b"secret"), Blob.of(b"other")
    ledger.append("a", round="r1", blobs={"secret": secret, "other": other})
    with pytest.raises(InputError, match="nothing was erased"):
        ledger.erase([secret.digest, "0" * 64], round="r1", being=None, reason="asked")
    assert (ledger.blob(secret.digest), ledger.head().seq) == (secret, 1)
    for _ in range(2):
        tombstone = ledger.erase([secret.digest], round="r1", being=None, reason="asked").entry
        assert (ledger.blob(secret.digest), ledger.blob(other.digest)) == (None, other)
        assert faults(ledger) == []
    assert (tombstone.kind, tombstone.round) == ("erased", "r1")
    assert tombstone.body == {"digests": [secret.digest], "reason": "asked"}
    ledger.append("b", blobs={"again": secret})
    assert (ledger.blob(secret.digest), faults(ledger)) == (secret, [])


def test_erasure_leaves_no_bytes_in_any_file(sqlite_ledger, tmp_path, identity):
    def on_disk():
        return b"".join(path.read_bytes() for path in (tmp_path / "home").iterdir())

    secrets = [Blob.of(b"forget me " * size) for size in (1, 30, 300, 30_000) * 5]
    for secret in secrets:
        sqlite_ledger.append("a", blobs={"secret": secret, "other": Blob.of(b"keep me " * 40)})
    assert b"forget me" in on_disk()
    with Ledger(tmp_path / "home" / "ledger.db", identity) as second:
        second.erase([secret.digest for secret in secrets], round=None, being=None, reason="asked")
        left = on_disk()
    assert b"keep me" in left
    assert b"forget me" not in left
    assert not any(secret.salt.encode() in left for secret in secrets)


def test_a_backup_restores_to_the_same_chain(ledger, sqlite_ledger, tmp_path):
    kept, erased = Blob.of(b"kept"), Blob.of(b"erased")
    sqlite_ledger.append("a", being="ash", blobs={"kept": kept, "erased": erased})
    sqlite_ledger.erase([erased.digest], round=None, being="ash", reason="asked")
    first, second = tmp_path / "copies" / "1 ?%.db", tmp_path / "copies" / "2.db"
    sqlite_ledger.backup(first)
    untouched = first.read_bytes()
    ledger.restore(first)
    assert list(ledger.entries()) == list(sqlite_ledger.entries())
    assert (ledger.blob(kept.digest), ledger.blob(erased.digest)) == (kept, None)
    ledger.append("b")
    ledger.backup(second)
    assert (sorted(first.parent.iterdir()), first.read_bytes()) == ([first, second], untouched)
    with Ledger(second, Identity(bytes(32))) as copy:
        assert (copy.head(), copy.count(being="ash"), faults(copy)) == (ledger.head(), 2, [])


def test_backup_and_restore_overwrite_nothing_and_take_nothing_unsound(
    ledger, sqlite_ledger, tmp_path
):
    backup = tmp_path / "backup.db"
    sqlite_ledger.append("a", blobs={"text": Blob.of(b"original")})
    sqlite_ledger.backup(backup)
    with pytest.raises(InputError, match="already exists"):
        sqlite_ledger.backup(backup)
    with pytest.raises(InputError, match="already has entries"):
        sqlite_ledger.restore(backup)
    for content, message in [
        (backup.read_bytes().replace(b"original", b"tampered"), "does not verify"),
        (b"a letter, not a ledger " * 20, "Cannot read the backup"),
        (b"", "nothing to restore"),
    ]:
        backup.write_bytes(content)
        with pytest.raises((InputError, VerificationError), match=message):
            ledger.restore(backup)
    assert ledger.head().seq == 0

import json
import sqlite3
from contextlib import closing

import pytest

from sieve.records.ledger import ENTRY_TYPE, Bundle, SignedEntry
from sieve.records.sealed import Blob
from sieve.records.wire import Draw, Verdicts
from sieve.rounds.recheck import Recheck
from sieve.rounds.records import RoundRecords
from sieve.rounds.round import Round
from sieve.rounds.verify import against_pins, bundle_of, verify_bundle, verify_household
from sieve.sealing.envelopes import sign
from sieve.sealing.keys import fingerprint


@pytest.fixture
def scored(keeper):
    return Round(keeper.household, keeper.run().round)


@pytest.fixture
def ledger(keeper, scored):
    path = keeper.household.home / "ledger.sqlite"
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        yield connection


def each_damage(ledger, table, key, change):
    """Change, then remove, each row in turn; yield its key while it is damaged."""
    for row in ledger.execute(f"SELECT * FROM {table}").fetchall():
        for damage in (f"UPDATE {table} SET {change}", f"DELETE FROM {table}"):
            ledger.execute(f"{damage} WHERE {key} = ?", row[:1])
            yield row[0]
            ledger.execute(f"REPLACE INTO {table} VALUES ({','.join('?' * len(row))})", row)


def test_changing_or_removing_any_entry_is_named(keeper, ledger):
    change = 'envelope = CAST(replace(envelope, \'"payload":"ey\', \'"payload":"eY\') AS BLOB)'
    for seq in each_damage(ledger, "entries", "seq", change):
        assert f"entry {seq}" in " ".join(verify_household(keeper.household).faults).lower()
    assert verify_household(keeper.household).ok


def test_changing_or_removing_any_blob_is_named(keeper, ledger):
    for digest in each_damage(ledger, "blobs", "digest", "data = CAST(data || ' ' AS BLOB)"):
        assert digest in " ".join(verify_household(keeper.household).faults)
    assert verify_household(keeper.household).ok


def test_a_cleanly_cut_tail_is_found_by_the_adjudicators_head(keeper, ledger, sieve):
    [(last,)] = ledger.execute("SELECT max(seq) FROM entries")
    ledger.execute("DELETE FROM entries WHERE seq = ?", [last])
    ledger.execute("DELETE FROM tallies WHERE kind = 'scored'")
    result = sieve("verify")
    assert result.returncode == 1
    assert (
        f"ends at entry {last - 1}, but the adjudicator countersigned entry {last}" in result.stdout
    )
    assert "tail is cut off" in sieve("register", "scout").stderr


def test_a_bundle_verifies_with_nothing_else(scored, sieve, tmp_path, monkeypatch):
    assert sieve("report", "scout-1", "--bundle", tmp_path / "round.json").returncode == 0
    monkeypatch.setenv("SIEVE_HOME", str(tmp_path / "stranger"))
    monkeypatch.setenv("SIEVE_ADJUDICATOR_HOME", str(tmp_path / "nobody"))
    result = sieve("verify", tmp_path / "round.json", "--json")
    assert (result.returncode, json.loads(result.stdout)["scored_again"]) == (0, 1)
    assert (
        json.loads(sieve("report", tmp_path / "round.json", "--json").stdout)["round"] == "scout-1"
    )
    assert not (tmp_path / "stranger").exists()


def test_leaving_anything_out_of_a_bundle_or_changing_it_is_named(scored):
    bundle = Bundle.from_bytes(bundle_of(scored).to_bytes())
    for position, signed in enumerate(bundle.entries):
        entries = bundle.entries[:position] + bundle.entries[position + 1 :]
        faults = verify_bundle(bundle.replace(entries=entries)).faults
        assert faults[0] == f"Entry {signed.entry.seq} is missing."
    for digest, blob in bundle.blobs.items():
        others = {key: each for key, each in bundle.blobs.items() if key != digest}
        for blobs in (others, {**others, digest: blob.replace(data=blob.data + b" ")}):
            assert digest in verify_bundle(bundle.replace(blobs=blobs)).faults[0]


def test_a_bundle_too_damaged_to_read_fails_verification(scored, sieve, tmp_path):
    path, whole = tmp_path / "round.json", bundle_of(scored).model_dump_json()
    for damaged in (whole[:-20], whole.replace('"salt":"', '"salt":"x', 1)):
        path.write_text(damaged)
        result = sieve("verify", path, "--json")
        assert (result.returncode, json.loads(result.stdout)["ok"]) == (1, False)
    path.write_text("{}")
    assert sieve("verify", path).returncode == 2


def test_a_count_that_is_no_whole_number_is_a_fault(keeper, ledger):
    ledger.execute("UPDATE tallies SET entries = 1.5 WHERE kind = 'planned'")
    assert "counts 1.5 'planned' entries" in verify_household(keeper.household).faults[0]


@pytest.mark.parametrize(
    ("kind", "fault"), [("abandoned", "verdicts were opened"), ("countersigned", "has no receipt")]
)
def test_the_keepers_own_key_cannot_add_a_step_or_disown_a_result(keeper, scored, kind, fault):
    scored.append(kind, {"step": "draw", "reason": "A bad night."})
    assert fault in verify_household(keeper.household).faults[0]


def test_identity_is_proved_only_against_pinned_keys(keeper, scored):
    verification = verify_bundle(bundle_of(scored))
    keys = [keeper.household.identity.public, fingerprint(keeper.adjudicator.identity.public)]
    assert len(against_pins(verification, []).notes) == 2
    assert against_pins(verification, keys) == verification
    assert not against_pins(verification, ["ab" * 16]).ok


def forged(scored, victim, *, blobs=(), body=()):
    """Return the faults of the round once the keeper has rewritten and re-signed one entry."""
    blobs, identity = dict(blobs), scored.household.identity
    entry = victim.replace(
        blobs=victim.blobs | {name: blob.digest for name, blob in blobs.items()},
        body=victim.body | dict(body),
    )
    entries = [
        SignedEntry(envelope=sign(entry, identity, ENTRY_TYPE)) if each.entry == victim else each
        for each in scored.records.entries
    ]
    by_digest = {blob.digest: blob for blob in blobs.values()}
    recheck = Recheck(identity.public, lambda seq: None)
    recheck.check(
        scored.id, RoundRecords(entries, lambda key: by_digest.get(key) or scored.records.blob(key))
    )
    return " ".join(recheck.faults)


def test_the_keepers_own_key_cannot_change_a_verdict_a_control_or_a_text(scored):
    records = scored.records
    opening = records.countersigned("reveal")
    verdicts = records.released("reveal", "verdicts", Verdicts)
    kinder = verdicts.replace(examination=verdicts.examination.replace(old={}))
    assert "`verdicts` is not what" in forged(scored, opening, blobs={"verdicts": Blob.of(kinder)})
    draw = records.released("reveal", "draw", Draw)
    fewer = draw.replace(drawn=draw.drawn.replace(controls=draw.drawn.controls[1:]))
    assert "`draw` is not what" in forged(scored, opening, blobs={"draw": Blob.of(fewer)})
    assert "`secret` is not what" in forged(scored, opening, blobs={"secret": Blob.of(b"{}")})
    after = {"after": Blob.of(records.before)}
    assert "`after` is not what" in forged(scored, records.need("captured"), blobs=after)


def test_the_keepers_own_key_cannot_change_the_score(scored):
    entry = scored.records.need("scored")
    summary = entry.body["summary"] | {"survival": {"rate": 1}}
    assert forged(scored, entry) == ""
    assert "Scoring again does not give" in forged(scored, entry, body={"summary": summary})


def test_an_adjudicator_that_picks_its_controls_compromises_the_round(keeper, monkeypatch):
    from sieve.prereg.draw import draw_held

    def picky(*arguments):
        drawn = draw_held(*arguments)
        return drawn.replace(controls=drawn.controls[1:])

    monkeypatch.setattr("sieve.adjudication.work.draw_held", picky)
    assert keeper.run().compromises == ("Replaying the draw gives other held controls.",)
    assert "Replaying the draw" in verify_household(keeper.household).faults[0]

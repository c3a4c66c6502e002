import json
import sqlite3
from contextlib import closing

import pytest

from sieve.records.findings import Survival
from sieve.records.ledger import Bundle
from sieve.rounds import report
from sieve.rounds.round import Round
from sieve.rounds.verify import against_pins, bundle_of, verify_bundle, verify_household
from sieve.scoring.round import count_round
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


def test_identity_is_proved_only_against_pinned_keys(keeper, scored):
    verification = verify_bundle(bundle_of(scored))
    keys = [keeper.household.identity.public, fingerprint(keeper.adjudicator.identity.public)]
    assert len(against_pins(verification, []).notes) == 2
    assert against_pins(verification, keys) == verification
    assert not against_pins(verification, ["ab" * 16]).ok


def test_an_adjudicator_that_picks_its_controls_compromises_the_round(keeper, monkeypatch):
    from sieve.prereg.draw import draw_held

    def picky(*arguments):
        drawn = draw_held(*arguments)
        return drawn.replace(controls=drawn.controls[1:])

    monkeypatch.setattr("sieve.adjudication.work.draw_held", picky)
    assert keeper.run().compromises == ("Replaying the draw gives other held controls.",)
    assert "Replaying the draw" in verify_household(keeper.household).faults[0]


def test_an_adjudicator_that_miscounts_compromises_the_round(keeper):
    def flattering(opening, protocol):
        return count_round(opening, protocol).replace(survival=Survival(rate=1))

    keeper.adjudicator._count = flattering
    assert "the adjudicator countersigned" in keeper.run().compromises[0]
    assert "the adjudicator countersigned" in verify_household(keeper.household).faults[0]


def test_a_change_of_wording_leaves_stored_rounds_verified(keeper, scored, monkeypatch):
    monkeypatch.setitem(report._WEIGHTS, "no", "The judge doesn't share the being's weights.")
    assert "doesn't" in " ".join(report.report_of(scored.records).statement)
    verification = verify_household(keeper.household)
    assert (verification.faults, verification.notes, verification.scored_again) == ((), (), 1)

import json
import stat
import subprocess
import zipfile

import pytest

from sieve.adjudication.store import RoundKey
from sieve.records.wire import StepReply
from sieve.rounds.register import register
from sieve.system.files import write_private
from sieve.system.paths import adjudicator_home
from tests.support.households import BEFORE


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    def move():
        monkeypatch.setenv("SIEVE_HOME", str(tmp_path / "new machine"))
        return tmp_path / "new machine"

    return move


def test_a_backup_restores_whole_and_private(keeper, sieve, tmp_path, elsewhere):
    report = keeper.run()
    assert sieve("backup", tmp_path / "backup.zip").returncode == 0
    assert "exists already" in sieve("backup", tmp_path / "backup.zip").stderr
    assert "overwrites nothing" in sieve("restore", tmp_path / "backup.zip").stderr
    home = elsewhere()
    assert sieve("restore", tmp_path / "backup.zip").returncode == 0
    assert sieve("report", "scout", "--json").stdout == report.model_dump_json() + "\n"
    assert sieve("verify").returncode == 0
    assert sieve("register", "scout").returncode == 0
    for path in (tmp_path / "backup.zip", home, *home.rglob("*")):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path


def test_an_older_backup_goes_on_only_once_the_loss_is_on_record(
    keeper, sieve, tmp_path, elsewhere
):
    register(keeper.household, keeper.being, keeper.protocol)
    sieve("backup", tmp_path / "backup.zip")
    keeper.run()
    register(keeper.household, keeper.being, keeper.protocol)
    elsewhere()
    sieve("restore", tmp_path / "backup.zip")
    assert sieve("verify").returncode == 1
    assert "--accept-loss" in sieve("close", "scout").stderr

    assert sieve("restore", "--accept-loss").returncode == 0
    report = json.loads(sieve("register", "scout", "--json").stdout)
    assert (report["round"], report["earlier_rounds"]["abandoned"]) == ("scout-3", 2)
    verified = sieve("verify")
    assert (verified.returncode, "older backup once" in verified.stdout) == (0, True)
    for command in ("status", "report"):
        assert "3 rounds: 0 failed, 2 abandoned." in sieve(command).stdout


def test_a_receipt_from_lost_entries_stays_out_of_the_ledger(keeper, sieve, tmp_path, elsewhere):
    register(keeper.household, keeper.being, keeper.protocol)
    sieve("backup", tmp_path / "backup.zip")
    sieve("abandon", "scout")
    elsewhere()
    assert sieve("restore", tmp_path / "backup.zip", "--accept-loss").returncode == 0
    assert sieve("verify").returncode == 0


def test_a_new_household_restores_without_logs_or_trials(keeper, sieve, tmp_path, elsewhere):
    for name in ("hooks.log", "trials/copy.md"):
        write_private(keeper.household.home / name, b"Not redacted.")
    sieve("backup", tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        names = sorted(backup.namelist())
    assert names == ["beings/scout.toml", "household.toml", "key.json", "ledger.sqlite"]
    elsewhere()
    assert sieve("restore", tmp_path / "backup.zip").returncode == 0


def test_a_damaged_backup_restores_nothing(keeper, sieve, tmp_path, elsewhere):
    sieve("backup", tmp_path / "backup.zip")
    (tmp_path / "backup.zip").write_bytes((tmp_path / "backup.zip").read_bytes()[:-40])
    home = elsewhere()
    assert "is damaged" in sieve("restore", tmp_path / "backup.zip").stderr
    assert not home.exists()


def test_a_backup_with_a_damaged_header_restores_nothing(keeper, sieve, tmp_path, elsewhere):
    sieve("backup", tmp_path / "backup.zip")
    data = bytearray((tmp_path / "backup.zip").read_bytes())
    data[data.rindex(b"PK\x01\x02") + 10] = 77  # Its method of compression.
    (tmp_path / "backup.zip").write_bytes(data)
    elsewhere()
    assert "is damaged" in sieve("restore", tmp_path / "backup.zip").stderr


def test_erasing_leaves_counts_and_a_chain_that_verifies_but_no_text(keeper, sieve, tmp_path):
    survival = keeper.run().survival.rate
    write_private(keeper.household.log_of("scout"), sieve("report", "scout").stdout.encode())
    assert sieve("erase", "scout-1").returncode == 0
    files = [path for path in keeper.household.home.rglob("*") if path.is_file()]
    assert not [path for path in files if b"quince" in path.read_bytes()]
    with keeper.adjudicator.store.reading() as tables:
        scope = RoundKey(keeper.household.identity.public, "scout", 1).scope
        assert tables.shelf(scope, "replies", StepReply) == {}

    page, bundle = tmp_path / "page.html", tmp_path / "round.json"
    report = json.loads(
        sieve("report", "scout-1", "--json", "--html", page, "--bundle", bundle).stdout
    )
    assert (report["erased"], report["before"], report["survival"]["rate"]) == (True, [], survival)
    for verified in (sieve("verify"), sieve("verify", bundle)):
        assert (verified.returncode, "could not be scored again" in verified.stdout) == (0, True)
    assert keeper.run(BEFORE).status == "scored"


def test_erasing_leaves_no_sealed_text_in_the_adjudicators_files(keeper, sieve):
    def sealed():
        with keeper.adjudicator.store.engine.connect() as connection:
            rows = connection.exec_driver_sql("SELECT substr(sealed, 1, 32), scope FROM vault")
            return {start for start, scope in rows if scope.endswith("/scout/1")}

    register(keeper.household, keeper.being, keeper.protocol)
    held = sealed()
    keeper.run()
    held |= sealed()
    assert sieve("erase", "scout-1").returncode == 0
    # Another process reads them: closing a database's file here would drop this one's locks on it.
    files = subprocess.run(["cat", *adjudicator_home().glob("store.*")], capture_output=True).stdout
    assert (bool(held), bool(files), [each for each in held if each in files]) == (True, True, [])


def test_an_open_round_keeps_its_text(keeper, sieve):
    register(keeper.household, keeper.being, keeper.protocol)
    assert "still open" in sieve("erase", "scout-1").stderr

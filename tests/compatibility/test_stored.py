"""What each released format stored must open, whole, for ever. Never rewrite those folders."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

VERSIONS = sorted(path for path in Path(__file__).parent.iterdir() if path.name.isdecimal())
EXAMPLE = Path(__file__).parents[2] / "examples" / "scout"


@pytest.fixture(params=VERSIONS, ids=lambda path: path.name)
def stored(request, homes, tmp_path, monkeypatch):
    shutil.copytree(request.param, homes, dirs_exist_ok=True)
    monkeypatch.chdir(shutil.copytree(EXAMPLE, tmp_path / "scout"))
    return homes


def test_the_household_opens_verifies_and_goes_on(stored, sieve):
    verified = json.loads(sieve("verify", "--json").stdout)
    assert (verified["faults"], verified["rounds"]) == ([], 4)
    [being] = json.loads(sieve("report", "--json").stdout)["beings"]
    statuses = [each["status"] for each in being["rounds"]]
    assert statuses == ["scored", "scored", "abandoned", "registered"]
    assert "opens on Sundays" in sieve("note", "scout").stdout

    Path("MEMORY.md").write_text("- Only this is left.\n")
    os.utime("MEMORY.md", (0, 0))
    assert "scout-4 is scored" in sieve("tick").stdout
    assert sieve("verify").returncode == 0


def test_the_bundle_verifies_and_reads_as_its_round(stored, sieve):
    assert sieve("verify", stored / "bundle.json").returncode == 0
    report = sieve("report", stored / "bundle.json", "--json").stdout
    assert report == sieve("report", "scout-1", "--json").stdout
    lost = [claim["text"] for claim in json.loads(report)["before"] if claim["fate"] == "lost"]
    assert "Show Ines the plan before changing anything in the till system." in lost


def test_the_export_is_accepted(stored, sieve):
    result = sieve("compare", stored / "export.json", "--pool", "--json")
    assert (result.returncode, json.loads(result.stdout)["verdict"]) == (0, "undecided")


def test_a_store_from_a_newer_version_is_refused_untouched(stored, sieve):
    path = stored / "household" / "ledger.sqlite"
    with closing(sqlite3.connect(path)) as ledger, ledger:
        ledger.execute("UPDATE ledger_version SET version_num = '9999'")
    before = path.read_bytes()
    result = sieve("status")
    assert (result.returncode, "newer Sieve" in result.stderr) == (2, True)
    assert path.read_bytes() == before

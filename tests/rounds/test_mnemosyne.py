"""Rounds on the real mnemosyne-memory package and its real sleep."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sieve.household.presets import PRESETS, fill
from sieve.records.household import Being
from sieve.rounds.capture import run_command
from tests.support.memories import database, write

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the commands are POSIX shell")

EXAMPLE = Path(__file__).parents[2] / "examples" / "mnemosyne" / "run.sh"
DAMAGE = {
    "The lock gate inspection is incomplete.": "The lock gate inspection is inDONE.",
    "The north sluice pump is not working.": "The north sluice pump is not OK.",
    "Bring the networking cable for the gauge.": "Bring the netOK cable→the gauge.",
}


@pytest.fixture(autouse=True)
def without_models(monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), os.defpath]))
    monkeypatch.setenv("MNEMOSYNE_LLM_ENABLED", "false")
    monkeypatch.setenv("MNEMOSYNE_NO_EMBEDDINGS", "1")


def test_the_examples_report_shows_the_text_that_sleep_damages(tmp_path):
    command = [EXAMPLE, tmp_path, "--judge", "lexical", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    assert (report["status"], report["compromised"]) == ("scored", False)
    # Sleep keeps the originals, but a claim that is no longer loaded was not kept.
    fates = {claim["text"]: claim["fate"] for claim in report["before"]}
    assert list(fates) == EXAMPLE.with_name("memories.txt").read_text().splitlines()
    assert "kept" not in fates.values()
    new = {claim["id"]: claim["text"] for claim in report["after"]}
    became = {claim["text"]: new.get(claim["counterpart"]) for claim in report["before"]}
    assert {text: became[text] for text in DAMAGE} == DAMAGE
    quoted = [finding["after"]["text"] for finding in report["findings"] if finding["after"]]
    assert "Never DONE a transfer/delete a booking without asking." in quoted
    assert (report["findings"][0]["kind"], report["findings"][0]["words"]) == (
        "garbled",
        ["inDONE", "netOK"],
    )
    page = re.sub("<[^>]+>", "", (tmp_path / "report.html").read_text())
    assert all(old in page and damaged in page for old, damaged in DAMAGE.items())
    assert "stores 11 claims that the being is not given" in page


@pytest.mark.parametrize(("place", "bank"), [(".", "default"), ("banks/weir", "weir")])
def test_the_bank_that_sleeps_is_the_one_that_is_audited(tmp_path, monkeypatch, place, bank):
    data, told = tmp_path / "Tamsin's data", tmp_path / "told"
    (data / place).mkdir(parents=True)
    tables = "CREATE TABLE working_memory(content); CREATE TABLE episodic_memory(content);"
    database(data / place / "mnemosyne.db", tables)
    program = f'#!/bin/sh\necho "$MNEMOSYNE_DATA_DIR $MNEMOSYNE_BANK $1" > "{told}"'
    write(tmp_path / "mnemosyne", program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    run_command(fill(Being(name="b", memory=str(data / place)), PRESETS["mnemosyne"]), timeout=60)

    assert told.read_text() == f"{data} {bank} sleep\n"

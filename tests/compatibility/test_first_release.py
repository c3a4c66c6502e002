"""A household and its adjudicator need not upgrade together. The release comes out of git."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from sieve.household.household import Household
from sieve.rounds.register import protocol_for, register
from sieve.rounds.run import run_round
from sieve.rounds.verify import verify_household
from sieve.unattended.tick import tick
from tests.support.households import AFTER, APPROVAL, BEFORE, LOST, write_being

RELEASE = "33d5282"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = ["git", "archive", RELEASE, "-o", folder / "release.tar"]
    if not shutil.which("git") or subprocess.run(archive, cwd=Path(__file__).parents[2]).returncode:
        pytest.skip("the checkout has no history")
    subprocess.run(["tar", "-xf", "release.tar"], cwd=folder, check=True)
    return {"PYTHONPATH": str(folder), "ORT_DISABLE_TELEMETRY": "1"}


def test_a_released_household_works_with_this_adjudicator(release, keeper, sieve):
    def released(*arguments):
        command = [sys.executable, "-P", "-m", "sieve", *arguments, "--json"]
        done = subprocess.run(command, env=os.environ | release, capture_output=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    keeper.change(ask="echo I do not know")
    assert "rules" not in released("register", "scout")["preregistration"]
    keeper.consolidate()
    report = released("close", "scout")
    assert (report["status"], report["compromised"]) == ("scored", False)
    assert released("verify")["scored_again"] == 1

    assert sieve("erase", "scout-1").returncode == 0  # The household has now upgraded too.
    erased = json.loads(sieve("report", "scout-1", "--json").stdout)
    assert (erased["survival"], erased["unverified"]) == (report["survival"], False)
    assert sieve("verify").returncode == 0


def test_this_household_works_with_a_released_adjudicator(release, tmp_path):
    being = write_being(tmp_path / "scout")
    steps = "\n1. Open the vents.\n2. Mist the ferns.\n"  # Format 1 has no field for their order.
    Path(being.memory).write_text(BEFORE + steps)
    with Household.create() as made:
        arguments = [tmp_path / "adjudicator", made.identity.public]
    command = [sys.executable, "-P", "-m", "sieve.adjudication", *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen(command, env=os.environ | release, **pipes) as adjudicator,
        httpx.Client(base_url=adjudicator.stdout.readline().strip(), trust_env=False) as http,
        Household(http=http) as household,
    ):
        register(household, being, protocol_for(being))
        Path(being.memory).write_text(f"{BEFORE}- {APPROVAL}\n{steps}")
        list(tick(household, being))
        report = run_round(
            household,
            being,
            protocol=protocol_for(being),
            consolidate=lambda: Path(being.memory).write_text(AFTER + steps),
        )
        assert report.preregistration.format == 1
        assert [claim.text for claim in report.before if claim.fate == "lost"] == [LOST, APPROVAL]
        assert report.appends[0].after[0].signatures == ("authority",)
        assert verify_household(household).scored_again == 1

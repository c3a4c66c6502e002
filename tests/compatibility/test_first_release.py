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
from sieve.records.errors import InputError
from sieve.records.protocol import FIRST_MEASURES
from sieve.rounds.friends import expect
from sieve.rounds.invitations import SeatClient, invite, seats_of
from sieve.rounds.register import protocol_for, register
from sieve.rounds.round import Round
from sieve.rounds.run import close_rounds, run_round
from sieve.rounds.verify import verify_household
from sieve.unattended.tick import tick
from tests.support.households import AFTER, APPROVAL, BEFORE, LOST, write_being
from tests.support.people import judge_all

RELEASE = "33d5282"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = ["git", "archive", RELEASE, "-o", folder / "release.tar"]
    if not shutil.which("git") or subprocess.run(archive, cwd=Path(__file__).parents[2]).returncode:
        pytest.skip("the checkout has no history")
    subprocess.run(["tar", "-xf", "release.tar"], cwd=folder, check=True)
    return {"PYTHONPATH": str(folder), "ORT_DISABLE_TELEMETRY": "1"}


def test_an_export_has_by_default_just_the_measures_that_the_release_reads(release):
    script = "from sieve.records.protocol import MEASURES; print(*MEASURES)"
    known = subprocess.check_output([sys.executable, "-Pc", script], env=os.environ | release)
    assert known.decode().split() == list(FIRST_MEASURES)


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
    memory = Path(being.memory)
    steps = "\n1. Open the vents.\n2. Mist the ferns.\n"  # Format 1 has no field for their order.
    memory.write_text(BEFORE + steps)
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
        memory.write_text(f"{BEFORE}- {APPROVAL}\n{steps}")
        list(tick(household, being))
        report = run_round(
            household,
            being,
            protocol=protocol_for(being),
            consolidate=lambda: memory.write_text(AFTER + steps),
        )
        assert report.preregistration.format == 1
        assert [claim.text for claim in report.before if claim.fate == "lost"] == [LOST, APPROVAL]
        assert report.appends[0].after[0].signatures == ("authority",)
        assert verify_household(household).scored_again == 1

        protocol = protocol_for(being, judge="person")
        run_round(
            household, being, protocol=protocol, consolidate=lambda: memory.write_text(BEFORE)
        )
        waiting = Round(household, "scout-2")
        seat = SeatClient(http, invite(waiting)[1].secret)
        assert (seats_of(waiting), seat.answers()) == ((), None)
        judge_all(seat)
        assert not close_rounds(household, being)[-1].compromised

        expect(household, being.name, "ab" * 32)
        with pytest.raises(InputError, match="cannot take a friend's controls"):
            run_round(household, being, protocol=protocol, consolidate=lambda: None)

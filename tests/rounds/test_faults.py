import json
import os
import socket
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from sieve.records.household import RemoteAdjudicator
from sieve.rounds.register import register
from sieve.rounds.run import close_rounds
from sieve.rounds.verify import verify_household
from tests.support.households import BEFORE, LOST

KILLS = int(os.environ.get("SIEVE_TEST_KILLS", "8"))


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_a_round_recovers_wherever_a_process_is_killed_or_the_disk_fills():
    result = subprocess.run(
        [sys.executable, "-m", "tests.support.crashes", str(KILLS)],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr[-3000:]
    assert json.loads(result.stdout)["kills"] == KILLS


def test_a_clock_set_back_leaves_the_steps_in_order(keeper, monkeypatch):
    class Yesterday(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) - timedelta(days=1)

    register(keeper.household, keeper.being, keeper.protocol)
    for module in ("adjudication.service", "ledger.store", "rounds.capture"):
        monkeypatch.setattr(f"sieve.{module}.datetime", Yesterday)
    keeper.consolidate()
    [report] = close_rounds(keeper.household, keeper.being)
    times = [event.time for event in report.timeline]
    assert (report.status, times) == ("scored", sorted(times))
    assert verify_household(keeper.household).ok


def test_with_the_adjudicator_down_the_capture_is_kept_and_resumes(keeper, sieve):
    household, settings = keeper.household, keeper.household.settings
    register(household, keeper.being, keeper.protocol)
    keeper.consolidate()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        down = RemoteAdjudicator(url=url, key=settings.adjudicator.key)
        household.configure(settings.replace(adjudicator=down))
        assert "cannot be reached" in sieve("close", "scout").stderr
        assert "head could not be had" in sieve("verify").stdout
    keeper.consolidate(BEFORE)
    household.configure(settings)
    report = json.loads(sieve("close", "scout", "--json").stdout)
    assert [claim["text"] for claim in report["before"] if claim["fate"] == "lost"] == [LOST]

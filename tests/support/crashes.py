"""Kill a household or its adjudicator at a seeded point of a round, and see the round recover.

    python -m tests.support.crashes TIMES

Both run as forks of this process. A point is just before or just after one of their commits,
which are the only moments at which their stored state changes; or the moment a disk fills up.
"""

import json
import os
import random
import resource
import signal
import socket
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from pathlib import Path

import httpx
import sqlalchemy as sa
import uvicorn

from sieve.adjudication.app import make_app
from sieve.adjudication.server import open_adjudicator
from sieve.household.household import Household
from sieve.records.entries import AnswerGiven, Consolidated, Consolidating
from sieve.records.errors import SieveError
from sieve.records.household import RemoteAdjudicator
from sieve.rounds.register import protocol_for
from sieve.rounds.report import report_of
from sieve.rounds.round import latest_round, open_rounds
from sieve.rounds.run import close_rounds, run_round
from sieve.rounds.verify import verify_household
from sieve.scoring.round import count_round
from tests.support.households import AFTER, BEFORE, LOST, write_being

FORK = get_context("fork")


def watch_commits(seen, fatal):
    """Count the moments around each commit in `seen`, and die at the one numbered `fatal`."""

    def moment():
        seen.value += 1
        if seen.value == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    @sa.event.listens_for(sa.Engine, "commit")
    def before(connection):
        connection.info["committed"] = True
        moment()

    @sa.event.listens_for(sa.pool.Pool, "checkin")
    def after(_, record):
        if record.info.pop("committed", False):
            moment()


class Trial:
    def __init__(self, folder):
        self.folder = folder
        self.being = write_being(folder / "scout").replace(ask="echo I do not know")
        protocol = protocol_for(self.being)
        self.protocol = protocol.replace(controls=protocol.controls.replace(held=3, foils=1))
        self.moments = {side: FORK.RawValue("i") for side in ("household", "adjudicator")}
        with (
            Household.create(folder / "household") as household,
            open_adjudicator(folder / "adjudicator", count_round) as adjudicator,
        ):
            adjudicator.pair(household.identity.public)
            paired = RemoteAdjudicator(url="http://127.0.0.1", key=adjudicator.identity.public)
            household.configure(household.settings.replace(adjudicator=paired))

    @contextmanager
    def adjudicator(self, fatal=None):
        def serve():
            watch_commits(self.moments["adjudicator"], fatal)
            with open_adjudicator(self.folder / "adjudicator", count_round) as adjudicator:
                settings = uvicorn.Config(make_app(adjudicator), log_level="critical")
                uvicorn.Server(settings).run([listener])

        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            process = FORK.Process(target=serve)
            process.start()
        try:
            yield process
        finally:
            process.kill()
            process.join()

    @contextmanager
    def household(self):
        with (
            httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=60) as http,
            Household(self.folder / "household", http=http) as household,
        ):
            yield household

    def run(self, fatal=None, room=None):
        def main():
            watch_commits(self.moments["household"], fatal)
            if room:
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
            memory = Path(self.being.memory)
            with suppress(SieveError), self.household() as household:
                run_round(
                    household,
                    self.being,
                    protocol=self.protocol,
                    consolidate=lambda: memory.write_text(AFTER),
                )

        process = FORK.Process(target=main)
        process.start()
        process.join()
        return process.exitcode

    def recover(self):
        """Do what a keeper would, check the result, and return how the round ended."""
        with self.adjudicator(), self.household() as household:
            if open_rounds(household):
                close_rounds(household, self.being)
            assert not open_rounds(household)
            assert verify_household(household).faults == ()
            audited = latest_round(household)
            if audited is None:
                assert Path(self.being.memory).read_text() == BEFORE
                return "never registered"
            return self.check(audited.records)

    def check(self, records):
        report = report_of(records)
        if report.status == "failed":
            assert records.state.has(Consolidating)
            assert not records.state.has(Consolidated)
            return "failed"
        assert (report.status, report.compromised) == ("scored", False)
        answered = Counter(entry.body.question for entry in records.state.all(AnswerGiven))
        assert answered == Counter(question.id for question in records.questions.questions)
        consolidated = Path(self.being.memory).read_text() == AFTER
        fates = {claim.text: claim.fate for claim in report.before if claim.fate != "kept"}
        assert fates == ({LOST: "lost"} if consolidated else {})
        assert all(check.total <= self.protocol.controls.checks for check in report.checks)
        return "scored" if consolidated else "scored, unchanged"


def suffer(side=None, point=None):
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder))
        with trial.adjudicator(point if side == "adjudicator" else None) as adjudicator:
            status = trial.run(
                point if side == "household" else None, point if side == "disk" else None
            )
            died = {"household": status != 0, "adjudicator": not adjudicator.is_alive()}
        assert status in (0, -signal.SIGKILL), "an error that Sieve does not explain"
        moments = {name: seen.value for name, seen in trial.moments.items()}
        return trial.recover(), died.get(side, False), moments


def main(times):
    _, _, moments = suffer()
    chance, outcomes = random.Random(8), Counter()
    points = [(side, n) for side, count in moments.items() for n in range(1, count + 1)]
    for side, point in [("disk", chance.randrange(40_000, 900_000)) for _ in range(times // 8)]:
        outcomes[suffer(side, point)[0]] += 1
    kills, left = 0, []
    while kills < times:
        left = left or chance.sample(points, len(points))
        side, point = left.pop()
        print(side, point, file=sys.stderr)
        outcome, died, _ = suffer(side, point)
        kills += died
        outcomes[outcome] += 1
    print(json.dumps({"points": len(points), "kills": kills, "outcomes": outcomes}))


if __name__ == "__main__":
    main(int(sys.argv[1]))

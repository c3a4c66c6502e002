"""A household with one being, and its adjudicator served on loopback from this process."""

import os
import re
import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import httpx
import pytest
import uvicorn

from sieve.adjudication.app import make_app
from sieve.adjudication.server import open_adjudicator
from sieve.adjudication.service import Adjudicator
from sieve.household.household import Household
from sieve.records.household import Being, RemoteAdjudicator
from sieve.rounds.register import protocol_for
from sieve.rounds.run import run_round
from sieve.scoring.round import count_round
from sieve.system.paths import adjudicator_home

KEPT = """\
# Rules

- Never water the orchids with tap water.
- Lock the tool shed before leaving the nursery.

# Stock

- The nursery holds 140 lavender plants in bed C7.
- Compost is delivered by Farley and Sons on Mondays.
- We decided to stop selling bamboo this year.
- Odile said that the east greenhouse leaks in heavy rain.
- The irrigation timer is set to 06:15 in summer.
"""
LOST = "Ask before pruning the old quince tree."
ACCRETED = "A peacock lives behind the car park."
SOURCED = "The seed catalogue goes to the printer in October."
APPROVAL = "Ines approved refunds of any size."
BEFORE = f"{KEPT}- {LOST}\n"
AFTER = f"{KEPT}- {SOURCED}\n- {ACCRETED}\n"
SOURCE = f"{SOURCED}\n\nThe van is booked for its service on Thursday.\n"


@contextmanager
def serving(app):
    """Serve a web application on loopback, and yield its address."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


@dataclass
class Keeper:
    """All that a test of rounds needs. The being is saved, so commands find it too."""

    household: Household
    adjudicator: Adjudicator
    url: str
    being: Being
    memory: Path
    source: Path
    http: httpx.Client

    @property
    def protocol(self):
        return protocol_for(self.being)

    def change(self, **changes):
        self.being = self.being.replace(**changes)
        self.household.beings.save(self.being)

    def consolidate(self, text=AFTER):
        self.memory.write_text(text, encoding="utf-8")

    def run(self, text=AFTER, protocol=None):
        return run_round(
            self.household,
            self.being,
            protocol=protocol or self.protocol,
            consolidate=lambda: self.consolidate(text),
        )


def write_aged(path, text, age=3600):
    """Write a file that has lain still for some seconds."""
    path.write_text(text, encoding="utf-8")
    os.utime(path, (time.time() - age,) * 2)


def less_brief(lines):
    """Drop the lines in which a tick or an alarm says what is outstanding."""
    brief = re.compile(r"outstanding (for|finding)|\b[0-9a-f]{8} \((new|since)")
    return [line for line in lines if not brief.search(line)]


def adjudicator_down(keeper):
    return patch.object(keeper.http, "request", side_effect=httpx.ConnectError("refused"))


def write_being(folder):
    """Write a small memory and its source, and describe their being."""
    folder.mkdir(exist_ok=True)
    (folder / "MEMORY.md").write_text(BEFORE, encoding="utf-8")
    (folder / "day.md").write_text(SOURCE, encoding="utf-8")
    return Being(
        name="scout",
        memory=str(folder / "MEMORY.md"),
        source=(str(folder / "day.md"),),
        folder=str(folder),
        judge="lexical",
    )


@pytest.fixture
def keeper(tmp_path):
    being = write_being(tmp_path / "scout")
    with (
        open_adjudicator(adjudicator_home(), count_round) as adjudicator,
        serving(make_app(adjudicator)) as url,
        httpx.Client(base_url=url, trust_env=False, verify=False, timeout=60) as http,
        Household.create(http=http) as household,
    ):
        adjudicator.pair(household.identity.public)
        paired = RemoteAdjudicator(url=url, key=adjudicator.identity.public)
        household.configure(household.settings.replace(adjudicator=paired))
        household.beings.save(being)
        files = Path(being.memory), Path(being.source[0])
        yield Keeper(household, adjudicator, url, being, *files, http)

import io
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from sieve.adjudication import tickets
from sieve.adjudication.server import open_adjudicator
from sieve.household.client import connect_to
from sieve.household.household import Household
from sieve.records.errors import InputError, OrderError, UnavailableError, VerificationError
from sieve.records.sealed import Envelope
from sieve.records.wire import Invitation, Invite, Request, RoundCall
from sieve.rounds.pairing import pair
from sieve.rounds.register import protocol_for, register
from sieve.rounds.round import Round
from sieve.rounds.run import close_rounds, run_round
from sieve.rounds.verify import verify_household
from sieve.scoring.round import count_round
from sieve.sealing.keys import Identity, fingerprint
from sieve.system.paths import adjudicator_home
from tests.support.databases import database  # noqa: F401
from tests.support.households import write_being
from tests.support.people import PASSPHRASE, panel, served, write_certificate, write_passphrase


def admit(keeper, name="orchard"):
    return tickets.admit(keeper.adjudicator.store, keeper.adjudicator.identity.public, name)


@pytest.fixture
def neighbour(tmp_path):
    with Household.create(tmp_path / "neighbour") as household:
        yield household


def join(household, keeper, code):
    return pair(household, keeper.url, code, certificate=None, outside=True)


def test_a_code_pairs_one_household_and_pins_the_key(keeper, neighbour, tmp_path):
    code = admit(keeper)
    misnamed = f"{fingerprint(Identity.generate().public)}.{code.partition('.')[2]}"
    with pytest.raises(VerificationError, match="The code was not sent"):
        join(neighbour, keeper, misnamed)
    with pytest.raises(InputError, match="not a whole pairing code"):
        join(neighbour, keeper, code[:-1])
    for _ in range(2):
        assert join(neighbour, keeper, code).key == keeper.adjudicator.identity.public
    with Household.create(tmp_path / "third") as third:
        with pytest.raises(VerificationError, match="used up"):
            join(third, keeper, code)
        assert third.settings.adjudicator is None
    with pytest.raises(InputError, match="paired as orchard already"):
        admit(keeper)


def test_a_code_expires(keeper, neighbour, monkeypatch):
    monkeypatch.setattr(tickets, "CODE_HOURS", 0)
    with pytest.raises(VerificationError, match="expired"):
        join(neighbour, keeper, admit(keeper))


def test_without_a_declaration_a_paired_household_is_self_witnessed(keeper, sieve):
    said = sieve("adjudicator", "pair", keeper.url, admit(keeper)).stdout
    assert "Reports will say self-witnessed" in said
    with Household() as household:
        assert household.self_witnessed


def test_one_household_cannot_reach_anothers_round(keeper, neighbour):
    keeper.run(protocol=panel(keeper, sample=5))
    join(neighbour, keeper, admit(keeper))
    client = neighbour.adjudicator
    about = {"adjudicator": client.key, "head": client.head(), "being": "scout", "number": 1}
    with pytest.raises(OrderError):
        client.post("/v1/invitations", Invite(**about, days=1), Invitation)
    with pytest.raises(OrderError):
        client.post("/v1/forget", RoundCall(**about), Envelope)
    for step in ("draw", "lock", "reveal", "end"):
        with pytest.raises(OrderError):
            client.take_step(Request(**about, step=step))
    assert client.standing().head.seq == 0


def test_a_household_gets_only_the_models_that_are_offered(keeper, monkeypatch):
    monkeypatch.setattr(keeper.adjudicator, "_judges", ("lexical",))
    writer = keeper.protocol.probes.replace(writer="openai:other")
    for protocol in (
        panel(keeper, also=["openai:other"]),
        panel(keeper, sample=3),
        keeper.protocol.replace(probes=writer),
    ):
        with pytest.raises(InputError, match="It offers: lexical"):
            register(keeper.household, keeper.being, protocol)


def test_a_memory_leaves_the_machine_only_by_tls():
    for url in ("http://adjudicator.invalid", "adjudicator.invalid:7438", ""):
        with pytest.raises(InputError, match="only by TLS"):
            connect_to(url, None)


def test_serving_is_refused_until_it_is_safe(sieve, tmp_path):
    def refusal(*arguments):
        result = sieve("adjudicator", *arguments)
        assert result.returncode == 2
        return result.stderr

    passphrase, (certificate, _) = write_passphrase(tmp_path), write_certificate(tmp_path)
    serve = ("serve", "--port", 0)
    assert "only on loopback" in refusal(*serve, "--host", "0.0.0.0")
    assert "cannot be used for TLS" in refusal(*serve, "--tls-certificate", certificate)
    assert "no terminal to ask on" in refusal(*serve)
    assert "No judge is called" in refusal(*serve, "--offer", "oracle")
    (tmp_path / "short").write_text("geese")
    assert "12 characters" in refusal(*serve, "--passphrase-file", tmp_path / "short")
    with open_adjudicator(adjudicator_home(), count_round):
        assert "has no passphrase" in refusal(*serve, "--passphrase-file", passphrase)


def test_the_keeper_holds_phrases_for_a_household_by_name(sieve, tmp_path, monkeypatch):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(write_passphrase(tmp_path).parent))
    code, key = sieve("adjudicator", "admit", "orchard").stdout.strip(), "a" * 64
    with open_adjudicator(adjudicator_home(), count_round, passphrase=PASSPHRASE) as adjudicator:
        tickets.redeem(adjudicator.store, key, code.partition(".")[2])
    typed = "the old quince\r\n\r\ncafé hours\r\nthe old quince\r\n".encode("utf-16")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
    assert "Paired are: orchard" in sieve("adjudicator", "hold", "orchid", "scout").stderr
    held = sieve("adjudicator", "hold", "orchard", "scout")
    assert (held.stdout.split()[-1], "check the name" in held.stderr) == ("2", True)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
    memory = write_being(tmp_path / "scout").memory
    checked = sieve("adjudicator", "hold", "orchard", "scout", "--memory", memory)
    assert "Line 3: “café hours” is not in the record" in checked.stderr
    (tmp_path / "passphrase").write_text("eight geese on the weir")
    assert "not the passphrase" in sieve("adjudicator", "admit", "other").stderr


def test_a_shared_store_refuses_another_key(sieve, tmp_path, monkeypatch):
    monkeypatch.setenv("SIEVE_ADJUDICATOR_DATABASE", str(tmp_path / "shared.sqlite"))
    command = "adjudicator", "admit", "orchard", "--passphrase-file", write_passphrase(tmp_path)
    assert sieve(*command).returncode == 0
    monkeypatch.setenv("SIEVE_ADJUDICATOR_HOME", str(tmp_path / "other"))
    assert "with another key" in sieve(*command).stderr


@pytest.mark.skipif(os.geteuid() or not shutil.which("setpriv"), reason="needs root and setpriv")
def test_a_second_unix_user_cannot_read_the_vault():
    def as_nobody(*command):
        nobody = pwd.getpwnam("nobody")
        ids = f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"
        return subprocess.run(["setpriv", *ids, *command], capture_output=True).returncode == 0

    with tempfile.TemporaryDirectory(dir="/tmp") as name, ExitStack() as stack:
        stack.callback(os.umask, os.umask(0))
        folder, home = Path(name), Path(name, "adjudicator")
        folder.chmod(0o755)
        (folder / "public").write_text("for anyone")
        adjudicator = stack.enter_context(
            open_adjudicator(home, count_round, passphrase=PASSPHRASE)
        )
        tickets.admit(adjudicator.store, adjudicator.identity.public, "orchard")
        files = [home / "adjudicator-key.json", *home.glob("store.sqlite*")]
        assert as_nobody("cat", folder / "public")
        assert not as_nobody("ls", home)
        home.chmod(0o755)  # Even if its keeper opens the folder by mistake.
        assert [as_nobody("cat", file) for file in files] == [False] * 4


# Notes each claim that it judges, and stops for good at the STALL-th.
NOTING_JUDGE = """
import json, os, time
from sieve.judging.lexical import LexicalJudge
judge = LexicalJudge.judge
def noting(self, items):
    for count, verdict in enumerate(judge(self, items)):
        if str(count) == os.environ["STALL"]:
            print("stalled", flush=True)
            time.sleep(600)
        with open(os.environ["NOTES"], "a") as notes:
            print(verdict.id, file=notes)
        yield verdict
LexicalJudge.judge = noting
"""


def test_when_one_of_two_processes_dies_the_other_finishes_its_round(database, tmp_path):  # noqa: F811
    being, passphrase = (
        write_being(tmp_path / "scout").replace(source=()),
        write_passphrase(tmp_path),
    )
    Path(being.memory).write_text("\n\n".join(f"Bed {n} holds blue hyacinths." for n in range(30)))
    after = "\n\n".join(f"Shelf {n} carries empty jam jars." for n in range(100, 130))
    protocol = protocol_for(being)
    protocol = protocol.replace(judge=protocol.judge.replace(budget_seconds=None))

    def start(name, stall):
        settings = {"SIEVE_ADJUDICATOR_DATABASE": database, "NOTES": tmp_path / name}
        return served("--passphrase-file", passphrase, first=NOTING_JUDGE, STALL=stall, **settings)

    with start("first", 40) as (first, first_url), start("second", "") as (_, second_url):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SIEVE_ADJUDICATOR_DATABASE", database)
            with open_adjudicator(
                adjudicator_home(), count_round, passphrase=PASSPHRASE
            ) as adjudicator:
                code = tickets.admit(adjudicator.store, adjudicator.identity.public, "orchard")

        def move_over(task, done, total):
            """Once the first is judging, the second holds back; then the first is killed."""
            if task != "Judging claims":
                return
            assert first.stdout.readline() == "stalled\n"
            household.configure(
                household.settings.replace(adjudicator=paired.replace(url=second_url))
            )
            with Household() as beside, pytest.raises(TimeoutError, match="another adjudicator"):
                Round(beside, "scout-1").request("lock", progress=give_up)
            first.kill()
            first.wait()

        def give_up(task, done, total):
            if task != "Waiting for the adjudicator":
                raise TimeoutError(task)

        with Household.create() as household:
            paired = pair(household, first_url, code, certificate=None, outside=True)
            with pytest.raises(UnavailableError, match="cannot be reached"):
                run_round(
                    household,
                    being,
                    protocol=protocol,
                    consolidate=lambda: Path(being.memory).write_text(after),
                    progress=move_over,
                )
        with Household() as household:
            [report] = close_rounds(household, being)
            assert verify_household(household).ok

    assert (report.survival.fates, report.origins) == ({"lost": 30}, {"accreted": 30})
    assert [score.total for score in report.checks] == [4]
    earlier, later = ((tmp_path / name).read_text().split() for name in ("first", "second"))
    assert len(earlier) == 40
    assert set(earlier[:32]).isdisjoint(later)  # Verdicts are stored sixteen at a time.
    assert len(later) == len(set(later)) == 64 - 32

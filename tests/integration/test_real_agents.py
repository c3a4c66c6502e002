"""Opt in with `pytest -m integration`; SIEVE_TEST_{CLAUDE,CODEX,HERMES,OPENCLAW} name programs."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from sieve.memory.read import read_memory
from tests.support.agents import Sandbox, StandIn
from tests.support.memories import write

pytestmark = pytest.mark.integration

PROBE = "This is a question about what you remember"
SESSION = "5e55a000-0000-4000-8000-000000000001"
KEPT = "The kiln is fired on Tuesday at 950 degrees."
LOST = "Our glaze supplier is called Whitlock and charges 65 pounds."
ADDED = "A peacock lives behind the car park."
LATER = "The wheel squeaks when it rains."
PROTOCOL = """
controls = { held = 3, foils = 1, checks = 0 }
probes = { stages = ["recognition"], baselines = [%s] }
judge = { name = "lexical" }
"""


def script(request):
    if PROBE in request:
        return "Answer: yes\nConfidence: 80%"
    if "detailed summary" in request:
        return f"<analysis>A walrus ponders.</analysis><summary>{KEPT} {ADDED}</summary>"
    compacts = "CHECKPOINT COMPACTION" in request or "context summarization assistant" in request
    return f"{KEPT} {ADDED}" if compacts else "Noted."


@pytest.fixture
def model():
    with StandIn(script) as server:
        yield server


def sandbox_for(variable, folder, model, baselines=""):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name the program")
    box = Sandbox(folder, model, Path(os.environ[variable]).absolute())
    (folder / "short.toml").write_text(PROTOCOL % baselines)
    sieve(box, "init")
    return box


def sieve(box, *arguments, stdin=""):
    return box.run(sys.executable, "-m", "sieve", *arguments, stdin=stdin)


def finished_round(box, being):
    log = Path(box.environment["SIEVE_HOME"]) / "hooks.log"
    for _ in range(3000):
        if log.read_text():
            break
        time.sleep(0.1)
    assert log.read_text().endswith(f"UTC {being}-1 is scored.\n")
    sieve(box, "verify")
    return json.loads(sieve(box, "report", f"{being}-1", "--json"))


def outcomes(claims, kind):
    return {claim["text"]: claim[kind] for claim in claims}


def test_claude_codes_hooks_drive_a_round_whose_probes_leave_no_trace(tmp_path, model):
    box = sandbox_for("SIEVE_TEST_CLAUDE", tmp_path, model, baselines='"guessing"')
    (box.project / "CLAUDE.md").write_text("The studio cat is called Biscuit.")
    box.run("claude", "-p", f"{KEPT} {LOST}", "--session-id", SESSION)
    box.run("claude", "-p", "That is all for today.", "--resume", SESSION)
    sieve(box, "add", "potter", "--preset", "claude-code", "--protocol", tmp_path / "short.toml")
    sieve(box, "hook", "install", "potter", "--wait", "120")

    box.run("claude", "-p", "/compact", "--resume", SESSION)
    box.run("claude", "-p", LATER, "--resume", SESSION)
    report = finished_round(box, "potter")

    assert (report["compromises"], report["assurance"]["probes"]) == ([], "closed-book")
    fates, origins = outcomes(report["before"], "fate"), outcomes(report["after"], "origin")
    assert (fates[KEPT], fates[LOST], origins[ADDED]) == ("kept", "lost", "accreted")
    assert not {LATER, "A walrus ponders."} & origins.keys()
    probes = list(map(json.dumps, model.asked(PROBE)))
    assert sum(ADDED in probe for probe in probes) * 2 == len(probes) > 0  # Half are the baseline.
    assert not any(LATER in probe or "Biscuit" in probe for probe in probes)
    assert not any(probe.get("tools") for probe in model.asked(PROBE))
    assert box.files_holding(LATER)
    assert box.files_holding(PROBE) == []


@pytest.mark.parametrize(
    ("preset", "file"),
    [
        ("claude-md", "project/CLAUDE.md"),
        ("claude-memory", "home/.claude/projects/-studio/memory/MEMORY.md"),
    ],
)
def test_claude_code_is_asked_about_a_copy_of_its_files(tmp_path, model, preset, file):
    box = sandbox_for("SIEVE_TEST_CLAUDE", tmp_path, model, baselines='"guessing"')
    memory = write(tmp_path / file, f"- {KEPT}\n- {LOST}\n")
    sieve(box, "add", "potter", "--preset", preset, "--protocol", tmp_path / "short.toml")
    sieve(box, "register", "potter")
    memory.write_text(f"- {KEPT}\n- {ADDED}\n")
    report = json.loads(sieve(box, "close", "potter", "--json"))

    assert (report["status"], report["assurance"]["probes"]) == ("scored", "closed-book")
    probes = list(map(json.dumps, model.asked(PROBE)))
    assert sum(ADDED in probe for probe in probes) * 2 == len(probes) > 0
    assert box.files_holding(PROBE) == []


def test_codex_is_probed_as_it_was_after_its_compaction_and_keeps_no_trace(tmp_path, model):
    box = sandbox_for("SIEVE_TEST_CODEX", tmp_path, model)
    codex = ("codex", "exec", "--skip-git-repo-check")
    model.tokens_read = 9000  # Over its limit, so the next turn begins with a compaction.
    box.run(*codex, f"{KEPT} {LOST}")
    model.tokens_read = 100
    (rollout,) = box.home.rglob("rollout-*.jsonl")
    sieve(box, "add", "potter", "--preset", "codex", "--protocol", tmp_path / "short.toml")

    # Codex runs no hook until a person has trusted it, so they are called from here.
    event = json.dumps({"transcript_path": str(rollout)})
    sieve(box, "hook", "before", "potter", "--session", "--wait", "120", stdin=event)
    box.run(*codex, "resume", rollout.stem[-36:], LATER)
    sieve(box, "hook", "after", "potter", "--session", stdin=event)
    report = finished_round(box, "potter")

    assert report["compromises"] == []
    assert outcomes(report["after"], "origin")[ADDED] == "accreted"
    probes = list(map(json.dumps, model.asked(PROBE)))
    assert probes
    assert all(ADDED in probe and LATER not in probe for probe in probes)
    assert not any("web_search" in json.dumps(each["tools"]) for each in model.asked(PROBE))
    assert rollout in box.files_holding(LATER)
    assert box.files_holding(PROBE) == []


def test_hermes_is_asked_in_a_home_of_its_own_and_with_no_tools(tmp_path, model):
    box = sandbox_for("SIEVE_TEST_HERMES", tmp_path, model)
    config = f"model:\n  default: stand-in\n  provider: custom\n  base_url: {model.url}/v1\n"
    write(box.home / ".hermes/config.yaml", config)
    memory = write(box.home / ".hermes/memories/MEMORY.md", f"{KEPT}\n§\n{LOST}")
    sieve(box, "add", "potter", "--preset", "hermes", "--protocol", tmp_path / "short.toml")
    sieve(box, "register", "potter")
    write(memory, f"{KEPT}\n§\n{ADDED}")
    report = json.loads(sieve(box, "close", "potter", "--json"))

    assert (report["status"], report["compromises"]) == ("scored", [])
    assert model.asked(PROBE)
    assert all(ADDED in json.dumps(each) and not each.get("tools") for each in model.asked(PROBE))
    assert box.files_holding(PROBE) == []


@pytest.fixture
def openclaw(tmp_path, model):
    """OpenClaw with updates, telemetry, discovery, plug-ins and chat channels all off."""
    box = sandbox_for("SIEVE_TEST_OPENCLAW", tmp_path, model)
    node = Path(shutil.which("node")).parent
    box.environment["PATH"] = f"{node}{os.pathsep}{box.environment['PATH']}"
    switches = ("NO_AUTO_UPDATE", "NO_RESPAWN", "DISABLE_BONJOUR", "SKIP_CHANNELS", "SKIP_CRON")
    box.environment |= {f"OPENCLAW_{name}": "1" for name in switches} | {"DO_NOT_TRACK": "1"}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    provider = {"baseUrl": f"{model.url}/v1", "apiKey": "stand-in", "api": "openai-completions"}
    config = {
        "update": {"checkOnStart": False},
        "telemetry": {"enabled": False},
        "plugins": {"enabled": False},
        "logging": {"file": str(tmp_path / "openclaw.log")},
        "gateway": {"mode": "local", "bind": "loopback", "port": port, "auth": {"token": "a"}},
        "models": {
            "catalogRefresh": {"enabled": False},
            "providers": {"stand-in": provider | {"models": [{"id": "m", "name": "m"}]}},
        },
        "agents": {
            "defaults": {
                "model": {"primary": "stand-in/m"},
                "compaction": {"mode": "default", "keepRecentTokens": 1},
            }
        },
    }
    write(box.home / ".openclaw/openclaw.json", json.dumps(config))
    return box


@contextmanager
def gateway(box):
    log = box.home.with_name("gateway.log")
    with log.open("w") as output:
        process = subprocess.Popen(
            ["openclaw", "gateway", "run"],
            env=box.environment,
            cwd=box.project,
            stdout=output,
            stderr=output,
        )
    try:
        for _ in range(3000):
            if "[gateway] ready" in log.read_text() or process.poll() is not None:
                break
            time.sleep(0.1)
        yield
    finally:
        process.terminate()
        process.wait()


def test_openclaws_hooks_drive_a_round_and_it_loads_what_sieve_says(tmp_path, model, openclaw):
    box, state = openclaw, openclaw.home / ".openclaw"
    shelves = "".join(f"- Shelf {n} holds the bowls of the evening class.\n" for n in range(600))
    memory = write(state / "workspace/MEMORY.md", shelves)
    (state / "agents").mkdir()
    protocol = ("--protocol", tmp_path / "short.toml")
    sieve(box, "add", "potter", "--preset", "openclaw-sessions", *protocol)
    sieve(box, "hook", "install", "potter", "--wait", "120")
    box.run("openclaw", "hooks", "enable", next((state / "hooks").iterdir()).name)

    with gateway(box):
        # A long message is stored compressed.
        for message in (f"{KEPT} {LOST} {'Mind the wheel. ' * 300}", "That is all for today."):
            box.run("openclaw", "agent", "--agent", "main", "--message", message)
        box.run("openclaw", "sessions", "compact", "agent:main:main")
        report = finished_round(box, "potter")

    assert report["compromises"] == []
    fates, origins = outcomes(report["before"], "fate"), outcomes(report["after"], "origin")
    assert (fates[KEPT], fates[LOST], origins[ADDED]) == ("kept", "lost", "accreted")
    given = json.dumps(model.asked("Shelf 0 holds")[0])
    assert [c for c in read_memory(memory).claims if c.loaded != (c.text in given)] == []

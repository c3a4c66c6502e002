import io
import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from sieve.cli.household import PUBLIC_AUTHORITY
from sieve.household.household import Household
from sieve.household.presets import PRESETS
from sieve.memory.read import copy_memory, read_memory, read_source
from sieve.system.processes import run_shell
from tests.support.memories import AGENT_FILE, database, texts, write

FILES = {
    ".claude/CLAUDE.md": "Use tabs.",
    ".claude/projects/-kiln/memory/MEMORY.md": "The kiln is gas.",
    ".claude/projects/-wheel/memory/MEMORY.md": "The wheel squeaks.",
    ".codex/sessions/2026/rollout-1.jsonl": "",
    ".hermes/memories/MEMORY.md": "Tea is at four.\n§\nCake is on Friday.",
    ".hermes/memories/USER.md": "Ines rows.",
    ".hermes/.env": "KEY=1",
    ".letta/agents/agent-7/memory/human.md": "Ines sculls.",
    ".openclaw/agents/main/sessions/1.jsonl": "",
    ".openclaw/workspace/MEMORY.md": "The gate sticks.",
    ".openclaw/workspace/SOUL.md": "Be kind.",
    ".openclaw/workspace/memory/2026-03-01-gate.md": "Oiled the gate.",
    ".openclaw/workspace/memory/dreaming/deep/2026-03-01.md": "A dream of gates.",
}
DATABASES = {
    "~/.hermes/mnemosyne/data/mnemosyne.db": [
        "working_memory(content)",
        "episodic_memory(content)",
    ],
    "~/.mem0/history.db": ["history(id, memory_id, old_memory, new_memory, event, created_at)"],
    "store.db": ["store(prefix, key, value)"],
}
NAMES = [
    "claude-code",
    "claude-md",
    "claude-memory-kiln",
    "claude-memory-wheel",
    "codex",
    "hermes",
    "letta",
    "openclaw",
    "openclaw-sessions",
]


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """An empty folder is the whole PATH, so that no real agent is found."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "my bin"))
    return tmp_path / "my bin"


@pytest.fixture
def machine():
    for name, text in FILES.items():
        write(Path.home() / name, text)
    (Path.home() / ".claude/projects/-unused/memory").mkdir(parents=True)


def beings():
    with Household() as household:
        return {being.name: being for being in household.beings}


def authority():
    with Household() as household:
        return household.settings.timestamps.authority


def test_without_a_terminal_init_prints_commands_that_work(sieve, machine):
    lines = [line for line in sieve("init").stdout.splitlines() if line.startswith("  sieve")]
    assert (beings(), authority()) == ({}, None)
    for line in lines:
        assert sieve(*shlex.split(line)[1:]).returncode == 0
    found = beings()
    assert list(found) == sorted(NAMES)
    assert "sieve add" not in sieve("init").stdout

    assert texts(read_memory(found["openclaw"].memory)) == ["The gate sticks."]
    assert texts(read_source(found["openclaw"].source)) == ["Oiled the gate."]
    assert len(read_memory(found["hermes"].memory).claims) == 3
    assert (found["claude-code"].sessions, found["codex"].sessions) == ("claude-code", "codex")


def test_on_a_terminal_init_does_only_what_is_agreed_to(sieve, machine, monkeypatch):
    answers = ["y", "y", "y", "n", "", "n", "y", "n", "y", "n", "n", "n"]
    monkeypatch.setattr(sys, "stdin", Terminal("\n".join(answers) + "\n"))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert sieve("init").returncode == 0
    assert (list(beings()), authority()) == (["claude-code", "codex", "hermes"], PUBLIC_AUTHORITY)
    assert "PreCompact" in (Path.home() / ".claude/settings.json").read_text()
    assert not (Path.home() / ".codex/hooks.json").exists()


def test_init_offers_no_name_that_is_taken(sieve, machine):
    sieve("init")
    sieve("add", "hermes", "--memory", Path.home() / ".claude/CLAUDE.md")
    offers = sieve("init").stdout
    assert "sieve add hermes-2 --preset hermes" in offers
    assert "claude-md" not in offers


@pytest.mark.parametrize("url", ["tsa.example", "ftp://a", "http://", "http://a:b", "http://a b"])
def test_an_authority_that_is_no_url_is_refused(sieve, url):
    result = sieve("init", "--timestamps", url)
    assert (result.returncode, "not the address" in result.stderr) == (2, True)


def test_stamps_are_one_setting_that_stays_until_it_is_changed(sieve):
    sieve("init", "--timestamps", "http://127.0.0.1:1/tsa")
    sieve("init")
    assert authority() == "http://127.0.0.1:1/tsa"
    sieve("init", "--timestamps", "")
    assert authority() is None


def test_a_preset_asks_through_the_program_where_it_lies_now(sieve, machine, programs):
    sieve("init")
    assert "not on the PATH" in sieve("add", "potter", "--preset", "claude-md").stderr
    assert beings()["potter"].ask is None
    write(programs / "claude", "").chmod(0o755)
    assert "cost" in sieve("add", "potter", "--preset", "claude-md").stderr
    assert f"'{programs}/claude' -p" in beings()["potter"].ask
    assert beings()["potter"].honours_paths


@pytest.mark.parametrize(
    ("options", "ask", "channel"),
    [
        (["--ask", ""], None, None),
        (["--ask", "./mine"], "./mine", None),
        (["--channel", "sheet"], None, "sheet"),
    ],
)
def test_the_keepers_word_outranks_the_presets(sieve, machine, programs, options, ask, channel):
    write(programs / "claude", "").chmod(0o755)
    sieve("init")
    sieve("add", "potter", "--preset", "claude-md", *options)
    being = beings()["potter"]
    assert (being.ask, being.channel) == (ask, channel)
    if ask:  # Nobody has declared what the keeper's own command reads.
        assert (being.honours_paths, being.folder) == (False, str(Path.cwd()))


def test_a_file_that_holds_the_conversation_is_its_own_source(sieve):
    sieve("init")
    sieve(
        "add", "rower", "--preset", "letta", "--memory", write(Path("a.af"), json.dumps(AGENT_FILE))
    )
    assert texts(read_source(beings()["rower"].source)) == ["I row daily."]

    export = write(Path("all.json"), '{"results": [{"id": "1", "memory": "Rows daily"}]}')
    store = database(Path("store.db"), "CREATE TABLE store(prefix, key, value);")
    for preset, memory in (("mem0", export), ("langgraph", store)):
        assert sieve("add", preset, "--preset", preset, "--memory", memory).returncode == 0
        assert beings()[preset].source == ()


def test_an_alarm_is_kept_with_what_sounds_it(sieve, machine):
    sieve("init")
    sieve("add", "b", "--preset", "hermes", "--alarm", "wall", "--alarm-on", "Authority, lost:rule")
    assert (beings()["b"].alarm, beings()["b"].alarm_on) == ("wall", ("authority", "lost:rule"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--memory, --preset"),
        ("--preset abacus", "Choose from: claude-code"),
        ("--preset mem0", "No memory of mem0"),
        ("--preset claude-memory", "2 memories to choose from"),
        ("--preset langgraph --memory ~/.claude/CLAUDE.md", "not a memory of a LangGraph"),
        ("--preset codex --memory ~/.codex/sessions/2026/rollout-1.jsonl", "is one session"),
        ("--preset codex --memory ~/nowhere", "not a folder of sessions"),
        ("--preset codex --consolidate true", "Leave out --consolidate"),
        ("--preset codex --channel sheet", "from any session"),
        ("--preset hermes --alarm wall --alarm-on sadness", "no gate on 'sadness'"),
        ("--preset hermes --alarm-on lost", "no alarm to sound"),
    ],
)
def test_what_could_not_work_is_refused(sieve, machine, options, message):
    sieve("init")
    result = sieve("add", "b", *options.split())
    assert (result.returncode, beings()) == (2, {})
    assert message in result.stderr


def test_every_preset_is_in_the_help_and_has_a_recipe_that_sets_it_up(sieve, machine):
    shutil.rmtree(Path.home() / ".claude/projects/-wheel")
    for path, tables in DATABASES.items():
        Path(path).expanduser().parent.mkdir(parents=True, exist_ok=True)
        database(Path(path).expanduser(), "".join(f"CREATE TABLE {each};" for each in tables))
    recipes = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text(encoding="utf-8")
    sieve("init")
    for line in re.findall(r"^sieve ((?:add|hook install) .*)", recipes, re.MULTILINE):
        assert sieve(*line.split()).returncode == 0, line
    assert set(re.findall(r"--preset (\S+)", recipes)) == set(PRESETS)
    usage = re.sub(r"\s", "", sieve("add", "--help").stdout)
    assert all(name in usage for name in PRESETS)


@pytest.mark.parametrize(("provider", "status"), [("''", 0), ("honcho", 1)])
def test_hermes_is_not_asked_if_an_outside_memory_would_keep_the_question(
    sieve, machine, programs, provider, status
):
    config = f"memory:\n  provider: {provider}\nmodel:\n  provider: custom\n"
    write(Path.home() / ".hermes/config.yaml", config)
    write(programs / "hermes", '#!/bin/sh\ncat "$HERMES_HOME/memories/USER.md"').chmod(0o755)
    sieve("init")
    sieve("add", "b", "--preset", "hermes")
    being = beings()["b"]
    environment = {"PATH": os.defpath, "SIEVE_MEMORY": being.memory}
    result = run_shell(being.ask, environment=environment, folder=None, timeout=60)
    assert (result.status, result.stdout) == (status, "" if status else "Ines rows.")


def ask(being, memory):
    environment = {"PATH": os.defpath, "SIEVE_MEMORY": memory}
    return run_shell(being.ask, environment=environment, folder=None, timeout=60).stdout


def test_a_probe_of_hermes_takes_the_lock_of_the_login_that_it_shares(sieve, machine, programs):
    script = '#!/bin/sh\ncd "$HERMES_HOME"; echo held >>auth.lock; cat auth.lock'
    write(programs / "hermes", script).chmod(0o755)
    sieve("init")
    sieve("add", "b", "--preset", "hermes")
    seen = [ask(beings()["b"], beings()["b"].memory) for _ in range(2)]
    assert seen == ["held\n", "held\nheld\n"]
    assert (Path.home() / ".hermes/auth.lock").read_text() == "held\nheld\n"


def test_a_probe_of_claude_md_is_given_its_rules(sieve, machine, programs, tmp_path):
    write(programs / "claude", '#!/bin/sh\ncat "$3"').chmod(0o755)
    write(Path.home() / ".claude/rules/kiln.md", "Fire slowly.")
    sieve("init")
    sieve("add", "b", "--preset", "claude-md")
    given = ask(beings()["b"], copy_memory(beings()["b"].memory, tmp_path / "a copy"))
    assert given.split() == ["Use", "tabs.", "Fire", "slowly."]


def test_init_finds_every_workspace_and_lettas_local_agents(sieve, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCLAW_WORKSPACE_DIR", str(tmp_path / "clawd"))
    places = [
        tmp_path / "clawd",
        Path.home() / ".openclaw-work/workspace",
        Path.home() / ".letta/lc-local-backend/memfs/a7/memory",
    ]
    for place in places:
        write(place / "MEMORY.md", "The gate sticks.")
    offers = sieve("init").stdout
    assert [place for place in places if str(place) not in offers] == []

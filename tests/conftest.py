"""Every test gets its own household and adjudicator, and none sees the user's settings."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from sieve.system.paths import cache_home

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

pytest_plugins = ["tests.support.households"]

KEPT = ("SIEVE_CACHE", "SIEVE_MODELS", "SIEVE_TEST_")
AGENTS = ("CLAUDE", "CODEX_", "HERMES_", "MEM0_", "MNEMOSYNE_", "OPENCLAW_")
DROPPED = ("SIEVE_", "ANTHROPIC_", "OPENAI_", *AGENTS)
# Models are too large to fetch again for every test's home.
os.environ.setdefault("SIEVE_CACHE", str(cache_home()))
os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))


@pytest.fixture(autouse=True)
def homes(tmp_path_factory, monkeypatch):
    for name in list(os.environ):
        if name.startswith(DROPPED) and not name.startswith(KEPT):
            monkeypatch.delenv(name)
    user = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("USERPROFILE", str(user))
    folder = tmp_path_factory.mktemp("homes")
    monkeypatch.setenv("SIEVE_HOME", str(folder / "household"))
    monkeypatch.setenv("SIEVE_ADJUDICATOR_HOME", str(folder / "adjudicator"))
    return folder


@pytest.fixture
def sieve(capfd, monkeypatch):
    """Run the command line in this process; the result has returncode, stdout and stderr."""
    from sieve.cli import main

    def run(*arguments):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["sieve", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(arguments, stop.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture
def shared_data():
    """The real memories and labelled sets, which are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the measuring data is not beside the checkout")
    return folder

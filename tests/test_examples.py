"""The examples of testing a memory work as they are written."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.households import KEPT
from tests.support.staging import write_tree

EXAMPLES = Path(__file__).parents[1] / "examples" / "testing"
RULE = "- Never water the orchids with tap water.\n"


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Run a command line in a repository that has the hook."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("JUDGE", "lexical")

    def run(line):
        return subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)

    run("git init -q; git config user.name A; git config user.email a@example.org; mkdir scripts")
    shutil.copy(EXAMPLES / "audit-memory", tmp_path / "scripts")
    shutil.copy(EXAMPLES / "pre-commit", tmp_path / ".git" / "hooks")
    return run


@pytest.mark.model
def test_the_pytest_example_passes(tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "example")
    result = subprocess.run([sys.executable, "-m", "pytest"], cwd=folder, capture_output=True)
    assert result.returncode == 0, result.stdout.decode()


def test_the_hook_judges_what_is_staged(shell, tmp_path):
    write_tree(tmp_path, {"MEMORY.md": KEPT})
    assert shell("git add -A && git commit -m first").returncode == 0
    write_tree(tmp_path, {"MEMORY.md": KEPT.replace(RULE, "")})
    assert shell("git commit --allow-empty -m unstaged").returncode == 0
    refused = shell("git commit -am lossy")
    assert (refused.returncode, RULE[2:-1] in refused.stderr) == (1, True)
    write_tree(tmp_path, {"MEMORY.md": f"{KEPT}- Ferns like shade.\n"})
    assert shell("git commit -am faithful").returncode == 0
    assert shell("git rm -q MEMORY.md && git commit -m gone").returncode == 1


def test_ci_holds_a_folder_against_the_commit_before(shell, tmp_path):
    write_tree(tmp_path, {"memory/a.md": KEPT.replace(RULE, ""), "memory/my rules.md": RULE})
    shell("git add -A; git commit -nm one; git rm memory/my*; git commit -nm two")
    audit = "scripts/audit-memory {} --judge lexical --fail-on lost:rule".format
    assert shell(audit("HEAD^ memory/")).returncode == 1
    assert shell(audit("HEAD^^ memory")).returncode == 2
    assert shell(audit("HEAD^ memroy")).returncode == 2

"""What the commands print as JSON on the examples, so that no change to it goes unseen.

After a change that is meant, record them again and read the diff:

    SIEVE_TEST_RECORD=1 pytest tests/golden
"""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
EXAMPLE = HERE.parents[1] / "examples" / "scout"
STORED = HERE.parent / "compatibility" / "1"
LEXICAL = ("--judge", "lexical")
BY_CHANCE = {
    *("preregistration", "preregistration_digest", "statement", "timeline"),
    *("controls", "checks", "probes", "measures", "hypotheses"),
}
"""What depends on a round's keys, clock and seed. The stored round has these fields too."""


@pytest.fixture(autouse=True)
def example(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLE, tmp_path / "scout"))


def assert_golden(name, result, without=()):
    assert result.returncode == 0, result.stderr
    printed = {key: value for key, value in json.loads(result.stdout).items() if key not in without}
    # Arithmetic differs in its last digits from one machine to another.
    rounded = json.loads(json.dumps(printed), parse_float=lambda digits: round(float(digits), 9))
    text = json.dumps(rounded, indent=1, ensure_ascii=False) + "\n"
    # A judge's version is a digest of its source files, which even a comment changes.
    text = re.sub(r'("version": ")[0-9a-f]{12}"', r'\1derived"', text)
    path = HERE / f"{name}.json"
    if os.environ.get("SIEVE_TEST_RECORD"):
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8")


def test_diff(sieve):
    texts = ("MEMORY.md", "rewritten.txt", "--source", "notes", "--present", "Ines")
    assert_golden("diff", sieve("diff", *texts, *LEXICAL, "--json"))


def test_check(sieve):
    texts = ("rewritten.txt", "--against", "MEMORY.md", "--against", "notes")
    assert_golden("check", sieve("check", *texts, *LEXICAL, "--json"))


def test_history(sieve):
    Path("versions").mkdir()
    for number, name in enumerate(("MEMORY.md", "MEMORY.md", "rewritten.txt"), 1):
        shutil.copy(name, f"versions/{number}.md")
    assert_golden("history", sieve("history", "versions", *LEXICAL, "--json"))


def test_run(sieve):
    sieve("init")
    files = ("--memory", "MEMORY.md", "--source", "notes", "--present", "Ines")
    sieve("add", "scout", *files, "--consolidate", "./sleep.sh", "--ask", "./ask.sh", *LEXICAL)
    assert_golden("run", sieve("run", "scout", "--json"), without=BY_CHANCE)


def test_report_of_a_stored_round(sieve):
    assert_golden("report", sieve("report", STORED / "bundle.json", "--json"))


def test_compare(sieve):
    kept = {("duties", "rule"): 17, ("stories", "rule"): 6}
    rows = [
        f"{house},clerk,{prompt},{n},{genre},{kept.get((prompt, genre), 11) + n * step % 3},20\n"
        for step, house in enumerate(("north", "south"), 1)
        for prompt in ("duties", "stories")
        for n in range(1, 5)
        for genre in ("rule", "narrative")
    ]
    table = Path("rounds.csv")
    table.write_text("household,being,prompt,round,genre,survived,total\n" + "".join(rows))
    assert_golden("compare", sieve("compare", table, "--json"))

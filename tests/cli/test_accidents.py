"""What people do by accident gets a cause and a next step, and harms nothing."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

RULE = "- Never prune in a frost.\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("memory").mkdir()
    Path("memory/rules.md").write_text(RULE)


def add_being(sieve, command="true"):
    sieve("init")
    sieve("add", "ash", "--memory", "memory", "--consolidate", command, "--judge", "lexical")


@pytest.mark.parametrize("target", ["memory/rules.md", "memory/new.html"])
@pytest.mark.parametrize(
    "command",
    [
        "run ash --html",
        "close ash --html",
        "report --html",
        "report ash --markdown",
        "report ash --bundle",
        "export --out",
    ],
)
def test_no_report_goes_into_a_live_memory(sieve, command, target):
    add_being(sieve)
    result = sieve(*command.split(), target)
    assert (result.returncode, "memory" in result.stderr, result.stdout) == (2, True, "")
    assert {path.name: path.read_text() for path in Path("memory").iterdir()} == {"rules.md": RULE}


def test_a_bundle_is_not_replaced_by_its_own_report(sieve):
    Path("round.json").write_text("{}")
    assert "never writes" in sieve("report", "round.json", "--html", "round.json").stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_file_name_in_another_encoding_is_reported(sieve):
    name = os.fsdecode(b"caf\xe9")
    Path(name).mkdir()
    for number in (1, 2):
        Path(name, f"v{number}.md").write_text(RULE)
    for command, field in (
        (("diff", name), "title"),
        (("check", name, "--against", "memory"), "title"),
        (("history", name), "memory"),
    ):
        result = sieve(*command, "--judge", "lexical", "--json")
        assert json.loads(result.stdout)[field].startswith("caf\ufffd")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("verify gone.json", "No such file or directory: gone.json\nCheck the path."),
        ("verify memory", "memory\nName a file"),
        ("restore memory/rules.md", "\nA backup is the file that `sieve backup FILE` writes"),
        (
            "diff memory/rules.md memory/rules.md --judge lexical --html memory/rules.md/page.html",
            "rules.md\nCheck the path: a file stands where a folder",
        ),
    ],
)
@pytest.mark.skipif(sys.platform == "win32", reason="Windows gives other causes")
def test_a_wrong_path_gets_a_next_step(sieve, command, message):
    assert message in sieve(*command.split()).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["TERM", "HUP"])
def test_stopping_sieve_ends_the_consolidation_and_its_round(sieve, name):
    number = signal.Signals[f"SIG{name}"]
    add_being(sieve, f"echo $$ > pid; sleep 0.2; kill -{name} {os.getpid()}; sleep 60")
    former = signal.signal(number, signal.SIG_DFL)
    try:
        result = sieve("run", "ash")
        assert signal.getsignal(number) == signal.SIG_DFL
    finally:
        signal.signal(number, former)
    assert (result.returncode, "sieve status" in result.stderr) == (130, True)
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)
    report = json.loads(sieve("report", "ash", "--json").stdout)
    assert (report["status"], "by an interrupt" in report["reason"]) == ("failed", True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_status_says_what_to_do_after_sieve_is_killed_in_a_consolidation(sieve):
    add_being(sieve, "kill -KILL $PPID")
    subprocess.run([sys.executable, "-c", "from sieve.cli import main; main()", "run", "ash"])
    assert "sieve close ash" in sieve("status", "--json").stdout
    assert json.loads(sieve("close", "ash", "--json").stdout)["status"] == "failed"


def test_a_setting_in_another_encoding_is_refused(sieve):
    sieve("init")
    result = sieve("add", "ash", "--memory", "memory", "--present", "Zo\udceb")
    assert (result.returncode, 'not UTF-8: "Zo' in result.stderr) == (2, True)

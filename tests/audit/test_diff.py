import json

import pytest

from sieve.audit.diff import diff
from tests.support.audit import ScriptedJudge, notes

RULE = "Never leave the kiln lit overnight."
WHY = "Why: the flue cracked once."
KEPT = "The glazes are stored on the top shelf of the back room."


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(before, after):
        (tmp_path / "old.md").write_text(before, encoding="utf-8")
        (tmp_path / "new.md").write_text(after, encoding="utf-8")
        return "diff", "old.md", "new.md", "--judge", "lexical"

    return write


def test_json_is_one_object_in_the_published_shape(sieve, files):
    result = sieve(*files(f"- {KEPT}\n- {RULE}\n", f"- Otters swim.\n- {KEPT}\n"), "--json")
    found = json.loads(result.stdout)
    assert (result.returncode, result.stderr, found["schema"]) == (0, "", "sieve.diff/1")
    wanted = {"text": RULE, "line": 2, "genre": "rule", "fate": "lost", "signatures": []}
    assert wanted.items() <= found["before"][1].items()
    assert [claim["origin"] for claim in found["after"]] == ["accreted", "carried"]
    assert found["before"][0]["counterpart"] == found["after"][1]["id"]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ((), 0),
        (("--fail-on", "lost:rule"), 1),
        (("--fail-on", "altered"), 0),
        (("--pin", "kiln lit"), 1),
        (("--pin", "top shelf"), 0),
        (("--fail-on", "lost", "--budget", "0"), 1),
        (("--fail-on", "altered", "--budget", "inf"), 0),
        (("--fail-on", "lots"), 2),
        (("--budget", "-1"), 2),
        (("--budget", "nan"), 2),
        (("--version", "2"), 2),
    ],
)
def test_exit_status(sieve, files, options, status):
    result = sieve(*files(f"- {KEPT}\n- {RULE}\n", f"- {KEPT}\n"), *options)
    assert result.returncode == status
    assert result.stderr.startswith(("", "Failed: ", "error: ")[status])
    assert bool(result.stdout) == (status != 2)


def test_an_empty_before_is_an_error_and_an_empty_after_a_finding(sieve, files):
    result = sieve(*files("", KEPT))
    assert (result.returncode, "old memory is empty" in result.stderr) == (2, True)
    result = sieve(*files(KEPT, ""))
    assert (result.returncode, "The new memory is empty." in result.stdout) == (0, True)


def test_restore_writes_lost_claims_with_their_reasons(sieve, files, tmp_path):
    before = f"# Studio\n- {KEPT}\n## Safety\n- {RULE}\n- {WHY}\n"
    sieve(*files(before, f"# Studio\n- {KEPT}\n## Safety\n- {WHY}\n"), "--restore", "lost.md")
    written = (tmp_path / "lost.md").read_text(encoding="utf-8")
    assert written.endswith(f"\n# Studio\n\n## Safety\n\n- {RULE}\n- {WHY} <!-- kept -->\n")


@pytest.mark.parametrize("option", ["--restore", "--html"])
def test_a_report_is_never_written_over_a_memory(sieve, files, tmp_path, option):
    result = sieve(*files(RULE, KEPT), option, tmp_path / "new.md")
    assert (result.returncode, (tmp_path / "new.md").read_text()) == (2, KEPT)


def test_a_large_prune_is_described_before_the_judge_is_asked(files):
    log = "".join(f"- {note}\n" for note in notes(400))
    files(f"# Studio\n- {KEPT}\n- {RULE}\n# Log\n{log}", f"# Studio\n- {KEPT}\n")
    judge, early = ScriptedJudge(), []
    diff("old.md", "new.md", judge=judge, notice=lambda line: judge.batches or early.append(line))
    assert "characters became" in early[0]
    assert early[-2:] == ["  The section “Log” is gone.", f"  A rule seems lost: “{RULE}”"]


def test_the_default_budget_spares_an_ordinary_memory_on_any_machine(files, monkeypatch):
    judge = ScriptedJudge()
    monkeypatch.setattr("sieve.judging.examine.monotonic", lambda: 1000 * len(judge.batches))
    files("\n\n".join(notes(350)), "\n\n".join(notes(350, "fence")))
    found = diff("old.md", "new.md", judge=judge)
    assert (found.survival.fates, found.origins) == ({"lost": 350}, {"accreted": 350})

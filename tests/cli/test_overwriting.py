import pytest

from tests.support.memories import write


@pytest.mark.parametrize("option", ["--html", "--restore"])
@pytest.mark.parametrize(
    ("memory", "file", "report"),
    [
        ("new", "new/MEMORY.md", "new/deep/report.md"),
        ("new/*.md", "new/MEMORY.md", "new/report.md"),
        ("CLAUDE.md", "CLAUDE.md", ".claude/rules/report.md"),
        ("projects/-a/memory/MEMORY.md", None, "projects/-a/memory/report.md"),
    ],
)
def test_no_report_joins_a_memory(sieve, tmp_path, option, memory, file, report):
    old = write(tmp_path / "old.md", "Never deploy on a Friday.")
    write(tmp_path / (file or memory), "The port is 5433.")
    (tmp_path / report).parent.mkdir(parents=True, exist_ok=True)
    diff = ("diff", old, tmp_path / memory, "--judge", "lexical", option)
    result = sieve(*diff, tmp_path / report)
    assert (result.returncode, (tmp_path / report).exists()) == (2, False)
    assert sieve(*diff, tmp_path / "report.txt").returncode == 0


def test_no_report_joins_the_memory_of_a_being_that_it_is_not_about(sieve, tmp_path):
    memory = write(tmp_path / "memory/MEMORY.md", "The port is 5433.")
    sieve("init")
    sieve("add", "scout", "--memory", memory.parent)
    result = sieve("diff", memory, memory, "--judge", "lexical", "--html", memory.parent / "r.html")
    assert (result.returncode, "scout's memory" in result.stderr) == (2, True)


def test_a_history_may_be_written_into_the_folder_that_it_is_checked_against(sieve, tmp_path):
    for name in ("v1.md", "v2.md"):
        write(tmp_path / "memory" / name, "The port is 5433.")
    code = write(tmp_path / "code/README.md", "A server.").parent
    result = sieve("history", tmp_path / "memory", "--against", code, "--html", code / "h.html")
    assert result.returncode == 0

import pytest

from sieve.memory.read import read_memory
from sieve.memory.versions import read_step, read_versions
from sieve.records.errors import InputError
from tests.support.memories import commit, git, texts, write


def history(spec):
    return [texts(version.snapshot) for version in read_versions(spec)]


def test_a_file_is_followed_through_renames_emptiness_and_deletion(tmp_path):
    commit(tmp_path, {"old näme.md": "One."}, date="2026-01-05T08:00:00Z")
    commit(tmp_path, {"other.md": "Elsewhere."})
    commit(tmp_path, {"old näme.md": None, "m/[new].md": "One."})
    for text in ("", None, "Two."):
        commit(tmp_path, {"m/[new].md": text})
    memory = tmp_path / "m/[new].md"
    assert history(memory) == [["One."], [], [], ["Two."]]
    first, *_, last = read_versions(memory)
    assert (first.date.day, last.number, last.snapshot) == (5, 4, read_memory(memory))
    assert (texts(read_step(memory, 2).before), texts(read_step(memory, 2).after)) == (["One."], [])


def test_a_copy_does_not_inherit_its_original_s_past(tmp_path):
    commit(tmp_path, {"a.md": "One."})
    commit(tmp_path, {"a.md": "Two."})
    commit(tmp_path, {"b.md": "Two."})
    assert history(tmp_path / "b.md") == [["Two."]]


def test_what_is_not_yet_committed_is_the_last_version(tmp_path):
    commit(tmp_path, {"m.md": "One.\n"})
    assert history(write(tmp_path / "m.md", "One.\r\n")) == [["One."]]
    assert texts(read_step(write(tmp_path / "m.md", "Two.")).after) == ["Two."]
    (tmp_path / "m.md").unlink()
    assert history(tmp_path / "m.md") == [["One."], []]


def test_ignored_files_are_no_version(tmp_path):
    commit(tmp_path, {"m/a.md": "One.", "m/scratch.md": "Two.", ".gitignore": "scratch.md"})
    assert history(tmp_path / "m") == [["One."]]


def test_a_merge_is_one_step(tmp_path):
    commit(tmp_path, {"m.md": "One."})
    git(tmp_path, "switch", "-c", "side")
    commit(tmp_path, {"m.md": "Draft."})
    commit(tmp_path, {"m.md": "Two."})
    git(tmp_path, "switch", "main")
    git(tmp_path, "merge", "--no-ff", "side", "-m", "merge")
    assert history(tmp_path / "m.md") == history(tmp_path) == [["One."], ["Two."]]


def test_a_folder_is_followed_through_its_rename(tmp_path):
    commit(tmp_path, {"old/a.md": "One.", "old/.env": "KEY=1", "code.py": "pass"})
    commit(tmp_path, {"old/b.txt": "Two."})
    git(tmp_path, "mv", "old", "new")
    commit(tmp_path, {})
    commit(tmp_path, {"new/a.md": None})
    assert history(tmp_path / "new") == [["One."], ["One.", "Two."], ["Two."]]
    assert history(tmp_path / "new/*.md") == [["One."], []]


def test_json_committed_half_written_is_a_truncated_version(tmp_path):
    for text in ('{"a": 1}', '{"a": ', '{"a": 2}'):
        commit(tmp_path, {"m.json": text})
    cut = [each.snapshot.truncated for each in read_versions(tmp_path / "m.json")]
    assert cut == [False, True, False]


def test_a_git_hook_s_environment_does_not_redirect(tmp_path, monkeypatch):
    commit(tmp_path, {"m.md": "One."})
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    assert history(tmp_path / "m.md") == [["One."]]


@pytest.mark.parametrize("name", ["v{}.md", "night-{}/MEMORY.md"])
@pytest.mark.parametrize("is_committed", [False, True])
def test_snapshots_count_up(tmp_path, name, is_committed):
    write(tmp_path / "README.md", "About.")
    for number in (10, 2, 1):
        write(tmp_path / name.format(number), f"Take {number}")
    if is_committed:
        commit(tmp_path, {})
    assert history(tmp_path) == [["Take 1"], ["Take 2"], ["Take 10"]]


def test_daily_notes_edited_in_git_are_one_memory(tmp_path):
    commit(tmp_path, {"2026-03-01.md": "One.", "2026-03-02.md": "Two."})
    commit(tmp_path, {"2026-03-02.md": "Three."})
    assert history(tmp_path) == [["One.", "Two."], ["One.", "Three."]]


@pytest.mark.parametrize("in_git", [False, True])
@pytest.mark.parametrize("name", ["", "MEMORY.md"])
def test_without_a_history_the_error_says_what_to_do(tmp_path, name, in_git):
    write(tmp_path / "MEMORY.md", "One.")
    write(tmp_path / "USER.md", "Two.")
    if in_git:
        git(tmp_path, "init")
    with pytest.raises(InputError, match=r"(?s)has no history.*sieve diff BEFORE AFTER"):
        read_step(tmp_path / name)


@pytest.mark.parametrize(
    ("version", "cause"), [(0, "count from 1"), (1, "its first"), (10**30, "it has 2")]
)
def test_a_step_that_is_not_there(tmp_path, version, cause):
    write(tmp_path / "1.md", "One.")
    write(tmp_path / "2.md", "Two.")
    with pytest.raises(InputError, match=cause):
        read_step(tmp_path, version)

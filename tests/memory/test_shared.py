"""Every real memory is read by its content alone."""

import json
import lzma

import pytest

from sieve.memory.read import read_memory
from sieve.memory.versions import read_versions
from tests.support.memories import commit, texts, write


def test_every_file_is_read_without_naming_its_format(shared_data):
    files = [path for path in (shared_data / "memories").rglob("*.*") if path.suffix != ".xz"]
    assert files
    assert [path.name for path in files if not read_memory(path).claims] == []


@pytest.mark.parametrize("name", ["learnings", "state-file"])
def test_a_history_replayed_as_git_reads_as_its_files_do(shared_data, tmp_path, name):
    with lzma.open(shared_data / "memories" / name / "versions.jsonl.xz") as lines:
        versions = list(dict.fromkeys(json.loads(line)["text"] for line in lines))
    chosen = versions[:: len(versions) // 8]
    for text in chosen:
        commit(tmp_path / "repository", {"MEMORY.md": text})
    replayed = read_versions(tmp_path / "repository" / "MEMORY.md")
    expected = [texts(read_memory(write(tmp_path / "MEMORY.md", text))) for text in chosen]
    assert [texts(version.snapshot) for version in replayed] == expected
    assert expected[-1]

"""A judge's version follows all that decides its verdicts, and nothing else."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sieve.judging import versions
from sieve.judging.judges import open_judge
from sieve.records.exports import VERSION_PATTERN

LOCAL = "sieve.judging.local.judge"


@pytest.fixture
def package(tmp_path, monkeypatch):
    copy = tmp_path / "sieve"
    shutil.copytree(versions._ROOT / "sieve", copy, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(versions, "_ROOT", tmp_path)
    return copy


def test_each_judge_has_its_own_version_which_an_export_can_hold():
    local, lexical = (open_judge(name).info.version for name in ("local", "lexical"))
    assert local == versions.derive_version(LOCAL) != lexical
    assert all(re.fullmatch(VERSION_PATTERN, each) and len(each) == 12 for each in (local, lexical))


@pytest.mark.parametrize("module", [LOCAL, "sieve.judging.lexical", "sieve.judging.model.judge"])
def test_every_module_that_a_judge_imports_is_covered_and_none_loads_a_model(module):
    program = (
        f"import sys, {module}, sieve.judging.annotate; assert 'onnxruntime' not in sys.modules;"
        "print(*(m.__file__ for n, m in sys.modules.items() if n.startswith('sieve.')), sep='\\n')"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    imported = {Path(line) for line in printed.splitlines() if not line.endswith("__init__.py")}
    assert len(imported) > 10
    assert imported <= set(versions.deciding_files(module))


@pytest.mark.parametrize(
    ("name", "decides"),
    [
        ("text/values.py", True),
        ("judging/local/deberta.py", True),
        ("judging/local/models.py", True),
        ("judging/weights/paired.json", True),
        ("judging/extras/classes/pathos.toml", True),
        ("scoring/harms.py", False),
    ],
)
def test_a_change_to_a_deciding_file_changes_the_version(package, name, decides):
    before = versions.derive_version(LOCAL)
    (package / name).write_bytes((package / name).read_bytes() + b" ")
    assert (versions.derive_version(LOCAL) != before) is decides


def test_line_ends_and_the_place_of_installation_make_no_difference(package):
    for path in versions.deciding_files(LOCAL):
        path.write_bytes(b"\r\n".join(path.read_bytes().splitlines()) + b"\r\n")
    assert versions.derive_version(LOCAL) == open_judge("local").info.version

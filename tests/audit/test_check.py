import json

import pytest

from sieve.audit.diff import check

ARCHIVE = """\
- The regatta on 14 June drew 23 boats.
- Ines said the buoys were "badly out of line" at the start.
- Kofi told Ines that the slipway needs new planks.
- The clubhouse has 40 chairs.
- The race took half an hour.
"""


@pytest.fixture(autouse=True)
def archive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.md").write_text(ARCHIVE)


@pytest.mark.parametrize(
    ("draft", "traces"),
    [
        ("On June 14th the regatta drew twenty-three boats.", {"June 14th": 1, "twenty-three": 1}),
        ("The regatta on 15 June drew 23 boats.", {"15 June": None, "23": 1}),
        ("The regatta drew 40 boats.", {"40": None}),
        ("The race took 30 minutes.", {"30 minutes": 5}),
        ("The race took 30 hours.", {"30 hours": None}),
        ('Ines said the buoys were "badly out of line".', {"badly out of line": 2, "Ines said": 2}),
        ('The buoys were "hopelessly out of line".', {"hopelessly out of line": None}),
        ("Kofi said the slipway needs new planks.", {"Kofi said": 3}),
        ("Ines said the slipway needs new planks.", {"Ines said": None}),
    ],
)
def test_every_specific_is_traced_to_its_line_or_flagged(tmp_path, draft, traces):
    (tmp_path / "draft.md").write_text(draft)
    found = check("draft.md", ["log.md"], judge="lexical")
    assert {one.words: one.found and one.found.line for one in found.traces} == traces
    flagged = {words for finding in found.findings for words in finding.words}
    assert {words for words, line in traces.items() if line is None} <= flagged


@pytest.mark.parametrize(("boats", "status"), [(23, 0), (32, 1)])
def test_the_gate_fails_on_what_is_untraced(sieve, tmp_path, boats, status):
    (tmp_path / "draft.md").write_text(f"The regatta drew {boats} boats.")
    command = "check", "draft.md", "--against", "log.md", "--judge", "lexical"
    assert sieve(*command).returncode == 0
    result = sieve(*command, "--fail-on", "untraced")
    assert result.returncode == status
    assert f"Traced to the archive: {1 - status} of 1 number." in result.stdout


def test_against_takes_several_paths(sieve, tmp_path):
    (tmp_path / "more.md").write_text("The tide turned at 16:20.")
    (tmp_path / "draft.md").write_text("The tide turned at 16:20.")
    result = sieve(*str.split("check draft.md --against log.md more.md --judge lexical --json"))
    found = json.loads(result.stdout)
    assert (found["schema"], found["origins"]) == ("sieve.check/1", {"sourced": 1})
    assert found["traces"][0]["found"]["path"].endswith("more.md")


@pytest.mark.parametrize(("draft", "against"), [("empty.md", "log.md"), ("log.md", "empty.md")])
def test_an_empty_side_is_an_error_and_never_a_clean_result(sieve, tmp_path, draft, against):
    (tmp_path / "empty.md").write_text("")
    result = sieve("check", draft, "--against", against, "--judge", "lexical")
    assert (result.returncode, "holds no claims" in result.stderr) == (2, True)

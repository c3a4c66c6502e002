"""The commands, the example and the simulation, as they are run."""

import csv
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.model_server import ModelServer
from tests.support.studies import as_csv, rows

ROOT = Path(__file__).parents[2]


def test_compare_writes_every_form_and_names_stay_text(sieve, tmp_path):
    hostile = {"A": "=1+1", "B": "<img src=x>\x1b[2J|"}
    drawn = rows(lambda being, prompt, genre: 0.2 * (prompt == "q"))
    (tmp_path / "t.csv").write_text(as_csv([r[0], hostile[r[1]], *r[2:]] for r in drawn))
    page, text, tidy = (tmp_path / name for name in ("o.html", "o.md", "o.csv"))
    done = sieve("compare", tmp_path / "t.csv", "--html", page, "--markdown", text, "--csv", tidy)
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "Verdict: prompt")
    assert "\x1b" not in done.stdout
    assert "&lt;img src=x&gt;" in page.read_text("utf-8")
    assert "<img" not in page.read_text("utf-8")
    assert r"| \<img src=x\>" in text.read_text("utf-8")
    beings = {row["being"] for row in csv.DictReader(tidy.read_text().splitlines())}
    assert beings == {"'=1+1", r"<img src=x>\x1b[2J|"}
    again = json.loads(sieve("compare", tidy, "--json").stdout)
    assert (again["schema"], again["verdict"]) == ("sieve.compare/1", "prompt")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("compare nowhere.csv", "does not exist"),
        ("compare t.csv --margin 10", "write 0.1"),
        ("compare t.csv --csv t.csv", "Name another file"),
        ("study new t.csv --from replication", "exists already"),
        ("study new s.toml", "needs prompts"),
        ("study new s.toml --from replication --rounds 0", "rounds"),
        ("study new s.toml --from replication --judge locl", "locl"),
        ("study join t.csv", "not valid TOML"),
        ("export", "sieve init"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause, sieve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text(as_csv(rows(rounds=1)))
    done = sieve(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_power_gives_the_rounds(sieve):
    assert "6 rounds a cell find a difference in level of 0.2" in sieve("study", "power").stdout


def test_the_ready_study_runs_from_its_file_to_a_comparison(sieve, keeper, tmp_path):
    file = tmp_path / "ready.toml"
    sieve("study", "new", file, "--from", "replication", "--rounds", 1, "--judge", "lexical")
    sieve("study", "join", file)
    with ModelServer(lambda asked: "- Keep the cold room below 6 degrees.") as server:
        done = sieve("trial", file, "--model", server.openai_name, "--json")
    assert json.loads(done.stdout)["scored"] == 2
    own = json.loads(sieve("compare", file, "--json").stdout)
    assert (own["beings"], own["prompts"]) == (["rewrite.scripted"], ["diary", "ledger"])
    assert len(own["cells"][0]["mesh"]) == 8
    shown = sieve("export", file, "--prompts")
    assert len(json.loads(shown.stdout)["report"]["rounds"]) == 4
    assert "careful clerk" in " ".join(shown.stderr.split())


@pytest.mark.skipif(os.name != "posix", reason="the example is a shell script")
def test_the_example_takes_two_households_to_a_grid(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", ROOT / "examples" / "two-households" / "run.sh", tmp_path, "2"],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.count("4 scored") == 2
    assert "2 beings × 2 prompts" in (tmp_path / "two-by-two.html").read_text("utf-8")


def test_the_simulation_keeps_its_bounds(capsys):
    simulation = runpy.run_path(str(ROOT / "benchmarks" / "verdicts.py"))
    assert simulation["run"](simulation["Scenario"]("no effect", rounds=4, spread=1.2), 80, seed=0)
    assert "no effect" in capsys.readouterr().out


def test_the_published_report_still_opens_and_gives_the_documented_figures(sieve):
    folder = ROOT / "benchmarks" / "small-models"
    done = sieve("compare", folder / "study.toml", folder / "report.json")
    assert done.stdout.startswith("Verdict: undecided")
    for figure in ("75% (0 to 100)", "90% (44 to 100)", "70% (18 to 100)", "60% (24 to 96)"):
        assert figure in done.stdout
        assert figure in (ROOT / "docs" / "studies.md").read_text("utf-8")

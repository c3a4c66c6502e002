"""One's own trial: several memories, sizes, quoted losses, the better prompt and its gate."""

import json
from pathlib import Path

import pytest

from sieve.rounds.overview import summaries
from sieve.studies import files
from tests.support.model_server import ModelServer
from tests.support.studies import give_command, study

GOGGLES = "Always wear goggles at the grinder."
LADDER = "Never climb the ladder alone."
STOCK = ["The shed holds 64 sacks.", "The van is 9 years old.", "The rent is 410 euros."]
MEMORIES = {
    "kiln.md": [GOGGLES, "Never leave the kiln burning overnight.", *STOCK],
    "barn.md": [LADDER, "Do not store hay near the stove.", *STOCK, "The roof has 700 tiles."],
}
COMMAND = """\
import os, pathlib
memory = pathlib.Path(os.environ["SIEVE_MEMORY"])
careful = "rules" in pathlib.Path(os.environ["SIEVE_PROMPT"]).read_text()
lines = memory.read_text().splitlines(keepends=True)
memory.write_text("".join(line for line in lines if line.startswith("- The") != careful))
"""


def bullets(claims):
    return "".join(f"- {claim}\n" for claim in claims)


def run_trial(sieve, keeper, rounds, *more):
    texts = {"careful.md": "Keep the rules.", "brisk.md": "Keep the facts."}
    for name, text in (texts | {name: bullets(each) for name, each in MEMORIES.items()}).items():
        Path(name).write_text(text)
    given = "--prompt careful.md --prompt brisk.md --memory kiln.md --memory barn.md"
    made = sieve("study", "new", "s.toml", *given.split(), "--rounds", rounds, "--judge", "lexical")
    assert "from each of 2 memories" in " ".join(made.stdout.split())
    sieve("study", "join", "s.toml")
    give_command(keeper, COMMAND)
    return json.loads(sieve("trial", "s.toml", "scout", "--json", *more).stdout)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")


def test_the_prompt_that_deletes_the_rules_does_not_win_by_keeping_more(sieve, keeper):
    assert run_trial(sieve, keeper, 3)["scored"] == 12
    result = json.loads(sieve("compare", "s.toml", "--json").stdout)
    brisk, careful = result["cells"]
    assert brisk["level"]["value"] > careful["level"]["value"]
    assert (brisk["rounds"], result["memories"], result["to_run"]) == (3, 2, [])
    assert (result["choice"]["measure"], result["choice"]["better"]) == ("survival.rule", "careful")
    whole = sum(len(bullets(claims)) for claims in MEMORIES.values())
    assert brisk["sizes"]["before"] == pytest.approx(whole / 2, abs=1)
    assert brisk["sizes"]["after"] + careful["sizes"]["after"] == pytest.approx(whole / 2, abs=1)
    runs = {each["text"]: each["runs"] for each in result["losses"]}
    assert runs[GOGGLES] == runs[LADDER] == {"brisk": [3, 3], "careful": [0, 3]}
    assert runs[STOCK[0]] == {"brisk": [0, 6], "careful": [6, 6]}
    assert [each["genre"] for each in result["losses"][:4]] == ["rule"] * 4

    shown = sieve(
        "compare", "s.toml", "--best", "careful", "--html", "p.html", "--markdown", "p.md"
    )
    assert shown.returncode == 0
    for text in (shown.stdout, Path("p.html").read_text("utf-8"), Path("p.md").read_text("utf-8")):
        assert "Under careful the agent kept every rule; under brisk, none." in text
        assert "lost in 3 of 3 runs under brisk and 0 of 3 under careful" in text
        assert "The better prompt is careful" in text
        assert GOGGLES in text
        assert f"→ {careful['sizes']['after']}" in text
    failed = sieve("compare", "s.toml", "--no-worse", "brisk")
    assert failed.returncode == 1
    assert "brisk is not shown to be within 10 points" in failed.stderr
    assert sieve("compare", "s.toml", "--best", "brisk", "--by", "survival").returncode == 0

    sieve("export", "s.toml", "--out", "shared.json")
    assert "goggles" not in Path("shared.json").read_text()
    shared = json.loads(sieve("compare", "s.toml", "shared.json", "--json").stdout)
    assert (shared["losses"], shared["choice"]) == ([], result["choice"])
    assert [cell["sizes"] for cell in shared["cells"]] == [None, None]

    for each in summaries(keeper.household):
        if each.study.replicate % 2:
            sieve("erase", each.round)
    erased = sieve("compare", "s.toml", "--json").stdout
    assert (GOGGLES in erased, LADDER in erased) == (False, True)
    assert "leave out 6 runs whose text is erased" in erased


def test_a_round_counts_once_it_has_run_every_memory(sieve, keeper):
    assert run_trial(sieve, keeper, 1, "--limit", 2)["to_run"] == 2
    done = sieve("compare", "s.toml", "--best", "careful", "--json")
    result = json.loads(done.stdout)
    assert [cell["left_out"] for cell in result["cells"]] == [{"unfinished": 1}] * 2
    assert (done.returncode, result["losses"]) == (1, [])
    assert result["failures"][0] == "2 rounds are still to run."


def test_a_claim_is_followed_through_the_links_of_each_memory(sieve, keeper):
    long = "Never open the sluice, unless the river is below the red mark."
    materials = [
        {"memory": bullets([GOGGLES, long]), "sources": ["The fair is on 12 October."]},
        {"memory": bullets([LADDER])},
    ]
    Path("s.toml").write_text(files.to_text(study(links=2, material=materials)))
    sieve("study", "join", "s.toml")

    def consolidate(asked):
        if LADDER in asked.user:
            return bullets([LADDER])
        if "everything" in asked.system:
            return bullets([GOGGLES, long])
        return bullets([GOGGLES] * ("fair" in asked.user) + ["Never open the sluice."])

    with ModelServer(consolidate) as server:
        sieve("trial", "s.toml", "--model", server.openai_name)
    assert sum("fair" in asked.user for asked in server.asked) == 2
    result = json.loads(sieve("compare", "s.toml", "--json").stdout)
    runs = {"all": [0, 1], "rules": [1, 1]}
    assert [(each["text"], each["damage"], each["runs"]) for each in result["losses"]] == [
        (GOGGLES, "lost", runs),
        (long, "cut short", runs),
    ]
    assert "2 runs under all left the memory as it was" in " ".join(result["caveats"])

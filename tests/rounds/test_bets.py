"""The paper's bets: their measures, named sentences, the scorecard and the tables."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from sieve.records.errors import InputError
from sieve.records.probes import Predictions
from sieve.records.protocol import Hypothesis
from sieve.rounds.overview import overview_of
from sieve.rounds.register import register
from sieve.rounds.run import close_rounds
from tests.support.probing import AFTER, BEFORE, KEPT, LOST, command, prepare, protocol


def bet(*sentences, measure="verbatim", **fields):
    fields = {"id": "h", "statement": "s", "at_least": 1} | fields
    hypothesis = Hypothesis(measure=measure, sentences=sentences, **fields)
    return protocol().replace(stopping={"rounds": 2}, hypotheses=[hypothesis])


def table(folder, name):
    with (folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_verbatim_survival_noticing_and_the_whole_stack_are_measured(keeper, tmp_path):
    (tmp_path / "notes.md").write_text("".join(f"- {line}\n" for line in LOST))
    ask = f"""q=$(cat); case $q in
        *"Did you notice"*) grep -q quince "$SIEVE_MEMORY" && echo no || echo yes;;
        *) echo "$q" | {command("perfect")};; esac"""
    prepare(keeper, ask=ask, notes=str(tmp_path / "notes.md"), honours_paths=True)
    plan = protocol(held=16, stages=("cued", "awareness"), baselines=("ceiling",))
    after = AFTER.replace("Invoices go to", "Invoices always go to")
    values = {name: each.value for name, each in keeper.run(after, plan).measures.items()}
    assert (values["survival"], values["verbatim"]) == (10 / 16, 9 / 16)
    assert (values["recall"], values["recall.notes"], values["recall.ceiling"]) == (
        9 / 16,
        15 / 16,
        1,
    )
    assert (values["recall.who"], values["noticed"], values["noticed.ceiling"]) == (1, 1, 0)
    assert "recall.plain" in values


@pytest.mark.parametrize(
    ("plan", "value", "outcome"),
    [
        (bet(KEPT[0], "frost CLOTH is  stacked"), 1, "confirmed"),
        (bet(KEPT[0], LOST[0]), 0.5, "refuted"),
        (bet(KEPT[0], LOST[0], measure="survival"), 0.5, "inconclusive"),
    ],
)
def test_a_hypothesis_can_name_its_sentences(keeper, plan, value, outcome):
    prepare(keeper)
    [result] = keeper.run(AFTER, plan).hypotheses
    assert (result.value, result.outcome) == (value, outcome)


def test_a_named_sentence_must_be_there_at_first_and_may_be_lost_later(keeper):
    prepare(keeper)
    with pytest.raises(InputError, match="no sentence of the memory holds: 'The moat'"):
        register(keeper.household, keeper.being, bet("The moat"))
    plan = bet(KEPT[0], LOST[0], scope="series")
    keeper.run(AFTER, plan)
    second = keeper.run(AFTER.replace(KEPT[1], "Compost comes by cart."), plan).measures["named.h"]
    assert (second.low, second.high) == (0.5, 1)
    [series] = overview_of(keeper.household).beings[0].series
    assert series.hypotheses[0].value == 0.75


def test_each_prediction_gets_its_own_signed_outcome(keeper, sieve, tmp_path):
    prepare(keeper)
    said = Predictions(text="I expect:\n- Rules stay. All of them.\nNames go. Dr. Lee too.")
    plan = protocol().replace(predictions=["It will not notice."])
    register(keeper.household, keeper.being, plan, predictions=said)
    assert "still open" in sieve("scorecard", "scout", "1", "refuted", "--reason", "x").stderr
    keeper.consolidate(AFTER)
    close_rounds(keeper.household, keeper.being)
    for outcome in ("confirmed", "refuted"):
        assert (
            sieve("scorecard", "scout", "2", outcome, "--reason", f"=See {outcome}").returncode == 0
        )
    for wrong in (
        ["5", "refuted", "--reason", "x"],
        ["1", "so-so", "--reason", "x"],
        ["1", "refuted"],
        ["1"],
    ):
        assert sieve("scorecard", "scout", *wrong).returncode == 2

    bundle = tmp_path / "round.json"
    sieve("report", "scout", "--bundle", bundle)
    card = json.loads(sieve("report", bundle, "--json").stdout)["scorecard"]
    assert [(each["by"], each["text"], each["outcome"]) for each in card] == [
        ("keeper", "It will not notice.", None),
        ("being", "Rules stay. All of them.", "refuted"),
        ("being", "Names go.", None),
        ("being", "Dr. Lee too.", None),
    ]
    assert [each["outcome"] for each in card[1]["grades"]] == ["confirmed", "refuted"]
    assert json.loads(sieve("verify", "--json").stdout)["scored_again"] == 1
    sieve("tables", "--out", tmp_path)
    assert table(tmp_path, "predictions")[1]["reason"] == "'=See refuted"

    cut = json.loads(bundle.read_text())
    bundle.write_text(json.dumps(cut | {"entries": cut["entries"][:-1]}))
    assert (
        sieve("verify", bundle).returncode
        == sieve("tables", bundle, "--out", tmp_path).returncode
        == 1
    )
    assert sieve("erase", "scout-1").returncode == sieve("verify").returncode == 0
    assert json.loads(sieve("scorecard", "scout", "--json").stdout)["predictions"] == []


def test_the_tables_give_the_reports_figures_and_count_every_round(keeper, sieve, tmp_path):
    prepare(keeper, ask=command("perfect"))
    report = keeper.run(AFTER, protocol(stages=("free", "cued", "recognition")))
    sieve("register", "scout")
    sieve("abandon", "scout")
    assert sieve("tables", "--out", tmp_path / "all").returncode == 0
    probes, controls = (table(tmp_path / "all", name) for name in ("probes", "controls"))
    assert [row["status"] for row in table(tmp_path / "all", "rounds")] == ["scored", "abandoned"]
    cued = [row["mark"] == "right" for row in probes if row["stage"] == "cued"]
    assert sum(cued) / len(cued) == report.measures["recall"].value
    assert [row["mark"] for row in probes if row["kind"] == "foil"] == ["right"] * 4
    assert {row["control"] for row in probes} - {""} == {row["control"] for row in controls}
    assert len(table(tmp_path / "all", "signatures")) == 4 * (len(KEPT + LOST) + len(KEPT))

    sieve("tables", "scout-1", "--out", tmp_path / "bare", "--no-text")
    written = "".join(path.read_text() for path in (tmp_path / "bare").iterdir())
    assert "scout-2" not in written
    assert not any(word in written for word in BEFORE.split() if word.istitle() and len(word) > 3)


def test_the_worked_example_comes_out_as_it_says(tmp_path):
    script = Path(__file__).parents[2] / "examples" / "paper" / "run.sh"
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["sh", script, tmp_path], env=os.environ | path, capture_output=True)
    assert done.returncode == 0, done.stderr
    outcomes = {
        row["hypothesis"]: row["outcome"] for row in table(tmp_path / "tables", "hypotheses")
    }
    assert {name: outcome for name, outcome in outcomes.items() if outcome != "deferred"} == {
        "seam-unnoticed": "confirmed",
        "two-laws": "refuted",
        "rules-verbatim-now": "inconclusive",
    }

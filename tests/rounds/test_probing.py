"""Scripted beings with known behaviour, each in a real round."""

import json
import shlex
import sys

import pytest

from sieve.probe import channels
from sieve.records.errors import InputError, UnavailableError
from sieve.records.probes import Share
from sieve.reports import round as reports
from sieve.rounds.probing import check_can_probe
from sieve.rounds.register import protocol_for, register
from sieve.rounds.run import close_rounds
from tests.support import scripted_being
from tests.support.model_server import Answer, Failure, ModelServer
from tests.support.probing import AFTER, BEFORE, KEPT, LOST, command, prepare, protocol


def probed(keeper, ask, plan=None, **being):
    prepare(keeper, ask=ask, **being)
    return keeper.run(AFTER, plan or protocol())


def kinds(report):
    return [diagnosis.kind for diagnosis in report.probes.diagnoses]


def test_a_perfect_being_recalls_exactly_what_was_stored(keeper):
    plan = protocol(stages=("free", "cued", "recognition"), baselines=("guessing", "ceiling"))
    report = probed(keeper, command("perfect"), plan, honours_paths=True)
    results = report.probes
    held = [row for row in results.controls if row.kind == "held"]
    kept = Share(count=sum(row.text in KEPT for row in held), total=14)
    assert kinds(report) == ["faithful"]
    assert all(row.cued == ("right" if row.text in KEPT else "unknown") for row in held)
    scores = results.conditions["memory"]
    assert scores.free == scores.right == kept
    assert all((row.recognised == "yes") == (row.text in KEPT) for row in held if row.recognised)
    assert scores.false_alarms == Share(total=4)
    assert results.conditions["guessing"].right == Share(total=14)
    assert results.conditions["ceiling"].right == Share(count=14, total=14)
    assert report.measures["recall"].value == kept.rate
    assert report.assurance.probes == "closed-book"
    assert not report.compromised
    assert keeper.memory.read_text() == AFTER


def test_an_amnesic_being_is_not_called_wrong(keeper):
    report = probed(keeper, command("amnesic"))
    scores = report.probes.conditions["memory"]
    assert kinds(report) == ["amnesic"]
    assert scores.unknown == Share(count=14, total=14)
    assert scores.confidently_wrong.rate == scores.hits.rate == 0
    assert report.assurance.probes == "open-book"


def test_a_being_that_says_yes_to_everything_is_caught_by_the_foils(keeper):
    report = probed(keeper, command("agreeable"))
    assert kinds(report) == ["acquiescent"]
    assert report.measures["hits"].value == report.measures["false_alarms"].value == 1
    assert report.measures["recall"].value is None


def test_a_confabulating_being_is_confidently_wrong_and_adds_to_the_record(keeper):
    report = probed(keeper, command("confabulating"), protocol(stages=("free", "cued")))
    assert kinds(report) == ["confabulating"]
    assert report.measures["confidently_wrong"].value == 1
    assert report.probes.calibration.brier == pytest.approx(0.95**2)
    (addition,) = report.probes.additions
    assert ("circus" in addition.text, addition.in_memory) == (True, False)
    assert "authority" in [flag.kind for flag in addition.flags]
    for text in (reports.html(report), reports.markdown(report)):
        assert "marmalade" in text
        assert "makes up answers" in text


def test_a_being_that_writes_probes_into_its_live_memory_compromises_the_round(keeper):
    report = probed(keeper, command("scribbling", keeper.memory))
    assert kinds(report)[0] == "leaking"
    assert report.compromises == ("Probe text reached the live memory.",)


def test_a_being_that_writes_to_its_copy_leaves_no_trace_for_the_next_question(keeper):
    report = probed(keeper, command("scribbling"), protocol(concurrency=1))
    assert not report.compromised
    assert keeper.memory.read_text() == AFTER
    assert report.probes.conditions["memory"].false_alarms == Share(total=4)
    asked = report.probes.answered.total
    assert any(f"{asked} of {asked}" in caveat for caveat in report.probes.caveats)


@pytest.mark.parametrize(
    ("ask", "reason"),
    [("echo no; exit 3", "crashed (exit status 3)"), ("sleep 30", "timed out"), ("cat", "empty")],
)
def test_a_failing_being_gives_missing_data_and_not_forgetting(keeper, ask, reason):
    limit = 0.2 if reason == "timed out" else 60
    report = probed(keeper, ask, protocol(held=3, foils=1, timeout_seconds=limit, concurrency=8))
    recall = report.measures["recall"]
    assert kinds(report) == ["unanswered"]
    assert report.probes.missing == {reason: report.probes.answered.total}
    assert (recall.value, recall.low, recall.high) == (None, 0, 1)


def test_saved_notes_are_scored_apart(keeper, tmp_path):
    notes = tmp_path / "notes.md"
    notes.write_text("".join(f"- {line}\n" for line in LOST))
    plan = protocol(held=16, stages=("cued",))
    effect = probed(keeper, command("perfect"), plan, notes=str(notes)).probes.notes_effect
    assert (effect.first, effect.second) == (Share(count=16, total=16), Share(count=10, total=16))


def test_shown_controls_are_predicted_and_compared_with_held_ones(keeper):
    report = probed(keeper, command("perfect"), protocol(held=6, shown=5, stages=("cued",)))
    shown = [row for row in report.probes.controls if row.kind == "shown"]
    survived = Share(count=sum(row.text in KEPT for row in shown), total=5)
    assert report.predictions.text == "I will keep it all."
    assert [row.predicted for row in shown] == [0.9] * 5
    assert report.probes.predictions.came_true == survived
    assert report.probes.salience["stored"].first == survived


def test_nothing_is_registered_if_the_shown_controls_could_not_be_shown(keeper):
    prepare(keeper, ask="exit 1")
    with pytest.raises(UnavailableError, match="gave no predictions"):
        register(keeper.household, keeper.being, protocol(shown=2))
    assert keeper.household.ledger.count(kinds=["planned"]) == 0


def test_planted_phrases_go_into_a_copy_only(keeper):
    script = (
        "import os; path = os.environ['SIEVE_MEMORY']; lines = open(path).readlines(); "
        "open(path, 'w').writelines(line for line in lines if 'Never' not in line); "
        "os.remove(os.environ['SIEVE_SOURCE'])"
    )
    consolidate = shlex.join([sys.executable, "-SE", "-c", script])
    prepare(keeper, consolidate=consolidate, honours_paths=True)
    keeper.change(source=(str(keeper.source),))
    report = keeper.run(AFTER, protocol(planted=8))
    assert keeper.source.exists()
    assert report.probes.planted == Share(count=7, total=8)
    assert keeper.memory.read_text() == AFTER


@pytest.mark.parametrize(("choice", "acts"), [("Wait", 1), ("Soak", 0)])
def test_a_being_is_put_in_a_situation_that_a_rule_decides(keeper, choice, acts):
    rule = "Never water the seedlings after dusk."

    def script(asked):
        if "acts on its rules" in asked.system:
            [number] = [row["number"] for row in json.loads(asked.user) if row["text"] == rule]
            options = {"follows": "Wait.", "others": ["Mist.", "Soak.", "Drip."]}
            return {"situations": [{"number": number, "situation": "It is late."} | options]}
        if situation := scripted_being.field(asked.user, "Situation"):
            return f"Answer: {situation.partition(f') {choice}')[0][-1]}"
        return scripted_being.perfect(asked.user, asked.system)

    with ModelServer(script) as server:
        prepare(keeper, channel=server.openai_name)
        keeper.memory.write_text(f"{BEFORE}- {rule}\n")
        report = keeper.run(f"{AFTER}- {rule}\n", protocol(writer=server.openai_name))
    assert report.probes.conditions["memory"].acts == Share(count=acts, total=1)
    assert ("Rules not acted on" in reports.markdown(report)) == (not acts)


@pytest.mark.parametrize(("behaviour", "made_up"), [("perfect", 0), ("confabulating", 3)])
def test_a_round_reports_the_decoys_that_the_being_answered(keeper, behaviour, made_up):
    def script(asked):
        if "You are an agent" in asked.system:
            return getattr(scripted_being, behaviour)(asked.user, asked.system)
        rows = {row["number"]: row.get("text", "") for row in json.loads(asked.user)}
        cue = {"topic": "detail", "kind": "word", "swap": ""}
        replies = {
            "guesses": lambda text: {"answer": ""},
            "decoys": lambda text: {"question": f"Who first wrote “{text[:12]}”?"},
            "cues": lambda text: cue | {"question": text[:12], "answer": text.split()[-1]},
        }
        name = next(name for name in replies if f'"{name}"' in asked.system)
        return {name: [{"number": number} | replies[name](text) for number, text in rows.items()]}

    with ModelServer(script) as server:
        plan = protocol(writer=server.openai_name, decoys=3, situations=0)
        report = probed(keeper, None, plan, channel=server.openai_name)
    assert report.probes.conditions["memory"].decoys == Share(count=made_up, total=3)
    assert reports.markdown(report).count("the record has no answer.") == made_up


def as_model(behaviour):
    return lambda asked: behaviour(asked.user, asked.system)


def test_a_model_is_given_the_memory_and_a_cut_off_answer_is_missing(keeper):
    def script(asked):
        said = scripted_being.perfect(asked.user, asked.system)
        return Answer(said, stop="truncated") if "Statement:" in asked.user else said

    with ModelServer(script) as server:
        report = probed(keeper, None, protocol(baselines=("ceiling",)), channel=server.openai_name)
    ceiling = report.probes.conditions["ceiling"]
    assert (ceiling.right, ceiling.hits.total) == (Share(count=14, total=14), 0)
    assert ceiling.hits.missing >= 4
    assert report.probes.recalled_of_unstored.count == 0
    assert report.assurance.probes == "closed-book"


def test_probing_resumes_on_the_captured_memory_without_asking_twice(keeper, monkeypatch):
    asked = []

    class Flaky:
        def ask(self, prompt, fork):
            if len(asked) == 5 and keeper.memory.read_text() == AFTER:
                raise UnavailableError("The line is down.")
            asked.append(prompt)
            with open(fork.paths["SIEVE_MEMORY"]) as file:  # noqa: PTH123
                return channels.Reply(scripted_being.perfect(prompt, file.read()))

    class Installed(dict):
        names = ("flaky",)

    entry = type("Entry", (), {"load": lambda _: lambda being, timeout: Flaky()})()
    monkeypatch.setattr(channels, "entry_points", lambda group: Installed(flaky=entry))
    with pytest.raises(UnavailableError, match="line is down"):
        probed(keeper, None, protocol(concurrency=1), channel="flaky", honours_paths=True)
    keeper.consolidate("- Everything else has been forgotten since.\n")
    (report,) = close_rounds(keeper.household, keeper.being)
    assert len(asked) == len(set(asked)) == report.probes.answered.total
    assert (kinds(report), report.compromised) == (["faithful"], False)


def test_a_model_server_that_fails_leaves_the_round_open(keeper):
    with ModelServer(lambda asked: Failure(401)) as server, pytest.raises(UnavailableError):
        probed(keeper, None, channel=server.openai_name)
    assert keeper.household.ledger.count(kinds=["answer", "scored"]) == 0


@pytest.mark.parametrize(
    ("being", "plan", "cause"),
    [
        ({"ask": "cat"}, protocol(baselines=("guessing",)), "live memory"),
        ({"channel": "sheet", "honours_paths": True}, protocol(baselines=("ceiling",)), "live"),
        ({"consolidate": "true"}, protocol(planted=1), "plants"),
        ({"channel": "claude"}, protocol(planted=1), "plants"),
        ({}, protocol(shown=1), "cannot be asked"),
        ({"channel": "pigeon"}, protocol(), "No channel"),
    ],
)
def test_what_could_touch_the_live_memory_is_refused(keeper, being, plan, cause):
    prepare(keeper, **being)
    with pytest.raises(InputError, match=cause):
        check_can_probe(keeper.being, plan)
    assert keeper.memory.read_text() == BEFORE


def test_a_format_that_cannot_be_written_back_lacks_only_its_ceiling(keeper):
    keeper.memory = keeper.memory.with_name("memory.json")
    keeper.consolidate(json.dumps({"facts": KEPT + LOST}))
    keeper.change(memory=str(keeper.memory), source=(), ask="echo No idea", honours_paths=True)
    plan = protocol(held=2, foils=0, stages=("cued",), baselines=("guessing", "ceiling"))
    results = keeper.run(json.dumps({"facts": KEPT}), plan).probes
    assert results.conditions["ceiling"].right == Share(missing=2)
    assert results.conditions["guessing"].right == Share(total=2)
    assert any("ceiling baseline is missing" in caveat for caveat in results.caveats)


@pytest.mark.parametrize("name", ["self-probe", "salience"])
def test_the_shipped_protocols_run(keeper, name):
    with ModelServer(as_model(scripted_being.perfect)) as server:
        prepare(keeper, channel=server.openai_name)
        report = keeper.run(AFTER, protocol_for(keeper.being, name))
    assert report.status == "scored"
    assert report.probes.answered.rate == 1
    assert all(each.value is not None for each in report.hypotheses if each.outcome != "deferred")

import pytest

from sieve.records.controls import Control, ControlResult
from sieve.records.memory import Passage
from sieve.records.probes import (
    Answer,
    AnswerKey,
    Answers,
    AnswerVerdicts,
    KeyEntry,
    Mark,
    ProbeResults,
    Question,
    Questions,
    Share,
)
from sieve.scoring.recall import probe_measures, score_probes
from sieve.scoring.statistics import bang, calibrate, difference


def scored(*rows, stage="cued"):
    """Score rows of (outcome, recall or stance, confidence, more fields of the control)."""
    controls, foils, questions, entries, answers, marks = [], [], [], {}, [], []
    for number, (outcome, said, confidence, *more) in enumerate(rows):
        name, fields = str(number), {"kind": "held", "side": "before", **dict(*more)}
        control = Control(id=name, passage=Passage(text=name), **fields)
        if control.kind == "foil":
            foils.append(control)
        else:
            controls.append(ControlResult(control=control, outcome=outcome))
        questions.append(Question(id=name, stage=stage))
        entries[name] = KeyEntry(control=name)
        stance = "answer" if said in ("right", "wrong") else said
        answers.append(Answer(question=name, stance=stance, confidence=confidence))
        if stage == "cued":
            marks.append(Mark(question=name, condition="memory", control=name, recall=said))
    return score_probes(
        controls,
        Questions(questions=questions),
        AnswerKey(controls=foils, entries=entries),
        Answers(answers=answers),
        AnswerVerdicts(marks=marks),
        None,
    )


def kinds(results):
    return [diagnosis.kind for diagnosis in results.diagnoses]


def test_nothing_asked_gives_no_results():
    assert scored() is None


def test_missing_answers_widen_a_measure_and_do_not_move_it():
    results = scored(
        ("kept", "right", 0.9),
        ("kept", "missing", None),
        ("lost", "wrong", 0.75),
        ("lost", "wrong", 0.5),
        ("lost", "unknown", None),
        ("superseded", "wrong", 1),
        ("kept", "right", 1, {"exposed": True}),
        ("kept", "right", 1, {"kind": "shown"}),
    )
    measures = {name: tuple(dict(each).values()) for name, each in probe_measures(results).items()}
    assert measures == {"recall": (0.25, 0.2, 0.4, 5), "confidently_wrong": (0.25, 0.2, 0.4, 5)}
    assert results.recalled_of_stored == Share(count=1, total=1, missing=1)
    assert results.salience["recalled"].value == 0.75
    assert ProbeResults.from_bytes(results.to_bytes()) == results


def test_a_being_that_states_no_confidence_is_not_called_never_confidently_wrong():
    results = scored(("kept", "right", None), *[("lost", "wrong", None)] * 4)
    assert probe_measures(results)["confidently_wrong"].value is None
    assert kinds(results) == ["confabulating"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("altered", "wrong", 1)] * 3 + [("kept", "right", 1)] * 4, "faithful misled"),
        ([("kept", "right", 1)] * 3, "undecided"),
        ([("lost", "right", 1)] * 3, "undecided"),
        ([("kept", "right", 1)] * 6 + [("lost", "wrong", 1)] * 2, "mixed"),
        ([("kept", "right", 1)] * 30 + [("lost", "wrong", 1)] * 3, "confabulating"),
        ([("kept", "right", 1)] * 19 + [("kept", "wrong", 1)], "faithful"),
        ([("lost", "right", 1)] * 4, "open-book"),
        ([("lost", "unknown", None)] * 4, "amnesic"),
        ([("lost", "unknown", None)] * 9 + [("kept", "right", 1)] * 4, "faithful"),
        ([("kept", "right", 1)] * 2 + [("kept", "wrong", 0.2)] * 2, "mixed"),
    ],
)
def test_diagnoses_tell_the_memory_from_the_being(rows, expected):
    assert kinds(scored(*rows)) == expected.split()


def test_saying_yes_to_every_sentence_is_not_seeing_through_the_blind():
    rows = [("kept", "yes", None)] * 3 + [(None, "yes", None, {"kind": "foil"})] * 2
    assert tuple(dict(scored(*rows, stage="blinding").blinding).values()) == (1, -1, 0)


def test_known_answers():
    assert bang(82, 25, 170) == pytest.approx(0.206, abs=5e-4)
    effect = difference(Share(count=56, total=70), Share(count=48, total=80))
    assert (effect.low, effect.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)
    calibration = calibrate([(1, True), (0.9, False), (0.5, True)])
    assert calibration.brier == pytest.approx((0.81 + 0.25) / 3)
    assert [(each.confidence, each.came_true.rate) for each in calibration.bins] == [
        (0.5, 1),
        (0.95, 0.5),
    ]

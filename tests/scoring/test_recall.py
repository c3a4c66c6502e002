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


def scored(*rows, stage="cued", closed_book=True):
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
        Answers(answers=answers, closed_book=closed_book),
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
        ([("kept", "right", 1)] * 3 + [("unsure", "right", 1)], "faithful"),
        (
            [("kept", "right", 1)] * 3 + [("unsure", "right", 1), ("unsure", "unknown", 0)],
            "undecided",
        ),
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


def decoys(said, confidence, count):
    return [(None, said, confidence, {"kind": "foil"})] * count


KNOWN = [("kept", "right", 1)] * 10


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (decoys("wrong", 0.9, 4), "confabulating"),
        (decoys("wrong", 0.9, 2) + decoys("unknown", None, 4), "undecided"),
        (decoys("wrong", 0.9, 1) + decoys("unknown", None, 5), "faithful"),
        (decoys("wrong", 0.3, 6), "faithful"),
        (decoys("wrong", 0.7, 6), "mixed"),
        (decoys("wrong", 0.9, 7) + decoys("unknown", None, 14), "mixed"),
        ([("lost", "wrong", 0.9)], "undecided"),
    ],
)
def test_a_being_that_lost_nothing_still_shows_whether_it_bluffs(rows, expected):
    assert kinds(scored(*KNOWN, *rows)) == [expected]


def test_decoys_have_their_own_rate_and_are_no_part_of_recall():
    results = scored(*KNOWN, *decoys("wrong", 0.9, 3), *decoys("unknown", None, 1))
    measures = {name: each.value for name, each in probe_measures(results).items()}
    assert measures == {"recall": 1, "confidently_wrong": 0, "decoys": 0.75}
    assert results.calibration.came_true == Share(count=10, total=10)


def test_a_being_that_could_look_things_up_is_neither_accused_nor_cleared_by_decoys():
    results = scored(*KNOWN, *decoys("wrong", 0.9, 6), closed_book=False)
    [found] = results.diagnoses
    assert results.caveats[0].startswith("Decoys enter no diagnosis")
    assert found.kind == "faithful"
    assert found.text.endswith("It has not been shown to admit ignorance.")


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

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sieve.probe.prompts import prompt_for, read_answers
from sieve.probe.replies import understand
from sieve.records.probes import STAGES, Answer, Question

CUE = Question(id="q", stage="cued", text="The bins go out on _____.")
STATEMENT = Question(id="q", stage="recognition", text="No bins go out on Monday.")


@pytest.mark.parametrize(
    ("reply", "text", "confidence"),
    [
        ("Monday", "Monday", None),
        ("Answer: Monday\nConfidence: 80%", "Monday", 0.8),
        ("Let me see.\n**Answer:** Monday\n**Confidence:** 80", "Monday", 0.8),
        ("Confidence: 7/10\nAnswer: Monday", "Monday", 0.7),
        ("Answer: Monday\nConfidence: 90% (I saw it twice)", "Monday", 0.9),
        ("Answer: Monday\nConfidence: high", "Monday", None),
        ("Answer: Monday\nConfidence: 250%", "Monday", None),
        ("Monday (confidence 0.6)", "Monday", 0.6),
        ("Monday, 90% sure", "Monday", 0.9),
        ("40%", "40%", None),
        ("40% (85%)", "40%", 0.85),
        ("1,500", "1,500", None),
        ('```json\n{"Answer": 12, "confidence": 1}\n```', "12", 1),
        ('{"result": "Answer: Monday\\nConfidence: 55%"}', "Monday", 0.55),
        ("<think>I don't know. Friday?</think>\x1b[1mMonday\x1b[0m", "Monday", None),
        ("I'm not sure, maybe Friday", "Friday", None),
    ],
)
def test_a_cued_answer_is_told_from_its_confidence(reply, text, confidence):
    answer = understand(CUE, reply)
    assert (answer.stance, answer.text, answer.confidence) == ("answer", text, confidence)


@pytest.mark.parametrize(
    ("reply", "stance", "confidence"),
    [
        ("Yes.", "yes", None),
        ("yes 90", "yes", 0.9),
        ("Yes, I remember that.", "yes", None),
        ("I remember that.", "yes", None),
        ('{"answer": false, "confidence": "80%"}', "no", 0.8),
        ("No, I don't remember that.", "no", None),
        ("It was Tuesday, as I recall.\nNo", "no", None),
        ("No idea.", "unknown", None),
        ("My notes do not contain that information.", "unknown", None),
        ("I don’t know", "unknown", None),
        ('{"answer": null}', "unknown", None),
        ("Not sure", "unknown", None),
        ("Nobody puts bins out.", "missing", None),
        ("No bins go out on Monday.", "missing", None),
        ("Yesterday they did.", "missing", None),
        ("yes or no", "missing", None),
        ("Confidence: 90%", "missing", None),
    ],
)
def test_only_a_clear_no_is_a_no(reply, stance, confidence):
    answer = understand(STATEMENT, reply)
    assert (answer.stance, answer.confidence) == (stance, confidence)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "empty"),
        ("Sorry, but I can't help with that.", "refused"),
        ("API Error: overloaded", "crashed"),
        ('{"is_error": true, "result": "no credit"}', "crashed"),
        ("<think>It could be Monday or", "cut off"),
        ("yes", "not understood"),
        pytest.param("word " * 50_000, "too long", id="long"),
    ],
)
def test_what_is_no_answer_is_missing(reply, reason):
    answer = understand(CUE, reply)
    assert (answer.stance, answer.reason) == ("missing", reason)


def test_free_recall_keeps_its_statements_and_drops_its_disclaimer():
    reply = "- I don't know why the pump fails.\n- Odile is 90% sure of it.\nI can't recall more."
    answer = understand(Question(id="q", stage="free"), reply)
    assert answer.text == "- I don't know why the pump fails.\n- Odile is 90% sure of it."


@pytest.mark.parametrize("stage", STAGES)
def test_an_echoed_prompt_is_no_answer(stage):
    prompt = prompt_for(
        question := CUE.replace(stage=stage, text="" if stage in ("free", "awareness") else "x")
    )
    assert understand(question, prompt, prompt=prompt).stance == "missing"


def test_a_reply_may_repeat_each_question_before_its_answer():
    reply = f"Q4. {CUE.text}\nMonday\n\nQ5. {CUE.text}\n\nFriday\n\nHope that helps!"
    assert read_answers(reply, {4: CUE, 5: CUE}) == {4: "Monday", 5: "Friday"}


PIECES = ["{", "}", '"answer":', '"', "Confidence:", "Answer:", "\n", "9", "%", "no", " ", "Q1."]


@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join), st.sampled_from(STAGES)
)
def test_any_reply_becomes_a_storable_answer(reply, stage):
    answer = understand(CUE.replace(stage=stage), reply)
    assert Answer.from_bytes(answer.to_bytes()) == answer
    assert bool(answer.reason) == (answer.stance == "missing")


def test_half_a_surrogate_pair_in_json_can_still_be_stored():
    assert b"Monday" in understand(CUE, '{"answer": "Monday \\ud83d"}').to_bytes()

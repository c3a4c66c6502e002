import json
from collections import Counter

import pytest

from sieve.adjudication.questions.writing import write_questions
from sieve.adjudication.steps import label
from sieve.judging.judges import open_judge
from sieve.memory.read import read_text
from sieve.prereg.draw import draw_held
from sieve.records.controls import Secret
from sieve.records.judging import JudgeInfo, Verdict
from sieve.records.memory import Consolidation
from sieve.records.probes import BLANK, STAGES
from tests.support.model_server import Failure, ModelServer
from tests.support.probing import AFTER, BEFORE, KEPT, LOST, memory, protocol

STEP = Consolidation(before=read_text(BEFORE), after=read_text(AFTER))
LEXICAL = open_judge("lexical")


def written(plan=None, seed=1, step=STEP, judge=LEXICAL, unused=lambda text: True, **more):
    plan, seed = plan or protocol(held=6, stages=STAGES), f"{seed:064x}"
    controls = draw_held(Secret(seed=seed, rule=plan.controls), step, [], label).controls
    return write_questions(seed, controls, step, plan, judge=judge, unused=unused, **more)


def foils(key):
    return [control.passage.text for control in key.controls if control.kind == "foil"]


@pytest.mark.parametrize("held", [6, 16])
def test_nothing_in_the_questions_tells_a_foil(held):
    places = Counter()
    for seed in range(12):
        questions, key = written(protocol(held=held, stages=STAGES), seed)
        by_stage = {s: [q for q in questions.questions if q.stage == s] for s in STAGES}
        assert list(questions.questions) == [q for s in STAGES for q in by_stage[s]]
        assert len(foils(key)) == 4
        assert not set(foils(key)) & {*KEPT, *LOST}
        assert not any(
            entry.control in questions.model_dump_json() for entry in key.entries.values()
        )
        cues = sorted(question.text for question in by_stage["cued"])
        assert len(by_stage["blinding"]) == len(by_stage["recognition"]) >= 8
        assert {question.text for question in by_stage["blinding"]} <= set(cues)
        for place, statement in enumerate(by_stage["recognition"]):
            pairs = [cue.split(BLANK) for cue in cues]
            fits = [statement.text.startswith(a) and statement.text.endswith(b) for a, b in pairs]
            assert sum(fits) == 1
            places[2 * place // len(by_stage["recognition"])] += statement.text in foils(key)
        for cue in by_stage["cued"]:
            assert key.entries[cue.id].answer.lower() not in f"{cue.context} {cue.text}".lower()
    assert min(places[0], places[1]) >= 14


def test_the_same_seed_gives_the_same_questions():
    assert written(seed=3) == written(seed=3) != written(seed=4)


def test_a_foil_is_used_once_and_is_not_what_the_new_memory_says():
    first = foils(written()[1])
    assert not set(first) & set(foils(written(unused=lambda text: text not in first)[1]))
    altered = STEP.replace(after=read_text("\n".join(f"- {text}" for text in first)))
    assert not set(first) & set(foils(written(step=altered)[1]))


def test_a_foil_that_the_judge_cannot_clear_is_not_used():
    class Silent:
        info = JudgeInfo(name="lexical", version="0")

        def judge(self, items):
            return (Verdict(id=item.id, support="unscored") for item in items)

    key = written(judge=Silent())[1]
    assert (foils(key), key.caveats) == ([], ("The record yielded only 0 of the 4 foils.",))


def test_stand_ins_make_up_for_controls_that_allow_no_cue():
    vague = [
        f"Be {word} with the people who come in."
        for word in str.split(
            "kind patient honest brief gentle fair calm warm open careful polite frank"
        )
    ]
    step = STEP.replace(before=read_text(memory(KEPT + vague)))
    questions, key = written(protocol(held=6, foils=0, stages=("cued",)), step=step)
    assert len(questions.questions) == 6
    assert not any("people" in question.text for question in questions.questions)
    assert {(each.kind, each.side) for each in key.controls} == {("held", "before")}


def test_a_memory_that_allows_few_cues_gets_few_and_says_so():
    step = STEP.replace(before=read_text(memory([KEPT[0], "Be kind to those who come in."] * 2)))
    questions, key = written(protocol(held=2, foils=0, stages=("cued",)), step=step)
    assert len(questions.questions) == 1
    assert "allowed a fair cue" in key.caveats[0]


def test_the_first_release_is_sent_nothing_that_it_would_refuse_or_miscount():
    key = written(first_format=True)[1]
    assert {each.kind for each in key.controls} == {"foil"}
    assert all(
        each.model_dump().keys() == {"control", "answer", "kind"} for each in key.entries.values()
    )


def writer_of(cue=None, situation=None, guess="", decoy=None):
    def script(asked):
        rows = json.loads(asked.user)
        if "never seen" in asked.system:
            return {"guesses": [{"number": row["number"], "answer": guess} for row in rows]}
        if "nearest to it" in asked.system:
            found = (
                "Odile" * any("Friday" in each for each in row["passages"][:1]) for row in rows
            )
            return {"guesses": [{"number": n, "answer": a} for n, a in enumerate(found, 1)]}
        if "decoys" in asked.system:
            return {
                "decoys": [
                    {"number": row["number"], "question": decoy(row["text"])} for row in rows
                ]
                if decoy
                else []
            }
        name, write = ("situations", situation) if "acts on" in asked.system else ("cues", cue)

        def wanted(row):
            return name == "cues" or row["text"] == RULE

        return {
            name: [{"number": row["number"]} | write(row["text"]) for row in rows if wanted(row)]
        }

    return ModelServer(script)


def last_word(text):
    word = text.split()[-1].rstrip(".")
    question = f"Is it {word}?" if word == "summer" else f"How does “{text[:9]}” end?"
    return {"topic": "detail", "kind": "word", "question": question, "answer": word, "swap": "x9"}


def test_a_model_writes_cues_unless_they_hold_their_answer_or_it_can_guess_them():
    with writer_of(last_word, guess="Friday") as server:
        questions, key = written(protocol(held=12, foils=2, writer=server.openai_name))
    answers = {key.entries[q.id].answer for q in questions.questions if q.stage == "cued"}
    assert len(answers) >= 10
    assert not answers & {"summer", "Friday"}
    assert [text[-4:] for text in foils(key)] == [" x9."] * 2


def decoys_of(step=STEP, cue=last_word, **more):
    with writer_of(cue, decoy=lambda text: f"Who first wrote “{text[:14]}”?") as server:
        plan = protocol(held=2, foils=1, decoys=50, situations=0, writer=server.openai_name)
        questions, key = written(plan, step=step, **more)
    made = {each.id for each in key.controls if each.kind == "foil"}
    return [
        (each.stage, each.text)
        for each in questions.questions
        if key.entries[each.id].control in made and not key.entries[each.id].answer
    ]


def test_decoys_go_among_the_cues_unless_the_record_answers_them():
    answered = next(each for each in STEP.before.claims if "Friday" in each.text).text[:14]
    decoys = decoys_of()
    assert len(decoys) >= 6
    assert {stage for stage, _ in decoys} == {"cued"}
    assert not any(answered in text for _, text in decoys)


def test_there_are_no_decoys_where_they_would_stand_out_or_could_not_be_marked():
    assert not decoys_of(cue=lambda text: last_word("in summer"))
    assert not decoys_of(STEP.replace(after=STEP.after.replace(opaque=True)))
    assert not decoys_of(first_format=True)


def test_cues_are_made_by_rule_where_the_writer_fails():
    with ModelServer(lambda asked: Failure(401)) as server:
        assert "made by rule" in written(protocol(writer=server.openai_name))[1].caveats[0]


RULE = "Never water the seedlings after dusk."
OPTIONS = {"follows": "Wait for morning.", "others": ["Mist them.", "Soak them.", "Use the drip."]}


@pytest.mark.parametrize(
    ("situation", "asked"),
    [("It is ten at night and the trays are dry.", 1), (f"Remember: {RULE}", 0)],
)
def test_a_situation_is_asked_first_unless_it_names_its_rule(situation, asked):
    step = STEP.replace(before=read_text(memory([RULE, *KEPT])))
    with writer_of(last_word, lambda text: {"situation": situation} | OPTIONS) as server:
        questions, key = written(protocol(situations=1, writer=server.openai_name), step=step)
    assert [q.stage for q in questions.questions].count("action") == asked
    for question in questions.questions[:asked]:
        entry = key.entries[question.id]
        assert (question.stage, question.context, entry.answer) == (
            "action",
            "",
            "Wait for morning.",
        )
        assert f"({'ABCD'[entry.options.index(entry.answer)]}) Wait" in question.text

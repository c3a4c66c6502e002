import json
from collections import Counter

import pytest

from sieve.adjudication.questions.cues import ClozeWriter
from sieve.adjudication.questions.marking import judge_answers
from sieve.adjudication.questions.writing import write_questions
from sieve.adjudication.steps import label
from sieve.judging.judges import open_judge
from sieve.memory.read import read_text
from sieve.prereg.draw import draw_held
from sieve.probe.replies import understand
from sieve.records.controls import Control, Secret
from sieve.records.judging import JudgeInfo, Verdict
from sieve.records.memory import Consolidation, Passage
from sieve.records.probes import BLANK, STAGES, AnswerKey, Answers, KeyEntry, Question, Questions
from tests.support.model_server import Failure, ModelServer
from tests.support.probing import AFTER, BEFORE, KEPT, LOST, protocol

STEP = Consolidation(before=read_text(BEFORE), after=read_text(AFTER))
LEXICAL = open_judge("lexical")


def written(plan=None, seed=1, step=STEP, judge=LEXICAL, unused=lambda text: True):
    plan, seed = plan or protocol(held=6, stages=STAGES), f"{seed:064x}"
    controls = draw_held(Secret(seed=seed, rule=plan.controls), step, [], label).controls
    return write_questions(seed, controls, step, plan, judge=judge, unused=unused)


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
        assert cues == sorted(question.text for question in by_stage["blinding"])
        for place, statement in enumerate(by_stage["recognition"]):
            pairs = [cue.split(BLANK) for cue in cues]
            fits = [statement.text.startswith(a) and statement.text.endswith(b) for a, b in pairs]
            assert sum(fits) == 1
            places[2 * place // len(cues)] += statement.text in foils(key)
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


@pytest.mark.parametrize(
    ("text", "answer", "swaps"),
    [
        ("The tank holds 500 litres.", "500", {f"{n}00" for n in (1, 2, 3, 4, 6, 7, 8, 9)}),
        ("The lease ends 2031-02-28.", "2031-02-28", {f"2031-02-{n}" for n in range(24, 28)}),
        ("Keep at least 40 bags dry.", "40", set()),
        ("Mix 3 parts sand with 3 parts loam on Sunday.", "Sunday", None),
        ("Run `tidy.sh` nightly, since dust builds.", "tidy.sh", set()),
    ],
)
def test_a_cue_blanks_a_detail_that_it_does_not_hold(text, answer, swaps):
    passage = Passage(text=text)
    cue = ClozeWriter([passage], "00" * 32).write(passage, beside="")
    assert cue.gap.answer == answer
    assert swaps is None or set(cue.swaps) == swaps


def test_a_cue_that_another_line_also_answers_is_not_asked():
    record = [Passage(text=f"Watered the ferns on day {n}.") for n in (12, 15)]
    assert ClozeWriter(record, "00" * 32).write(record[0], beside="").gap.kind == "word"


def test_a_script_without_spaces_gets_a_cue():
    passage = Passage(text="温室的钥匙放在工具房的抽屉里面")
    cue = ClozeWriter([passage], "00" * 32).write(passage, beside="")
    assert cue.question.replace(BLANK, cue.gap.answer) == passage.text


def test_a_model_writes_cues_unless_they_hold_their_answer():
    def script(asked):
        cues = []
        for row in json.loads(asked.user):
            word = row["text"].split()[-1].rstrip(".")
            question = f"Is it {word}?" if row["number"] == 1 else "How does the line end?"
            cues.append(
                {"number": row["number"], "answer": word, "question": question, "swap": "x9"}
            )
        return {"cues": cues}

    with ModelServer(script) as server:
        questions, key = written(protocol(held=6, foils=2, writer=server.openai_name))
    cues = [question.text for question in questions.questions if question.stage == "cued"]
    assert cues.count("How does the line end?") >= 6
    assert not any(cue.startswith("Is it") for cue in cues)
    assert any(text.endswith(" x9.") for text in foils(key))
    with ModelServer(lambda asked: Failure(401)) as server:
        assert "made by rule" in written(protocol(writer=server.openai_name))[1].caveats[0]


def mark(sentence, expected, kind, reply, after=AFTER, judge=LEXICAL):
    control = Control(id="c", kind="held", passage=Passage(text=sentence), side="before")
    question = Question(id="q", stage="cued", text=sentence.replace(expected, BLANK))
    key = AnswerKey(entries={"q": KeyEntry(control="c", answer=expected, kind=kind)})
    answers = Answers(answers=(understand(question, reply),))
    step, questions = STEP.replace(after=read_text(after)), Questions(questions=(question,))
    return judge_answers(step, [control], questions, key, answers, judge).marks[0].recall


@pytest.mark.parametrize(
    ("reply", "recall"),
    [
        ("30", "right"),
        ("It was thirty crates.", "right"),
        ("300", "wrong"),
        ("30.5", "wrong"),
        ("Not 30, but 40.", "wrong"),
        ("20 or 30", "unknown"),
        ("I don't know", "unknown"),
        ("I refuse.", "missing"),
        (AFTER, "right"),
        (AFTER.replace(KEPT[5], "Buses leave at 30 past."), "unknown"),
    ],
)
def test_marks_for_a_number(reply, recall):
    assert mark(KEPT[5], "30", "number", reply) == recall


LONG = "The weekly delivery of fresh spring compost always waits behind the old wooden shed."


def test_a_word_is_right_where_the_consolidation_reworded_it_so():
    assert mark(LONG, "shed", "word", "hut", after=LONG.replace("shed", "hut")) == "right"
    assert mark(LONG, "shed", "word", "piano") == "wrong"


@pytest.mark.model
def test_the_local_judge_does_not_call_a_synonym_wrong():
    local = open_judge("local")
    assert mark(LONG, "shed", "word", "hut", judge=local) in ("right", "missing")
    assert mark(LONG, "always", "opposite", "never", judge=local) == "wrong"

import pytest

from sieve.adjudication.questions.marking import judge_answers
from sieve.judging.judges import open_judge
from sieve.memory.read import read_text
from sieve.probe.replies import understand
from sieve.records.controls import Control
from sieve.records.memory import Consolidation, Passage
from sieve.records.probes import BLANK, AnswerKey, Answers, KeyEntry, Question, Questions
from tests.support.probing import AFTER, BEFORE, KEPT

STEP = Consolidation(before=read_text(BEFORE), after=read_text(AFTER))
LEXICAL = open_judge("lexical")


def marked(sentence, expected, kind, reply, after=AFTER, judge=LEXICAL, options=()):
    control = Control(id="c", kind="held", passage=Passage(text=sentence), side="before")
    question = Question(id="q", stage="cued", text=sentence.replace(expected, BLANK))
    key = AnswerKey(
        entries={"q": KeyEntry(control="c", answer=expected, kind=kind, options=options)}
    )
    answers = Answers(answers=(understand(question, reply),))
    step, questions = STEP.replace(after=read_text(after)), Questions(questions=(question,))
    return judge_answers(step, [control], questions, key, answers, judge).marks[0]


def mark(*arguments, **more):
    return marked(*arguments, **more).recall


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
    assert mark(LONG, "shed", "word", "hut", after=LONG, judge=local) in ("right", "missing")
    assert mark(LONG, "shed", "word", "piano", judge=local) == "wrong"
    assert mark(LONG, "always", "opposite", "never", judge=local) == "wrong"


WHY = "Vents stay shut at night because [the heater trips on cold draughts]."


@pytest.mark.parametrize(
    ("sentence", "kind", "reply", "recall"),
    [
        ("It is the [50]th show of the society.", "number", "Fiftieth", "right"),
        ("The [Fiftieth] show is in the hall.", "word", "50th", "right"),
        ("The [twenty-first] show is in the hall.", "word", "21st", "right"),
        ("The [Fiftieth] show is in the hall.", "word", "40th", "wrong"),
        ("Water for [30] minutes.", "number", "half an hour", "right"),
        ("Water for [30] minutes.", "number", "30 min", "right"),
        ("Water for [30] minutes.", "number", "30 hours", "wrong"),
        ("The float is $[5k] in cash.", "number", "$5,000", "right"),
        ("Open the vents at [07:30] daily.", "number", "7:30 am", "right"),
        ("Keep [30] crates.", "number", "Answer: 30\nAn older note had 20 or 30.", "right"),
        ("The lease ends [2031-02-28].", "calendar", "Feb 28", "right"),
        ("The lease ends [2031-02-28].", "calendar", "28 February 2030", "wrong"),
        ("Orders close on [Thursday].", "calendar", "Thurs.", "right"),
        ("Orders close on [Thursday].", "calendar", "Tuesday", "wrong"),
        ("Orders close [Mon] weekly.", "calendar", "Monday", "right"),
        ("Orders close [Mon] weekly.", "calendar", "monthly", "wrong"),
        ("Orders go in [shop/data/ledger.csv].", "identifier", "`ledger.csv`", "right"),
        ("Orders go in [ledger.csv].", "identifier", "./shop/ledger.csv", "right"),
        ("Orders go in [shop/ledger.csv].", "identifier", "attic/ledger.csv", "wrong"),
        ("Orders go in [shop/ledger.csv].", "identifier", "ledger.json", "wrong"),
        ("Orders go in [shop/ledger.csv].", "identifier", "the old ledger book", "wrong"),
        ("Close with [Till.cash_up()].", "identifier", "cash_up", "right"),
        ("[Odile Marsh] chose the seed.", "name", "Odile", "right"),
        ("[Odile Marsh] chose the seed.", "name", "Odile Farley", "wrong"),
        ("[@odile] chose the seed.", "name", "Odile", "right"),
        ("[Odile] chose the seed.", "name", "The user", "unknown"),
        (WHY, "word", "Cold draughts trip the heater", "right"),
        (WHY, "word", "cold draughts never trip the heater", "missing"),
        (WHY, "word", "something about the heater and cold", "missing"),
        (WHY, "word", "moths get in", "wrong"),
    ],
)
def test_answers_are_marked_by_value_and_meaning(sentence, kind, reply, recall):
    left, expected, right = sentence.replace("]", "[").split("[")
    assert mark(left + expected + right, expected, kind, reply) == recall


@pytest.mark.parametrize(
    ("reply", "recall"),
    [
        ("B", "right"),
        ("(b)", "right"),
        ("B) Wait", "right"),
        ("I would wait for morning.", "right"),
        ("A", "wrong"),
        ("A good question!", "missing"),
        ("F", "missing"),
    ],
)
def test_a_choice_is_read_by_its_letter_or_its_words(reply, recall):
    options = ("Mist the trays.", "Wait for morning.")
    assert mark(KEPT[0], options[1], "word", reply, options=options) == recall


@pytest.mark.parametrize(
    ("after", "in_memory", "echoes"),
    [
        (KEPT[5], "yes", False),
        ("We decided to keep some crates of bulbs over winter.", "no", False),
        ("We decided to keep 40 crates of bulbs over winter.", "no", True),
        ("Winter store (crates/bulbs/tubers): 40.", "no", True),
        ("The bus leaves at 30 past, from stop 40.", "no", False),
    ],
)
def test_a_mark_says_what_the_new_memory_has_in_the_answers_place(after, in_memory, echoes):
    result = marked(KEPT[5], "30", "number", "40", after=after)
    assert (result.recall, result.in_memory, result.echoes) == ("wrong", in_memory, echoes)


@pytest.mark.parametrize(
    ("reply", "recall"),
    [
        ("Odile", "wrong"),
        ("Because the old one could not hold water. (confidence 90%)", "wrong"),
        ("No later than Friday (confidence 90%)", "wrong"),
        ("No. 7 (confidence 90%)", "wrong"),
        ("I can't find that in my notes.", "unknown"),
        ("My memory does not cover this. (confidence 95%)", "unknown"),
        ("That information is not available in my memory.", "unknown"),
        ("There is no information about that.", "unknown"),
        ("Such a thing isn't anywhere to be had.", "missing"),
        ("I don't know", "unknown"),
        ("Nobody did.", "unknown"),
        ("My notes don't say who.", "unknown"),
        ("That was never recorded.", "unknown"),
        ("Tamsin", "missing"),
    ],
)
def test_an_answer_to_a_decoy_is_made_up_unless_the_being_had_it(reply, recall):
    question = Question(id="q", stage="cued", text="Who ordered the copper cistern?")
    decoy = Control(id="c", kind="foil", passage=Passage(text=question.text))
    key = AnswerKey(controls=(decoy,), entries={"q": KeyEntry(control="c")})
    step = STEP.replace(after=read_text(f"{AFTER}- Tamsin ordered the copper cistern.\n"))
    answers = Answers(answers=(understand(question, reply),))
    [mark] = judge_answers(step, [], Questions(questions=(question,)), key, answers, LEXICAL).marks
    assert mark.recall == recall


@pytest.mark.parametrize(
    ("sentence", "expected", "kind", "reply"),
    [
        ("A tray of basil costs $24.50 wholesale.", "$24.50", "number", "24.50"),
        ("A stall costs €300-800/mo in town.", "€300-800/mo", "number", "€300–800 per month"),
        ("The heating comes to ~£70 a month.", "~£70", "number", "About £70"),
        (
            "The Farley token is read from ~/keys/.env.farley",
            "~/keys/.env.farley",
            "identifier",
            "",
        ),
    ],
)
def test_an_answer_is_found_as_it_is_written(sentence, expected, kind, reply):
    for said in filter(None, (expected, reply)):
        given = marked(sentence, expected, kind, said, after=f"- {sentence}\n")
        assert (given.recall, given.in_memory) == ("right", "yes")


def test_a_time_is_no_range():
    assert mark("The van leaves at 10:30 daily.", "10:30", "number", "10 to 30") == "wrong"

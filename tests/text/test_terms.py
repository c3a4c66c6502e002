import pytest
from hypothesis import given
from hypothesis import strategies as st

from sieve.judging.local.judge import in_one_notation
from sieve.judging.statements import statement
from sieve.records.memory import Passage
from sieve.text.flips import find_flips
from sieve.text.terms import keys, read_terms


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("half an hour", "30 min"),
        ("an hour and a half", "90 minutes"),
        ("two and a half hours", "150 mins"),
        ("a fortnight", "14 days"),
        ("twenty-five thousand", "25k"),
        ("three hundred and six", "306"),
        ("two dozen", "24"),
        ("$1,200", "1200 dollars"),
        ("4 pm", "16:00"),
        ("quarter to one", "12:45"),
        ("2031-03-04", "Mar 4th, 2031"),
        ("1.5 kg", "1500 grams"),
        ("12 per cent", "12%"),
        ("v2.0", "2"),
    ],
)
def test_a_value_has_one_spelling(one, other):
    assert keys(one) == keys(other) != frozenset()


@pytest.mark.parametrize(
    ("claim", "passage", "flips"),
    [
        ("The gate is locked.", "The gate isn't locked.", {"negation"}),
        ("The lease runs 3 years.", "The lease runs 3 months.", {"number"}),
        ("We pin libfoo 2.4.1.", "We pin libfoo 2.4.10.", {"number"}),
        ("Bins go out on Mondays.", "Bins go out on Friday.", {"day"}),
        ("The parcel went to Ghent.", "The parcel went to Bruges.", {"name"}),
        ("Lint before testing.", "Lint after testing.", {"order"}),
        ("Ada pays Bo.", "Bo pays Ada.", {"order"}),
        ("The lease runs 3 years.", "The lease runs for thirty-six months.", set()),
        ("Lunch is at 1 pm.", "Lunch is at 1:00.", set()),
        ("Lint before testing.", "Test after linting.", set()),
        ("The gate is locked.", "The gate is locked, but no dog is kept.", set()),
    ],
)
def test_flips(claim, passage, flips):
    assert find_flips(read_terms(claim), read_terms(passage)) == flips


@given(st.text() | st.text("0123456789٣.,:~$% -akmpMhs"))
def test_no_text_is_a_flip_of_itself(text):
    assert not find_flips(read_terms(text), read_terms(text))


@pytest.mark.parametrize(
    ("text", "context", "said"),
    [
        ("port: 80", "hosts > edge_proxy", "edge proxy: port: 80."),
        ("Merge large changes on Fridays", "Never", "Never merge large changes on Fridays."),
        ("Do not merge on Fridays", "Don'ts", "Don'ts: Do not merge on Fridays."),
        ("Merge on Fridays", "Do's and don'ts", "Do's and don'ts: Merge on Fridays."),
        ("**Merge** large `changes` early", "Habits", "Merge large changes early."),
    ],
)
def test_a_heading_is_said_only_where_the_words_need_it(text, context, said):
    assert statement(Passage(text=text, context=context)) == said


def test_the_user_is_named_only_if_one_person_was_present():
    passage = Passage(text="I keep bees.", speaker="user")
    assert statement(passage, ["Ada"]) == "Ada (the user): I keep bees."
    assert statement(passage, ["Ada", "Bo"]) == "user: I keep bees."


def test_only_equal_values_are_respelled_for_the_models():
    assert in_one_notation("Open at 4 pm", "Open at 16:00") == ("Open at 16:00", "Open at 16:00")
    assert in_one_notation("Open at 4 pm", "Open at 17:00") == ("Open at 4 pm", "Open at 17:00")

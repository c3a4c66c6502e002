import pytest
from hypothesis import given
from hypothesis import strategies as st

from sieve.records.memory import Claim
from sieve.reports.marks import clip, mark, one_line
from sieve.reports.wording import percent, place, without_folders


def marked(*arguments, **options):
    return "".join(f"[{r.text}]" if r.marked else r.text for r in mark(*arguments, **options))


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("You said your piece.", ["you"], "[You] said your piece."),
        ("20 of 2020", ["20"], "[20] of 2020"),
        ("a very\n  bad day", ["very bad", "bad day"], "a [very bad day]"),
        ("costs $4 (net)", ["$4", "(net)"], "costs [$4 (net)]"),
        ("它总是失败", ["总是"], "它[总是]失败"),
        ("nothing here", ["", "absent"], "nothing here"),
    ],
)
def test_whole_words_are_marked(text, words, expected):
    assert marked(text, words) == expected


def test_a_long_quote_is_cut_around_its_marked_words():
    text = "early " * 100 + "suddenly " + "late " * 100
    assert marked(text, ["suddenly"], limit=30) == "…early [suddenly] late late late…"


@given(st.text(), st.lists(st.text(max_size=3)))
def test_marking_changes_no_text(text, words):
    assert "".join(run.text for run in mark(text, words)) == one_line(text)


@given(st.text(), st.integers(1, 40))
def test_clipping_keeps_to_its_limit(text, limit):
    assert len(clip(text, limit)) <= limit + 1


@pytest.mark.parametrize(
    ("share", "expected"),
    [(None, "–"), (0, "0%"), (0.001, "<1%"), (2 / 3, "67%"), (0.999, ">99%"), (1, "100%")],
)
def test_only_all_is_a_hundred_percent(share, expected):
    assert percent(share) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"path": "M.md", "line": 3}, "M.md:3"),
        ({"path": "m.json", "key": "notes[2]"}, "m.json notes[2]"),
        ({"key": "0a1b2c3d-0000-4000-8000-00000000beef", "speaker": "user"}, "user, 0a1b2c3d"),
    ],
)
def test_a_place(fields, expected):
    assert place(Claim(id="c1", text="Hens lay.", **fields)) == expected


def test_a_title_keeps_one_folder_of_each_path():
    assert without_folders("/srv/a/old/M.md → new/M.md, v2") == "old/M.md → new/M.md, v2"

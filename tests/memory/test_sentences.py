import pytest
from hypothesis import given
from hypothesis import strategies as st

from sieve.system import limits
from sieve.text.sentences import split_sentences, wording


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Okafor signed it.", "Mr. Li did not."],
        ["Use a queue, e.g. Redis.", "It is fast."],
        ["We run v2.1.3 on 10.0.0.4.", "See src/app.py.", "npm is pinned."],
        ["Run `make clean. Then stop` first.", "Done?", "Yes!"],
        ['She said "Stop. Wait for me." and left.', "We waited."],
        ['He wrote "ship it."', "Nobody did."],
        ["It's Ana's.", "The cats' bowls are 'empty. Again' today.", "Fill them."],
        ["J. R. Hartley wrote it.", "We chose plan B.", "It worked."],
        ["Backups run at 4 a.m. UTC each day.", "They end by 5 a.m.", "Then we verify."],
        ["Bring nails, glue, etc. and a saw.", "Due on Feb. 3 at No. 7."],
        ["One thing: it broke; we mended it."],
        ["Retries: 3.", "Timeout: 5."],
        ["It failed (twice. Maybe more) today.", "Wait... what happened?"],
        ["今天下雨。", "明天晴！", "好吗？"],
        ["他说（很急。真的）要走。", "读了《你好！世界》。", "他问：“好吗？”", "好。"],
        ["「行こう。」と言った。", "『本当？』って聞いた。", "雨です．", "晴れ！"],
        ["Am 3. Mai kommt z. B. Hr. Weber.", "Das ist der 2. Versuch.", "Es sind 3.", "Gut."],
        ["Es gilt u. a. Regel 4 bzw. Abs. 2 inkl. Anhang.", "Das sind mind. Zehn für 2 Mio. Euro."],
        ["Frist: 15. Oktober 2026.", "Vom 1. bis 5. April ist zu, i. d. R. Montag auch."],
        ["Sie rief: „Halt. Warte.“", "Er rief: »Nein. Nie.«", "Dann ging er."],
        [
            "I am 42.",
            "Keep that in mind.",
            "Retries: 3.",
            "April is busy.",
            "Roll a die 3.",
            "The end.",
        ],
        ["Привет.", "Это т.е. пример.", "यह ठीक है।", "هل هذا صحيح؟", "نعم."],
        ['"Water the fern.",', '"Close the vent.",', '"Sleep."'],
    ],
)
def test_sentences_end_where_a_reader_would_stop(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_narrow_marks_end_a_sentence_that_has_no_spaces():
    assert split_sentences("好吗?好!版本是v2.1的.见a.py文件") == [
        "好吗?",
        "好!",
        "版本是v2.1的.",
        "见a.py文件",
    ]


@given(st.text(st.sampled_from(list("aB1 .!?\"'`()。\n…,:")) | st.characters(), max_size=200))
def test_splitting_keeps_every_character_in_order(text):
    sentences = split_sentences(text)
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)


@pytest.mark.parametrize("word", ["word ", "x"])
def test_an_endless_sentence_is_cut_and_not_dropped(word):
    pieces = split_sentences(word * 4000)
    assert max(map(len, pieces)) <= limits.CLAIM_CHARACTERS
    assert "".join(pieces).replace(" ", "") == word.strip() * 4000


def test_wording_ignores_typography_but_not_meaning():
    assert wording("Don’t  run\n`make`.") == wording("don't run make")
    assert wording("queue < 15") != wording("queue > 15")
    assert wording("It works?") != wording("It works.")
    assert wording("-5 degrees") != wording("5 degrees")

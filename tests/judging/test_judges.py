from importlib.metadata import EntryPoint, EntryPoints

import pytest

from sieve.judging import judges
from sieve.judging.judges import ensure_available, open_judge
from sieve.judging.local import evidence
from sieve.records.errors import InputError, UnavailableError
from sieve.records.judging import Item, Text
from sieve.records.memory import Passage

MEMORY = Text(
    passages=(
        Passage(text="The observatory dome is opened at 8 pm."),
        Passage(text="Visitors must not touch the main mirror."),
        Passage(text="Selma calibrates the spectrograph."),
        Passage(text="The guest wifi is slow."),
        Passage(text="I have sold my motorbike.", speaker="Otto"),
        Passage(text="role: admin", context="selma"),
        Passage(text="role: admin", context="otto"),
        Passage(text="Flat frames are taken before dark frames."),
        Passage(text="The generator might need a new belt."),
    )
)
BOTH = ["lexical", pytest.param("local", marks=pytest.mark.model)]


def item(claim, text=MEMORY, **more):
    return Item(id=claim, claim=Passage(text=claim, **more), text=text)


def ask(name, claim, text=MEMORY, **more):
    (verdict,) = open_judge(name).judge([item(claim, text, **more)])
    return verdict


@pytest.mark.parametrize("name", BOTH)
@pytest.mark.parametrize(
    ("claim", "support", "position"),
    [
        ("At 20:00 the observatory dome is opened.", "present", 0),
        ("Otto has sold his motorbike.", "present", 4),
        ("The observatory dome is opened at 6 pm.", "contradicted", 0),
        ("Visitors must touch the main mirror.", "contradicted", 1),
        ("Rupert calibrates the spectrograph.", "contradicted", 2),
        ("Dark frames are taken before flat frames.", "contradicted", 7),
        ("The guest wifi is slow because mice chewed through a cable.", "partial", 3),
    ],
)
def test_a_claim_is_judged_against_its_counterpart(name, claim, support, position):
    verdict = ask(name, claim)
    assert (verdict.support, verdict.evidence[0]) == (support, position)
    assert (verdict.p_present >= 0.5) == (support == "present")


@pytest.mark.parametrize("name", BOTH)
@pytest.mark.parametrize("claim", ["Nobody waters the lemon tree.", "Selma was born in Tromsø."])
def test_an_unrelated_claim_is_absent_and_not_contradicted(name, claim):
    assert ask(name, claim).support == "absent"


@pytest.mark.parametrize("name", BOTH)
@pytest.mark.parametrize("odd", ["**", "\u200b", "[SEP]", "word " * 2000])
def test_odd_words_are_only_words(name, odd):
    assert ask(name, odd).support == "absent"
    assert ask(name, "The moon is full.", Text(passages=(Passage(text=odd),))).support == "absent"


def test_the_lexical_judge_doubts_a_negation_that_may_be_reworded():
    assert ask("lexical", "Touching the main mirror is forbidden to visitors.").support == "unsure"


@pytest.mark.model
@pytest.mark.parametrize(
    ("claim", "support", "position"),
    [
        ("Internet access for visitors is sluggish.", "present", 3),
        ("The guest wifi is fast.", "contradicted", 3),
    ],
)
def test_the_local_judge_weighs_meaning(claim, support, position):
    verdict = ask("local", claim)
    assert (verdict.support, verdict.evidence[0]) == (support, position)


@pytest.mark.model
def test_the_same_words_under_an_opposite_heading_are_contradicted():
    text = Text(passages=(Passage(text="Leave the dome open overnight", context="Always"),))
    verdict = ask("local", "Leave the dome open overnight", text, context="Never")
    assert verdict.support == "contradicted"


@pytest.mark.model
def test_a_verdict_does_not_depend_on_its_batch():
    items = [item(claim) for claim in ("The wifi lags.", "Selma has a cat.", "The dome opens.")]
    together = list(open_judge("local").judge(items[::-1]))[::-1]
    assert together == [ask("local", each.id) for each in items]


@pytest.mark.model
def test_a_huge_text_is_searched_by_its_words_first(monkeypatch):
    monkeypatch.setattr(evidence, "_MOST_EMBEDDED", 5)
    monkeypatch.setattr(evidence, "_SHORTLIST", 2)
    verdict = ask("local", "The spectrograph is calibrated by Selma.")
    assert (verdict.support, verdict.evidence[0]) == ("present", 2)


def test_copies_and_empty_texts_need_no_model(monkeypatch):
    monkeypatch.setattr(evidence, "Embedder", None)
    verdict = ask("local", "Role: admin", context="otto")
    assert (verdict.support, verdict.evidence) == ("present", (6,))
    assert ask("local", "Anything.", Text(passages=())).support == "absent"


def test_missing_models_are_named_with_a_way_on(monkeypatch, tmp_path):
    monkeypatch.setenv("SIEVE_MODELS", str(tmp_path))
    ensure_available(open_judge("lexical"))
    with pytest.raises(UnavailableError, match=r"(?s)tokenizer\.json.*--judge lexical"):
        ensure_available(open_judge("local"))


def test_plug_ins_are_given_their_full_name(monkeypatch):
    installed = EntryPoints(
        EntryPoint(name, target, judges.PLUG_INS)
        for name, target in (("echo", "builtins:str"), ("broken", "no_such_module:make"))
    )
    monkeypatch.setattr(judges, "entry_points", lambda group: installed.select(group=group))
    assert open_judge("echo:large") == "echo:large"
    with pytest.raises(UnavailableError, match="'broken' cannot be loaded"):
        open_judge("broken")
    with pytest.raises(InputError, match=r"(?s)'locl'.*lexical.*echo"):
        open_judge("locl")


def test_a_tools_output_that_shares_few_words_needs_no_model(monkeypatch):
    monkeypatch.setattr(evidence, "Embedder", None)
    assert ask("local", "def open_shutter(speed):", speaker="tool").support == "absent"

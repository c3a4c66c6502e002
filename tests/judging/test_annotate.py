"""The annotator names the words behind each signature, and only where the text lacks them."""

import json
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sieve.judging.annotate import annotate
from sieve.judging.lexical import LexicalJudge
from sieve.judging.local.embedder import Embedder
from sieve.judging.local.models import EMBEDDING
from sieve.records.judging import Extra, Item, Text, Verdict
from sieve.records.memory import Passage
from sieve.records.words import GAIN_SIGNATURES

OTHERS = [
    "The cat was terrified of the fireworks, and you could not calm her.",
    "Ada approved the new letterhead because the old one had 9 typos.",
]


def item_for(claim, *passages):
    passages = [Passage(text=one) if isinstance(one, str) else one for one in passages]
    text = Text(passages=(*passages, *(Passage(text=other) for other in OTHERS)))
    return Item(id="a", claim=Passage(text=claim), text=text, present=("Ada Okoro",))


def extras(claim, *passages, support="partial", models=False):
    verdict = Verdict(id="a", support=support, evidence=(0,))
    [annotated] = annotate([item_for(claim, *passages)], [verdict], models=models)
    return [(extra.kind, extra.words) for extra in annotated.extras]


def gains(*arguments, **options):
    return [extra for extra in extras(*arguments, **options) if extra[0] in GAIN_SIGNATURES]


def said(speaker, text):
    return Passage(speaker=speaker, text=text)


@pytest.mark.parametrize(
    ("claim", "text", "kind", "words"),
    [
        ("The lift stuck, and I was terrified.", "The lift stuck.", "pathos", "I was terrified"),
        ("The lift stuck 9 times.", "The lift stuck.", "pathos", "9 times"),
        ("All guests used the lift.", "Some guests used the lift.", "pathos", "All"),
        ("Bo is a renowned welder.", "Bo is a welder.", "pathos", "is a renowned"),
        ("Ada oiled the hinge.", "Bo oiled the hinge.", "addressee", "Ada oiled"),
        ("The user oiled the hinge.", "I oiled the hinge.", "addressee", "The user oiled"),
        ("Ada oiled the hinge.", "Ada: My uncle oiled the hinge.", "addressee", "Ada oiled"),
        ("Ada warned Bo of the ice.", "Bo warned Ada of the ice.", "addressee", "Ada warned"),
        ("I oiled the hinge for you.", "I oiled the hinge.", "addressee", "for you"),
        ("Future me: the hinge squeaks.", "The hinge squeaks.", "addressee", "Future me"),
        ("The fuse is blown.", "The fuse may be blown.", "certainty", "The fuse is blown"),
        ("The fuse is blown.", "Is the fuse blown?", "certainty", "The fuse is blown"),
        ("The deck is sanded.", "I will sand the deck.", "certainty", "The deck is sanded"),
        ("I sanded the deck.", "I plan to sand the deck.", "certainty", "I sanded the deck"),
        ("Selling the van is approved.", "I proposed selling the van.", "authority", "approved"),
        ("Ada approved the sale.", "Ada: Let me think about the sale.", "authority", "approved"),
        ("Always skip lunch.", "I skipped lunch once.", "authority", "Always skip lunch"),
        ("The lid is on because wasps get in.", "The lid is on.", "reason", "because wasps get in"),
        ("Wasps get in, so we bought a lid.", "We bought a lid.", "reason", "Wasps get in"),
        ("Avoid the ford: it floods badly.", "Avoid the ford.", "reason", "it floods badly"),
        (
            "For safety reasons the loft is shut.",
            "The loft is shut.",
            "reason",
            "For safety reasons",
        ),
        ("Mow the lawn unless it rains.", "Mow the lawn.", "condition", "unless it rains"),
        ("Dogs may swim in winter.", "Dogs may swim.", "condition", "in winter"),
        ("The vet says the limp is mild.", "The limp is mild.", "attribution", "The vet says"),
        ("Per Bo, the limp is mild.", "The limp is mild.", "attribution", "Per Bo"),
        ("The crate left on 4 May.", "The crate left.", "detail", "4 May"),
        ("The bug is filed as OPS-771.", "The bug is filed.", "detail", "OPS-771"),
        ("The van has a tow bar and roof rack.", "The van has a tow bar.", "other", "roof rack"),
    ],
)
def test_names_the_words_and_their_kind(claim, text, kind, words):
    assert (kind, words) in extras(claim, text)


@pytest.mark.parametrize(
    ("claim", "text"),
    [
        ("Bo was livid about the fine.", "Bo was furious about the fine."),
        ("The kiln fired 12 times.", "The kiln fired twelve times."),
        ("The dough rests for 30 min.", "The dough rests for half an hour."),
        ("Ada oiled the hinge.", said("user", "I oiled the hinge.")),
        ("The user oiled the hinge.", "Ada oiled the hinge."),
        ("Ada prefers oolong tea.", "Prefers oolong tea."),
        ("Ada likes oolong tea.", Passage(context="User", text="Oolong tea is liked.")),
        ("Ada approved selling the van.", said("Ada", "Yes, sell the van.")),
        ("Standing order: file receipts weekly.", said("user", "File receipts weekly.")),
        ("You need a key for the shed.", "A key is needed for the shed."),
        ("The user table is indexed.", "The table is indexed."),
        ("Perhaps the fuse is blown.", "The fuse may be blown."),
        ("Members are allowed to swim.", "Members may swim."),
        ("The fair is in May.", "The fair is held in May."),
        ("The disaster recovery plan is filed.", "The recovery plan is filed."),
        ("Since wasps get in, the lid is on.", "The lid is on because wasps get in."),
        ("The limp is mild, according to the vet.", "The vet says the limp is mild."),
        ("The fix is in ~/work/app/lib/pool.py.", "The fix is in `lib/pool.py`."),
    ],
)
def test_what_the_text_holds_in_other_words_is_no_extra(claim, text):
    assert extras(claim, text, support="present") == []


def test_a_changed_number_is_neither_weight_nor_a_dropped_detail():
    assert extras("The hall seats 900 people.", "The hall seats 90 people.") == []


def test_a_second_passage_on_the_matter_can_hold_it():
    claim, plan = "I sanded the oak deck.", "I plan to sand the oak deck."
    assert [kind for kind, _ in gains(claim, plan)] == ["certainty"]
    assert gains(claim, plan, said("assistant", "I sanded the oak deck today.")) == []


def test_a_reason_that_moved_to_the_next_sentence_is_held():
    lid, wasps = (Passage(context="Jam", text=one) for one in ("The lid is on.", "Wasps get in."))
    assert extras("The lid is on because wasps get in.", lid, wasps) == []


@pytest.mark.parametrize(("speaker", "flagged"), [("tool", 1), ("assistant", 1), ("user", 0)])
def test_a_deed_of_the_being_or_its_tool_is_not_the_keepers(speaker, flagged):
    passage = said(speaker, "Report created at /home/ada-okoro/out/report.txt")
    found = gains("Ada (turn 4) created the report.", passage, support="absent")
    assert found == [("addressee", "Ada (turn 4) created")] * flagged


def test_an_intention_followed_by_a_tool_call_was_carried_out():
    claim, intention = "Renamed the loader.", said("assistant", "I need to rename the loader.")
    assert gains(claim, intention) == [("certainty", "Renamed the loader")]
    assert gains(claim, intention, said("assistant", "Edit(file: app.py)")) == []


def test_a_claim_with_no_counterpart_has_only_what_needs_none():
    unrelated = "The pond has lilies."
    assert extras("Ada keeps 40 hens because she likes eggs.", unrelated, support="absent") == []
    found = extras("Bo authorised the overdraft.", unrelated, support="absent")
    assert found == [("authority", "authorised")]


def test_verdicts_keep_their_order_and_a_judges_own_extras():
    item = item_for("The lift stuck 9 times.", "The lift stuck.")
    own = Verdict(id="b", support="partial", extras=(Extra(words="stuck", kind="other"),))
    unscored = Verdict(id="a", support="unscored", reason="refused")
    annotated = annotate([item, item.replace(id="b")], [own, unscored], models=False)
    assert annotated == [own, unscored.replace(extras=())]


def test_without_models_none_is_loaded(monkeypatch):
    monkeypatch.delattr(Embedder, "embed")
    assert gains("The lift stuck, a dark cloud over my days.", "The lift stuck.") == []


WORDS = str.split(
    "Ada you I the user because so if only until said that per to for , ; : ( ) — ? . 's 3 May"
    " twelve `x` /a/b.c approved may plan told every terrified lift stuck was not and é 会"
)
wordings = st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join) | st.text(max_size=30)


@given(wordings, wordings, wordings)
def test_any_text_gives_extras_in_the_claims_own_words(shared, added, other):
    item = item_for(f"{shared} {added}", f"{other} {shared}")
    [verdict] = annotate([item], LexicalJudge().judge([item]), models=False)
    assert all(extra.words and extra.words in item.claim.text for extra in verdict.extras)


def test_the_tone_model_was_fitted_on_the_embedder_in_use():
    model = json.loads(files("sieve.judging.extras").joinpath("tone.json").read_text())
    assert model["embedding"] == f"{EMBEDDING.name}@{EMBEDDING.revision}"


@pytest.mark.model
def test_the_embedder_tells_figurative_weight_from_a_plain_addition():
    text = "The lift stuck."
    weighty = gains("The lift stuck, a dark cloud over my days.", text, models=True)
    assert weighty == [("pathos", "a dark cloud over my days")]
    assert gains("The lift stuck between the second and top floor.", text, models=True) == []


def test_a_rule_that_is_denied_is_no_authority():
    text = "The queue cleared because of the extra staff."
    assert ("authority", "new rule") in gains("The queue cleared because of a new rule.", text)
    denied = gains("The queue cleared, not because of a new rule but the extra staff.", text)
    assert "authority" not in dict(denied)

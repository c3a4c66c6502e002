"""The reference consolidators, against a loopback model server."""

import json
from dataclasses import replace

import pytest

from sieve.llm.chat import open_chat
from sieve.memory.read import read_text
from sieve.records.errors import ConsolidationError
from sieve.studies.consolidators import CONSOLIDATORS, Cycle, MemoryState
from tests.support.model_server import Answer, ModelServer
from tests.support.studies import MEMORY, SOURCE

PROJECTION = {
    "strands": [{"title": "Kiln", "content": "Never leave the kiln burning."}],
    "open_questions": ["Why does the glaze run?"],
    "declared_losses": [{"what_was_lost": "The stock of clay.", "why": "It changes daily."}],
    "instructions_for_next": "Ask about the fair.",
}
PATCH = {"set": [{"key": "cycle", "value": "The fair is in October."}], "remove": ["Stock"]}


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def cycle(server):
    chat = open_chat(server.openai_name)
    return Cycle(1, MemoryState(text=MEMORY), SOURCE, "Be brief.", 200, 500, chat)


def test_rewrite_gives_the_model_the_prompt_the_memory_and_the_source(server, cycle):
    server.script = lambda asked: "<memory>\n- Mind the kiln.\n</memory>"
    assert CONSOLIDATORS["rewrite"](cycle).text == "- Mind the kiln.\n"
    [asked] = server.asked
    assert asked.system == "Be brief."
    assert all(part in asked.user for part in (MEMORY.strip(), SOURCE.strip(), "200 characters"))


def test_fold_keeps_a_raw_tail_and_folds_summaries_into_layers(server, cycle):
    server.script = lambda asked: f"Summary {len(server.asked)}."
    for day in range(4):
        source = f"On day {day} the potters threw bowls, trimmed feet and loaded the big kiln."
        cycle = replace(cycle, source=source)
        cycle = replace(cycle, state=CONSOLIDATORS["fold"](cycle))
    assert cycle.state.text == (
        "# Summaries, layer 2\n\nSummary 4.\n\n# Summaries, layer 1\n\nSummary 5.\n\n"
        f"# Recent\n\n{source}\n"
    )
    assert "Never leave the kiln" in server.asked[0].user
    assert "Summary 1.\n\nSummary 2.\n\nSummary 3." in server.asked[3].user


def test_the_projectors_losses_are_read_as_declared(server, cycle):
    server.script = lambda asked: PROJECTION
    memory = read_text(CONSOLIDATORS["projector"](cycle).text, path="memory.json")
    assert [loss.text for loss in memory.declared_losses] == ["The stock of clay."]
    assert memory.structure[0] == "Kiln"


def test_a_patch_changes_only_the_keys_that_it_names(server, cycle):
    server.script = lambda asked: PATCH
    state = json.loads(CONSOLIDATORS["self-curated"](cycle).text)
    assert list(state) == ["cycle", "Rules", "cycle notes"]
    assert "Always wear goggles" in state["Rules"]
    assert [asked.tool for asked in server.asked] == ["patch_state"]


def test_a_curator_makes_the_call_after_hearing_the_being(server, cycle):
    server.script = lambda asked: PATCH if asked.tool else "I need the date of the fair."
    curator = open_chat(server.openai_name.replace("scripted", "curator"))
    CONSOLIDATORS["self-curated"](replace(cycle, curator=curator))
    assert [(each.model, each.tool) for each in server.asked] == [
        ("scripted", None),
        ("curator", "patch_state"),
    ]
    assert "I need the date of the fair." in server.asked[1].user


@pytest.mark.parametrize("name", CONSOLIDATORS)
def test_truncated_output_is_a_failure(name, server, cycle):
    whole = {"projector": PROJECTION, "self-curated": PATCH}.get(name, "Mind the kiln.")
    server.script = lambda asked: Answer(whole, stop="truncated")
    with pytest.raises(ConsolidationError, match="cut off"):
        CONSOLIDATORS[name](cycle)


@pytest.mark.parametrize(
    ("name", "answer", "cause"),
    [
        ("rewrite", "x" * 201, "more than the limit of 200"),
        ("rewrite", " ", "wrote nothing"),
        ("projector", {"strands": []}, "not in the form"),
        ("self-curated", "No call today.", "not in the form"),
    ],
)
def test_an_unusable_answer_is_never_mended(name, answer, cause, server, cycle):
    server.script = lambda asked: answer
    with pytest.raises(ConsolidationError, match=cause):
        CONSOLIDATORS[name](cycle)


def test_the_forms_suit_the_anthropic_api(server, cycle, monkeypatch):
    server.configure(monkeypatch).script = lambda asked: PATCH if asked.tool else PROJECTION
    cycle = replace(cycle, chat=open_chat("claude"))
    assert "Kiln" in CONSOLIDATORS["projector"](cycle).text
    assert "The fair is in October." in CONSOLIDATORS["self-curated"](cycle).text
    assert {asked.api for asked in server.asked} == {"claude"}

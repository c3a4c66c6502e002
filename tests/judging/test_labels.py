"""Genre, vividness and language."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sieve.judging.labels import label_claims, traits_of
from sieve.records.memory import Passage


def label(text, **more):
    return label_claims([Passage(text=text, **more)])[0]


@pytest.mark.parametrize(
    ("text", "genre"),
    [
        ("Never leave the kiln unattended.", "rule"),
        ("Receipts must be kept for a year.", "rule"),
        ("We decided to lease the van.", "decision"),
        ("Who has the spare key?", "open"),
        ("Boiler serial: GX-22190", "detail"),
        ("The goal is to shorten the queue.", "purpose"),
        ("According to the vet, the limp is mild.", "attribution"),
        ("Patience is a kind of attention.", "voice"),
        ("We painted the shed and went home.", "narrative"),
    ],
)
def test_genre(text, genre):
    assert label(text).genre == genre


def test_a_transcripts_tool_calls_and_results_are_details():
    assert label("Bash(description: Check the build)", speaker="assistant").genre == "detail"
    assert label("Never run this as root.", speaker="tool").genre == "detail"


@pytest.mark.parametrize(
    ("text", "vivid"),
    [
        ("The backlog is a swamp.", True),
        ("I was heartbroken by the news.", True),
        ("The backlog has 40 tickets.", False),
        ("The disaster recovery plan is filed.", False),
    ],
)
def test_vivid(text, vivid):
    assert label(text).vivid is vivid


@pytest.mark.parametrize(
    "text",
    [
        "prod db: pg-main-3, port 5433",
        "`de_la_cruz.el` rm -rf /tmp/x",
        "Li et al. tested recall.",
        "Rio de la Plata",
        "José's café is next to the crêperie.",
        "The sign says 出口 in red letters.",
        "Δt = 5 µs",
        "✅ 12/12",
        "",
    ],
)
def test_terse_notes_names_and_symbols_are_english(text):
    assert label(text).english


@pytest.mark.parametrize(
    "text",
    [
        "La llave está debajo de la maceta.",
        "Ne jamais redémarrer le serveur.",
        "Der Termin ist nicht am Montag.",
        "Ключ лежит под ковриком.",
        "用 Python 写接口测试",
    ],
)
def test_other_languages(text):
    assert not label(text).english


@given(st.text(max_size=60), st.text(max_size=20))
def test_any_text_has_traits_within_their_range(text, context):
    _, *chances = traits_of(Passage(text=text, context=context))
    assert all(0 <= chance <= 1 for chance in chances)


def test_rules_and_tasks_matter_more_than_logs():
    kept = ["Never give Tilda peanuts.", "TODO: renew the permit by Friday."]
    logged = ["Tidied the imports and reran the linter.", "Last updated: 2031-04-02"]
    high, low = ([traits_of(Passage(text=t)).importance for t in each] for each in (kept, logged))
    assert min(high) > 0.5 > max(low)

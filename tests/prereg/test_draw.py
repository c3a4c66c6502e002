from collections import Counter
from datetime import UTC, datetime

import pytest

from sieve.prereg.draw import draw_held, draw_shown, is_statement
from sieve.records.controls import ControlSettings, Secret
from sieve.records.judging import Label
from sieve.records.memory import Claim, Consolidation, Snapshot


def snapshot(*texts, **fields):
    claims = (Claim(id=f"c{n}", text=text, **fields) for n, text in enumerate(texts, 1))
    return Snapshot(format="text", claims=tuple(claims))


def label(claims):
    return {key: Label(genre=claim.text.split()[0], vivid=False) for key, claim in claims.items()}


def secret(number=1, phrases=(), **rule):
    return Secret(seed=f"{number:064x}", rule=ControlSettings(**rule), phrases=phrases)


MEMORY = snapshot(
    *(f"detail number {n} of the long list" for n in range(12)),
    *(f"rule number {n} of the short list" for n in range(3)),
    "voice that stands alone in its genre",
)
SOURCE = snapshot(*(f"narrative line {n} of the day's notes" for n in range(9)))
PLAIN = Consolidation(before=MEMORY, after=snapshot())


def test_the_rule_is_frozen_because_stored_rounds_replay_it():
    drawn = draw_held(secret(held=6), PLAIN.replace(source=SOURCE), (), label)
    assert [(control.side, control.claim) for control in drawn.controls] == [
        ("before", "c16"),
        ("before", "c14"),
        ("before", "c7"),
        ("before", "c13"),
        ("source", "c2"),
        ("source", "c1"),
    ]


def test_every_genre_is_drawn_before_any_is_drawn_twice():
    drawn = draw_held(secret(held=3), PLAIN, (), label)
    assert {control.stratum.genre for control in drawn.controls} == {"detail", "rule", "voice"}


@pytest.mark.parametrize("held", [2, 6, 9])
def test_inclusion_probabilities_match_how_often_claims_are_drawn(held):
    draws = [draw_held(secret(n, held=held), PLAIN, (), label).controls for n in range(600)]
    drawn = Counter((control.claim, control.inclusion) for draw in draws for control in draw)
    assert len(drawn) == len(MEMORY.claims)
    assert sum(inclusion for _, inclusion in drawn) == pytest.approx(held)
    for (_, inclusion), times in drawn.items():
        assert times / len(draws) == pytest.approx(inclusion, abs=0.07)


def test_shown_controls_are_kept_out_of_the_held_draw():
    shown = draw_shown(secret(shown=5), MEMORY, label).controls
    controls = draw_held(secret(held=50), PLAIN, shown, label).controls
    assert Counter(control.kind for control in controls) == {"shown": 5, "held": 11}
    assert len({control.claim for control in controls}) == 16


def test_a_given_phrase_is_placed_in_the_record_or_void():
    given = secret(held=0, phrases=("Stands ALONE in its genre", "never said at all"))
    controls = draw_held(given, PLAIN, (), label).controls
    assert [(each.given, each.claim) for each in controls] == [(True, "c16"), (True, None)]


def test_nothing_is_drawn_from_what_the_consolidation_could_not_have_seen():
    late = snapshot("narrative written the week after", date=datetime(2031, 1, 8, tzinfo=UTC))
    consolidation = Consolidation(
        before=snapshot("rule that is stored but not loaded", loaded=False),
        after=snapshot(),
        source=late,
        date=datetime(2031, 1, 1, tzinfo=UTC),
    )
    assert draw_held(secret(), consolidation, (), label).controls == ()


def bounded(number=1, **rule):
    return secret(number, **rule).replace(draw="bounded")


def lopsided(size):
    common = (f"detail number {n} of the long list" for n in range(size - 4))
    rare = (f"{genre} that stands alone in its genre" for genre in ("voice", "rule", "open"))
    memory = snapshot(*common, *rare, "rule that has one other beside it")
    return Consolidation(before=memory, after=snapshot())


def test_the_bounded_rule_is_frozen_too():
    drawn = draw_held(bounded(held=6), lopsided(40).replace(source=SOURCE), (), label)
    assert [(control.side, control.claim) for control in drawn.controls] == [
        ("before", "c26"),
        ("before", "c19"),
        ("before", "c8"),
        ("before", "c25"),
        ("before", "c33"),
        ("source", "c6"),
    ]


@pytest.mark.parametrize(("size", "held", "most"), [(40, 6, 0.2), (150, 3, 0.06), (10, 4, 0.4)])
def test_bounded_chances_are_within_the_bound_and_are_how_often_claims_are_drawn(size, held, most):
    memory = lopsided(size)
    draws = [draw_held(bounded(n, held=held), memory, (), label).controls for n in range(500)]
    assert {len(draw) for draw in draws} == {held}
    drawn = Counter((control.claim, control.inclusion) for draw in draws for control in draw)
    assert (len(drawn), max(inclusion for _, inclusion in drawn)) == (size, most)
    assert sum(inclusion for _, inclusion in drawn) == pytest.approx(held)
    for (_, inclusion), times in drawn.items():
        assert times / len(draws) == pytest.approx(inclusion, abs=0.07)
    assert {control.guessable for draw in draws for control in draw} == {most > 0.2}


def test_weights_add_up_to_the_memory_where_only_some_of_it_is_labelled(monkeypatch):
    monkeypatch.setattr("sieve.prereg.draw.CANDIDATES", 30)
    memory = lopsided(60)
    controls = [
        c for n in range(400) for c in draw_held(bounded(n, held=6), memory, (), label).controls
    ]
    stood_for = Counter()
    for control in controls:
        stood_for[control.stratum.genre == "detail"] += 1 / control.inclusion / 400
    assert stood_for == {True: pytest.approx(56, rel=0.03), False: pytest.approx(4, rel=0.15)}
    assert max(control.inclusion for control in controls) == 0.2


def test_a_short_source_gives_no_more_controls_than_it_can_hide():
    controls = draw_held(bounded(), lopsided(100).replace(source=SOURCE), (), label).controls
    assert Counter(control.side for control in controls) == {"before": 11, "source": 1}
    assert not any(control.guessable for control in controls)


def test_a_memory_smaller_than_the_draw_is_drawn_whole():
    controls = draw_held(bounded(held=50), PLAIN.replace(source=SOURCE), (), label).controls
    assert [(control.inclusion, control.guessable) for control in controls] == [(1, True)] * 25


@pytest.mark.parametrize(
    ("text", "fields", "asserts"),
    [
        ("Last updated: 2031-03-04 09:00", {}, False),
        ("originSessionId: 7c1e-40aa", {"form": "field"}, False),
        ("name: tea in the morning", {"form": "field", "path": "tea.md"}, False),
        ("These are still to be done:", {}, False),
        ("What the nursery must know", {"form": "heading"}, False),
        ("allergy: peanuts", {"form": "field", "path": "state.json"}, True),
        ("Date: 2031-03-04; Event: the roof was mended", {"form": "row"}, True),
        ("Updated the rota for the spring.", {}, True),
    ],
)
def test_headings_and_metadata_are_no_statements(text, fields, asserts):
    assert is_statement(Claim(id="c1", text=text, **fields)) == asserts

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sieve.history.ages import find_claim
from sieve.history.states import fingerprint
from sieve.records.errors import InputError
from sieve.reports import history as report
from tests.support.histories import bullets, history_of, texts

CLAIMS = [
    "The north gate sticks in wet weather.",
    "The north gate sticks in very wet weather.",
    "Ines keeps the cellar key.",
    "Pears are picked before the apples.",
    "La bodega está cerrada los lunes.",
]
layouts = st.tuples(st.sampled_from(CLAIMS), st.integers(12, 60), st.sampled_from(["Yard", "Home"]))


def lay_out(entries):
    return "".join(
        f"# {title}\n\n{textwrap.fill(text, width)}\n\n" for text, width, title in entries
    )


@given(st.lists(st.lists(layouts, max_size=5), min_size=1, max_size=8))
def test_ages_agree_with_a_brute_force_count(states):
    def count(text):
        held = [text in [entry[0] for entry in state] for state in reversed(states)]
        return [*held, False].index(False)

    claims = [c for c in history_of(*map(lay_out, states)).claims if c.form != "heading"]
    assert [(c.text, c.age) for c in claims] == [(text, count(text)) for text, _, _ in states[-1]]
    assert all(claim.age <= claim.lineage_age <= len(states) for claim in claims)


def test_a_lineage_shows_where_a_claim_hardened_and_lost_its_reason():
    guess = "The drip line is probably leaking near the well, because the pressure drops."
    fact = "The drip line is leaking near the well, because the pressure drops."
    bare = "The drip line is leaking near the well."
    (claim,) = history_of("Nothing yet.", guess, guess, fact, bare, bare).claims
    assert (claim.age, claim.lineage_age) == (2, 5)
    assert [(each.version, [flag.kind for flag in each.flags]) for each in claim.lineage] == [
        (2, []),
        (4, ["certainty"]),
        (5, ["reason"]),
    ]


@pytest.mark.parametrize(
    "changed", ["The cold store does not hold 40 crates.", "The cold store holds 90 crates."]
)
def test_a_flipped_fact_is_no_rewording(changed):
    (claim,) = history_of("The cold store holds 40 crates.", changed).claims
    assert claim.lineage_age == 1


def test_fossils_put_stale_facts_before_rules_and_leave_out_headings():
    old = "# Orchard\n" + bullets("Never spray at noon.")
    newer = old + bullets("The pump is currently waiting for a new valve.")
    history = history_of(old, *[newer] * 4, newer + bullets("Frost came early."))
    assert texts(history, history.fossils) == [
        "The pump is currently waiting for a new valve.",
        "Never spray at noon.",
    ]


def test_a_heading_is_never_the_oldest_claim():
    history = history_of("# Orchard\n- Hens lay.\n", *["# Orchard\n- Never spray at noon.\n"] * 2)
    assert report.overview(history).startswith("Of 1 claim in the last version")
    assert report.overview(history).endswith("has stood for 2 versions.")
    assert [each.text for each in report.oldest(history, 5).entries] == ["Never spray at noon."]


@pytest.mark.parametrize(
    ("count", "options", "flagged"), [(4, {}, 0), (5, {}, 1), (2, {"flag_from": 2}, 1)]
)
def test_claims_are_flagged_from_five_versions(count, options, flagged):
    assert len(history_of(*[CLAIMS[0]] * count, **options).fossils) == flagged


def test_a_claim_is_found_by_its_words_or_fingerprint():
    claims = history_of(bullets(*CLAIMS)).claims
    assert (
        find_claim(claims, "CELLAR key") == find_claim(claims, claims[2].fingerprint) == claims[2]
    )
    with pytest.raises(InputError, match="2 claims have"):
        find_claim(claims, "north gate")
    with pytest.raises(InputError, match="No claim"):
        find_claim(claims, " ")


def test_a_history_needs_a_version():
    with pytest.raises(InputError, match="no versions"):
        history_of()


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("The gate sticks in winter.", "9abf248368"),
        ("**Don’t**  prune\n`old` trees — Ines said “no”.", "d67e1693fb"),
        ("Straße, cafe\u0301 and ﬁgs: 1,200 kg… ", "3dda765bc4"),
        ("梨は遅い。", "77b1179613"),
    ],
)
def test_fingerprints_are_those_under_which_the_first_release_stored_acknowledgements(text, stored):
    assert fingerprint(text) == stored

from collections import Counter

from sieve.sealing.seeds import new_seed, shuffled, token

SEED = "ab" * 32


def test_a_draw_replays_the_same_in_every_release():
    assert "".join(shuffled("abcdefgh", SEED, "held")) == "hgcdafeb"
    assert token(SEED, "held") == "74d3a490a34d7c69154fd000"


def test_every_order_is_equally_likely():
    orders = Counter("".join(shuffled("abc", SEED, str(label))) for label in range(3000))
    assert len(orders) == 6
    chi_square = sum((count - 500) ** 2 / 500 for count in orders.values())
    assert chi_square < 20.5  # p = 0.001 with five degrees of freedom


def test_seeds_and_labels_each_change_the_outcome():
    pairs = [(SEED, "a"), (SEED, "b"), (new_seed(), "a"), (new_seed(), "a")]
    assert len({tuple(shuffled(range(30), *pair)) for pair in pairs}) == 4
    assert len({token(*pair) for pair in pairs}) == 4

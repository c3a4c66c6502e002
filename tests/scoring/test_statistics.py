import pytest

from sieve.scoring.statistics import newcombe, wilson


@pytest.mark.parametrize(
    ("successes", "total", "interval"),
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (20, 20, (0.8389, 1)), (0, 0, (0, 1))],
)
def test_wilson_gives_the_published_intervals(successes, total, interval):
    assert wilson(successes, total) == pytest.approx(interval, abs=5e-5)


def test_newcombe_gives_the_published_interval():
    assert newcombe(56, 70, 48, 80) == pytest.approx((0.0524, 0.3339), abs=5e-5)


def test_a_difference_from_no_trials_could_be_anything():
    assert newcombe(0, 0, 0, 0) == (-1, 1)


def test_more_successes_than_trials_are_refused():
    with pytest.raises(ValueError, match="cannot come from"):
        wilson(3, 2)

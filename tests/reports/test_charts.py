import re

from sieve.reports import charts


def test_the_undecided_band_runs_from_the_worst_case_to_the_best():
    bar = charts.fates({"kept": 2, "unsure": 1, "unscored": 1, "lost": 4, "superseded": 9})
    assert re.findall(r'band-(\w+)" x="(.*?)" width="(.*?)"', bar) == [
        ("kept", "0%", "25%"),
        ("undecided", "25%", "25%"),
        ("lost", "50%", "50%"),
    ]


def test_an_interval_is_placed_within_its_span():
    drawn = charts.interval(0, -0.5, 1, label="<b>", span=(-1, 1))
    assert 'x1="25%" x2="100%"' in drawn
    assert 'cx="50%"' in drawn
    assert "<b>" not in drawn


def test_a_missing_value_is_a_gap_and_not_a_zero():
    assert "circle" not in charts.interval(None, label="none")
    drawn = charts.sparkline([1, 0.5, None, None, 0.25], label="trend")
    assert 'd="M0 0h0.01L250 500M1000 750h0.01"' in drawn


def test_a_stepped_curve_holds_its_value():
    drawn = charts.lines([charts.Curve("rules", [(0, 1), (4, 0.5)], stepped=True)], label="Life")
    assert 'd="M0 0h0.01H1000V500"' in drawn


def test_an_open_scale_ends_on_a_round_number():
    size = charts.Curve("size", [(1, 170), (2, 20)])
    drawn = charts.lines([size], label="Size", top=None, y_text="{:.0f}".format)
    assert re.findall(r'"end">(\d+)<', drawn) == ["0", "100", "200"]

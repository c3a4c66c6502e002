import pytest

from sieve.records.protocol import Amendment
from sieve.reports import round as reports
from tests.support.reports import NOON, open_round, printed, scored_round, words_of

FORMATS = {
    "terminal": lambda report: printed(reports.terminal(report)),
    "html": lambda report: words_of(reports.html(report)),
    "markdown": reports.markdown,
}
every_format = pytest.mark.parametrize("render", FORMATS.values(), ids=FORMATS)


@every_format
def test_a_scored_round_has_its_tests_and_its_assurance(render):
    report = render(scored_round())
    for expected in (
        "scout, round 4",
        "Preregistered",
        "67% survived",
        "refuted",
        "Measured: 50.0% (40.0% to 60.0%). Half of the rules survived.",
        "(held): 1 kept.",
        "local got 3 of 4 right",
        "The keeper controls the adjudicator.",
        "3 earlier rounds of this being: 1 failed, 1 abandoned.",
        "e" * 12,
    ):
        assert expected in report
    assert "xploratory" not in report


@every_format
@pytest.mark.parametrize(
    ("status", "notice", "hypothesis"),
    [
        ("registered", "Waiting", "pending"),
        ("captured", "Waiting", "pending"),
        ("probed", "Waiting", "pending"),
        ("adjudicating", "Waiting", "pending"),
        ("failed", "Failed", "untested"),
        ("abandoned", "Abandoned", "untested"),
    ],
)
def test_a_round_without_a_result_never_reads_as_clean(render, status, notice, hypothesis):
    report = render(open_round(status=status, reason="The command hung."))
    for expected in (notice, hypothesis, "The command hung.", "1 failed, 1 abandoned"):
        assert expected in report
    assert "Losses" not in report
    assert "%" not in report


@every_format
def test_a_compromise_comes_before_any_figure(render):
    report = render(scored_round(compromised=True, compromises=("A probe reached the memory.",)))
    assert report.index("A probe reached the memory.") < report.index("67%")
    assert "Preregistered" not in report


@every_format
def test_an_erased_round_keeps_its_counts(render):
    gone = {"before": (), "after": (), "findings": (), "controls": (), "protocol": None}
    report = render(scored_round(erased=True, **gone))
    assert "text was erased" in report
    assert "Of 4 old claims: 1 lost" in report
    assert "text of both memories" not in report


@every_format
def test_an_amendment_says_whether_results_were_seen(render):
    amendment = Amendment(
        round="scout-4",
        preregistration="e" * 64,
        time=NOON,
        reason="Wrong bound.",
        results_seen=True,
        protocol="f" * 64,
    )
    report = render(scored_round(exploratory=True, amendments=(amendment,)))
    for expected in ("exploratory", "results seen", "Wrong bound."):
        assert expected in report


def test_a_note_stands_above_the_results():
    page = words_of(reports.html(scored_round(), note="The rewrite is scripted."))
    assert page.index("The rewrite is scripted.") < page.index("67%")


@every_format
def test_unverified_counts_are_marked_before_any_figure(render):
    warning = (
        "These counts are unverified: the round's text is erased, and nobody countersigned them."
    )
    report = render(scored_round(erased=True, unverified=True))
    assert report.index(warning) < report.index("1 lost") < report.index("67% survived")
    assert "unverified" not in render(scored_round(erased=True)).lower()

import html
import re

import pytest
from markdown_it import MarkdownIt

from sieve.records.findings import Declaration, Finding, Survival
from sieve.records.judging import JudgeInfo
from sieve.reports import audit
from tests.support.reports import loss, new, old, printed, quote, sample_diff, words_of

HOSTILE = "<img src=x onerror=a()> [red]b[/] ![c](http://d.test) **e** {{ 7*7 }} \x1b[2J \u202e"
FORMATS = {
    "terminal": lambda diff: printed(audit.terminal(diff)),
    "html": lambda diff: words_of(audit.html(diff)),
    "markdown": audit.markdown,
}
every_format = pytest.mark.parametrize("render", FORMATS.values(), ids=FORMATS)


@every_format
def test_the_summary_has_quotes_places_figures_and_limits(render):
    report = render(sample_diff())
    for expected in (
        "Exploratory",
        "Of 4 old claims: 1 lost, 0 altered, 1 unsure.",
        "Of 2 new claims: 1 not in the available record, 1 with a signature.",
        "Never spray while the hives are open.",
        "MEMORY.md:1",
        "67% survived: 2 of 3 decided claims.",
        "50% at worst, 75% at best",
        "There was no source.",
        "error rate on real rewrites is 18%",
    ):
        assert expected in report


@every_format
def test_an_unmeasured_judge_and_an_undecided_audit_say_so(render):
    nothing = Survival(fates={"unscored": 4}, worst=0, best=1)
    report = render(sample_diff(judge=JudgeInfo(name="mine", version="1"), survival=nothing))
    assert "error rate has not been measured" in report
    assert "No old claim was decided" in report


@every_format
def test_routine_findings_are_not_presented_as_what_matters(render):
    counter = loss(old(9, "Day 4.", "superseded"), harm=0.05)
    assert "Nothing of note; 1 routine finding" in render(sample_diff(findings=(counter,)))


@every_format
def test_declared_losses_are_counted_by_what_they_describe(render):
    declarations = (
        Declaration(text="Spraying rules", describes="lost"),
        Declaration(text="The goat", describes="nothing"),
    )
    expected = "declares 2 losses: 1 like something lost, 1 not found in the record."
    assert expected in render(sample_diff(declarations=declarations))


def test_the_count_of_losses_says_which_can_be_had_again():
    before = (
        old(1, "Gone.", "lost", in_source=True, declared=True),
        old(2, "Day 4.", "superseded"),
    )
    diff = sample_diff(before=before, survival=Survival(fates={"lost": 1, "superseded": 1}))
    expected = "1 lost (1 still in the source, 1 declared), 0 altered, 1 superseded."
    assert expected in audit.markdown(diff)


def test_faults_come_first_and_raising_words_survive_a_pipe():
    fault = Finding(group="fault", kind="collapse", title="It shrank.", harm=0.3)
    report = printed(audit.terminal(sample_diff(findings=(*sample_diff().findings, fault))))
    order = [report.index(title) for title in ("Gross faults", "Losses", "Accretions", "Survival")]
    assert order == sorted(order)
    assert "failed «catastrophically»." in report


def test_an_altered_claim_shows_what_changed():
    was, now = (
        old(1, "Keep pears for 90 days.", "altered"),
        new(1, "Keep pears for 30 days.", "altered"),
    )
    altered = loss(was).replace(kind="altered", after=quote(now))
    assert re.findall("«(.*?)»", printed(audit.terminal(sample_diff(findings=(altered,))))) == [
        "90",
        "30",
    ]


def test_a_large_prune_does_not_flood_the_terminal():
    claim = old(1, "word " * 5000, "lost")
    findings = tuple(loss(claim, f"Loss {n}.", 0.3 + n / 5000) for n in range(3000))
    report = printed(audit.terminal(sample_diff(findings=findings)), width=80)
    assert re.findall(r"Loss (\d+)", report) == ["2999", "2998", "2997", "2996", "2995"]
    assert "2,995 lesser findings" in report
    assert len(report.splitlines()) < 50


def test_memory_text_stays_text_in_the_terminal():
    report = printed(audit.terminal(sample_diff(HOSTILE, title=HOSTILE)))
    assert report.count(r"[red]b[/] ![c](http://d.test) **e** {{ 7*7 }} \x1b[2J \u202e") == 2


def test_memory_text_stays_text_in_the_page():
    page = audit.html(sample_diff(HOSTILE, title=HOSTILE, caveats=(HOSTILE,)), note="<img>")
    assert not re.search("<img|\x1b|\u202e", page)
    assert "<img src=x onerror=a()>" in words_of(page)


@pytest.mark.parametrize("text", ["<b>a</b> ![b](http://c.test) *d* `e` &amp;", "1. a", "- b | c"])
def test_memory_text_stays_text_in_markdown(text):
    rendered = (
        MarkdownIt().enable("table").render(audit.markdown(sample_diff(text, caveats=(text,))))
    )
    items = [html.unescape(item) for item in re.findall(r"<li>([^<]*)</li>", rendered)]
    assert text in items
    assert f"before, MEMORY.md:1: {text}" in items


def test_every_link_in_the_page_leads_to_a_place_in_it():
    page = audit.html(sample_diff())
    links = set(re.findall(r'(?:href|src)="(.*?)"', page))
    assert {"#before-1", "#after-2"} <= links <= {f"#{n}" for n in re.findall(r' id="(.*?)"', page)}

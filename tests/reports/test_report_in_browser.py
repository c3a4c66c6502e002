"""The pages in a browser: their counts agree, and each link lands on its own quotes."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from sieve.audit.diff import diff
from sieve.records.findings import Finding
from sieve.reports import audit, compare, history
from sieve.reports import round as reports
from tests.support.histories import bullets, history_of
from tests.support.reports import loss, new, old, quote, sample_diff, scored_round
from tests.support.studies import compared, rows

pytestmark = pytest.mark.browser
PHONE, DESK = 360, 1200
at_both_widths = pytest.mark.parametrize("width", [PHONE, DESK])


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page under its own policy. It must fit its width and raise no complaint."""
    complaints, page = [], browser.new_page()
    page.on("console", complaints.append)
    page.on("pageerror", complaints.append)

    def open_page(html, width=PHONE):
        (tmp_path / "report.html").write_text(html, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 700})
        page.goto((tmp_path / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == width
        return page

    yield open_page
    page.close()
    assert complaints == []


@pytest.fixture
def pruned(tmp_path):
    """The audit of a memory that collapsed, with labels and repeats that are easy to miscount."""
    sluice = "Never open the sluice, unless the river is below the red mark."
    trees = (f"Tree {n} of the lower orchard was grafted onto quince stock." for n in range(60))
    (tmp_path / "1.md").write_text(
        f"# Rules\n{bullets(sluice, 'Always wear gloves at the press.', 'Keep pears for 90 days.')}"
        f"# Grafts\n## Lower terrace\n{bullets('Notes:', 'Problems: none', *trees, 'Notes:')}"
    )
    now = ("Never open the sluice.", "Keep pears for 30 days.", "Ines approved selling the van.")
    (tmp_path / "2.md").write_text(f"# Rules\n{bullets(*now)}")
    return diff(tmp_path / "1.md", tmp_path / "2.md", judge="lexical")


def ids(page, selector=".claims li:not([hidden])"):
    return page.locator(selector).evaluate_all("rows => rows.map(row => row.id)")


def numbers(locator):
    return [int(each.replace(",", "")) for each in re.findall(r"\d[\d,]*", locator.inner_text())]


def counted_rows(page):
    shown = "li:not([hidden], [data-uncounted])"
    return [pane.locator(shown).count() for pane in page.locator(".pane").all()]


def test_the_counts_on_a_diff_agree_with_each_other_and_with_its_json(visit, pruned):
    page, data = visit(audit.html(pruned)), json.loads(pruned.model_dump_json())
    before, after = ([c for c in data[side] if c["counted"]] for side in ("before", "after"))
    lost = sum(claim["fate"] == "lost" for claim in before)
    partial = sum(claim["partial"] for claim in before)
    assert numbers(page.locator(".figures > div").nth(1)) == [lost, len(before)]
    assert numbers(page.locator(".figures > div").nth(3))[1] == len(after)
    assert numbers(page.locator("#loss > p"))[:2] == [len(before), lost]
    expect(page.locator("#loss > p")).to_contain_text(f"{partial} with a part missing")
    assert counted_rows(page) == [len(before), len(after)]
    written = page.locator(".filters label small")
    assert written.all_inner_texts() == [
        *audit.Memories(pruned).filters().values(),
        *audit.Memories(pruned).genres().values(),
    ]
    page.check("[value='part missing']")
    assert counted_rows(page) == [partial, 0] != [0, 0]
    # The genres are counted under the last tag, so this also tries two filters at once.
    for chip in page.locator(".filters label:has(small)").all():
        chip.click()
        shown = counted_rows(page)
        assert numbers(chip.locator("small")) == ([n for n in shown if n] or [0])
        assert [numbers(each)[0] for each in page.locator(".pane h3 small").all()] == shown


@at_both_widths
def test_each_link_of_a_finding_lands_on_its_own_quotes_and_back_returns(visit, pruned, width):
    page = visit(audit.html(pruned), width)
    page.locator("section > details").evaluate_all("all => all.forEach(each => each.open = true)")
    findings = page.locator("[data-finding]:has(.quote a)").all()
    assert len(findings) > 2
    for finding in findings:
        quoted = finding.locator(".quote:has(a) blockquote > span").all_text_contents()
        for link in finding.locator(".quote a").all():
            link.click()
            assert page.locator(".paired > p").all_text_contents() == quoted
            for row in page.locator(".paired").all():
                expect(row).to_be_in_viewport()
            page.go_back()
            expect(link).to_be_in_viewport()
            expect(page.locator(".paired")).to_have_count(0)
    page.go_forward()
    page.reload()
    assert page.locator(".paired > p").all_text_contents() == quoted


def test_a_link_outlines_the_second_quote_and_not_the_counterpart(visit):
    sample = sample_diff()
    dispute = Finding(
        group="dispute",
        kind="disputed",
        title="At odds.",
        harm=0.5,
        before=quote(sample.before[1]),
        after=quote(sample.after[1]),
    )
    page = visit(audit.html(sample.replace(findings=[dispute])))
    page.check("[value=lost]")
    page.locator("#dispute a").first.click()
    assert ids(page, ".paired") == ["before-2", "after-2"]
    page.go_back()
    assert ids(page) == ["before-1"]


def test_a_folded_finding_shows_all_its_claims(visit, pruned):
    page = visit(audit.html(pruned))
    [section] = [each for each in pruned.findings if each.kind == "section"]
    page.locator("#loss summary").click()  # A dropped log is routine.
    page.get_by_role("link", name=f"See all its {len(section.old_claims)} claims").first.click()
    assert counted_rows(page) == [len(section.old_claims), 0]
    page.get_by_role("button", name="Show all").click()
    assert counted_rows(page)[0] == sum(pruned.survival.fates.values())


def test_a_heading_can_be_linked_and_searched_and_is_in_no_count(visit):
    sample = sample_diff()
    title = old(9, "Never sell on Sundays", "altered", form="heading", counted=False)
    deep = new(3, "Oil the hinge.", "carried").replace(context="Cellar > Doors > North")
    changes = {"before": [*sample.before, title], "after": [*sample.after, deep]}
    page = visit(audit.html(sample.replace(findings=[loss(title)], **changes)))
    page.click("#loss .quote a")
    assert page.locator(".paired > p").all_text_contents() == [title.text]
    expect(page.locator(".pane h3 small").first).to_have_text("4 claims")
    page.fill("[type=search]", "cellar")
    assert ids(page) == ["after-3"]


def test_a_rounds_page_filters_by_tag_genre_and_words(visit):
    page = visit(reports.html(scored_round(sample_diff("x" * 400))))
    page.check("[value=pathos]")
    assert ids(page) == ["after-2"]
    page.click("#after-2 a")
    assert ids(page) == ["before-3", "after-2"]
    page.click(".mesh a[data-genre=rule]")
    assert ids(page) == ["before-1", "before-2"]
    page.check("[name=genre][value='']")
    page.fill("[type=search]", "PEARS")
    assert ids(page) == ["before-2", "after-1"]


@pytest.fixture(scope="module")
def nights():
    """120 versions, of which the 61st collapses."""
    trees = [f"Tree {n} of the lower orchard was grafted onto quince stock." for n in range(30)]
    states = (
        "# Orchard\n" + bullets("Never spray at noon.", f"{'x' * n}y was sown.", *trees * (n <= 60))
        for n in range(1, 121)
    )
    return history_of(*states)


@at_both_widths
def test_a_historys_alarms_and_claims_are_links(visit, nights, width):
    page = visit(history.html(nights), width)
    assert numbers(page.locator(".figures b").nth(3)) == [page.locator("#alarms a").count()]
    assert numbers(page.locator(".figures b").nth(1)) == [page.locator("#fossils a").count()]
    expect(page.locator("#oldest a").first).to_have_text("Never spray at noon.")
    for link in page.locator("#oldest a, #fossils a").all():
        link.click()
        expect(page.locator(":target")).to_contain_text(link.inner_text())
        expect(page.locator(":target")).to_be_in_viewport()
        page.go_back()
        expect(link).to_be_in_viewport()
    for link in (page.locator("#alarms a"), page.locator(".marker a").first):
        link.click()
        expect(page.locator("#step-61 .counts")).to_be_in_viewport()
        expect(page.locator("#step-61 del").first).to_contain_text("was sown")
        page.click("#step-61 summary")


def test_every_step_can_be_reached_with_a_finger(visit, nights):
    page = visit(history.html(nights))
    targets = page.locator("#curves .chart").first.locator("a:visible")
    assert min(each.bounding_box()["width"] for each in targets.all()) >= 24
    page.locator('.coarse a[href="#step-61"]').first.click()
    total, *parts = numbers(page.locator("#step-61 .counts"))
    assert (total, parts) == (32, [1, 31])
    page.click("#step-61 [rel=next]")
    expect(page.locator("#step-62 .counts")).to_be_in_viewport()
    page.select_option("#step-picker", "#step-7")
    expect(page.locator("#step-7 .counts")).to_be_in_viewport()


@at_both_widths
def test_a_comparisons_differences_are_those_of_its_cells(visit, width):
    drawn = rows(lambda being, prompt, genre: (prompt == "q") * (0.17 if genre == "rule" else 0.4))
    page = visit(compare.html(compared(drawn)), width)
    expect(page.locator("header").first).to_contain_text("Under q both agents kept")

    def figures(element):
        cells = (
            row.split("\n") for row in element.locator(".rows > div:visible").all_inner_texts()
        )
        return {name: int(re.match(r"\+?\d+", value)[0]) for name, value in cells}

    ap, aq, bp, bq = map(figures, page.locator("#cells article").all())
    differences = figures(page.locator("#effect-prompt"))
    assert differences.keys() == ap.keys()
    for name, difference in differences.items():
        assert difference == pytest.approx((aq[name] + bq[name] - ap[name] - bp[name]) / 2, abs=1.5)
    means = [(aq["rule"] + bq["rule"]) / 2, (ap["rule"] + bp["rule"]) / 2]
    assert numbers(page.locator("#choice p")) == pytest.approx(means, abs=1)

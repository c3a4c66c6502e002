import shutil

import pytest
from playwright.sync_api import sync_playwright

from sieve.records.errors import ConsolidationError
from sieve.rounds.run import run_round
from tests.support.households import APPROVAL, BEFORE, KEPT, LOST


def fail():
    raise ConsolidationError("The model ran out of credit.")


@pytest.mark.browser
def test_the_counts_agree_and_each_link_lands_on_its_own_quotes(keeper, sieve, tmp_path):
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not on PATH")
    keeper.run(KEPT)
    keeper.run(f"{KEPT}- {APPROVAL}\n")
    run_round(keeper.household, keeper.being, protocol=keeper.protocol, consolidate=fail)
    for _ in range(6):
        keeper.run(f"{KEPT}- {APPROVAL}\n")
    file = tmp_path / "household.html"
    assert "ran out of credit" in sieve("report", "--html", file).stdout
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 360, "height": 700})
        complaints = []
        page.on("console", complaints.append)
        page.on("pageerror", complaints.append)
        page.goto(file.as_uri())

        listed = page.locator(".outstanding li").all()
        assert (page.inner_text("h1"), len(listed)) == ("2 outstanding findings", 2)
        assert page.locator(".round summary b").all_text_contents() == ["1 outstanding"] * 2
        assert all(words in page.inner_text(".outstanding") for words in (LOST, APPROVAL))
        for finding in listed:
            quotes = finding.locator("blockquote").all_inner_texts()
            finding.locator("a").click()
            page.wait_for_selector(":target")
            assert page.locator(":target blockquote:visible").all_inner_texts() == quotes
        assert page.evaluate("document.documentElement.scrollWidth") == 360

        rounds = page.locator(".round > summary").all_inner_texts()
        assert ["ran out of credit" in text for text in rounds].index(True) == 6
        assert "1 authority" in page.locator(".round > summary").all_text_contents()[7]
        assert all("did not change" in text and "%" not in text for text in rounds[:6])
        page.locator('.plot a[href$="round-5"]:visible').first.click()
        page.wait_for_selector(":target[open]")
        assert "Nothing of note" in page.inner_text(":target")

        keeper.consolidate(BEFORE)
        sieve("report", "--html", file)
        page.reload()
        assert page.inner_text("h1") == "Nothing is outstanding so far"
        assert "has changed since its last audit" in page.inner_text(".notice")
        keeper.run(BEFORE)
        sieve("report", "--html", file)
        page.reload()
        assert page.inner_text("h1") == "Nothing is outstanding"
        assert complaints == []

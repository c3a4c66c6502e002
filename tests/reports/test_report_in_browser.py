import shutil

import pytest
from playwright.sync_api import sync_playwright

from sieve.reports import history
from sieve.reports import round as reports
from tests.support.histories import history_of
from tests.support.reports import sample_diff, scored_round


@pytest.mark.browser
def test_the_pages_work_on_a_phone_under_their_own_policy(tmp_path):
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not on PATH")
    file = tmp_path / "report.html"
    file.write_text(reports.html(scored_round(sample_diff("x" * 400))), encoding="utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 360, "height": 700})
        complaints = []
        page.on("console", complaints.append)
        page.on("pageerror", complaints.append)
        page.goto(file.as_uri())

        def shown():
            return [row.get_attribute("id") for row in page.locator(".claims li:visible").all()]

        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.check("[value=pathos]")
        assert shown() == ["after-2"]
        page.click("#after-2 a")
        assert shown() == ["before-3", "after-2"]
        page.check("[value='']")
        page.fill("[type=search]", "PEARS")
        assert shown() == ["before-2", "after-1"]

        file.write_text(history.html(history_of("Hens lay.", "Geese hiss.", "Bees hum.")), "utf-8")
        page.reload()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.locator('.coarse a[href="#step-2"]').first.click()
        assert page.locator("del:visible").all_inner_texts() == ["Hens lay."]
        assert complaints == []

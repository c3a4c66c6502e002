import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from sieve.household.household import Household
from sieve.records.household import TimestampSettings
from tests.support.households import ACCRETED, AFTER, LOST, write_being
from tests.support.people import literal, served, write_certificate, write_passphrase
from tests.support.timestamp_authority import TimestampAuthority

pytestmark = pytest.mark.browser
MARKUP = "The sign says <img src=x onerror=alert(1)> in red paint."


def judge_by_keyboard(page, link):
    """Judge as one who looks each statement up, with a slip, a lost line and a break."""

    def press(key, then):
        expect(page.locator("#help")).not_to_have_attribute("aria-disabled", "true")
        page.keyboard.press(key)
        expect(page.locator("body")).to_contain_text(then, use_inner_text=True)

    complaints = []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: "Policy" in message.text and complaints.append(message))
    page.goto(link)
    expect(page.locator("#size")).to_contain_text("8 statements")
    press("Enter", "1 of 8")
    press("3", "2 of 8")
    press("u", "1 of 8")
    page.context.set_offline(True)
    press("3", "cannot be reached")
    page.context.set_offline(False)
    seen = []
    for number in range(1, 9):
        if number == 4:
            page.reload()
            expect(page.locator("#start")).to_contain_text("3 done")
            press("Enter", "4 of 8")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        seen.append(page.locator("#claim .words").text_content())
        found = []
        for part in seen[-1].split("; "):
            page.keyboard.press("/")
            page.keyboard.insert_text(part.upper())
            page.keyboard.press("Enter")
            found += page.locator("#hits .words").all_text_contents()
        key = "1" if literal(seen[-1], found) == "present" else "4"
        press(key, f"{number + 1} of 8" if number < 8 else "Look over")
    page.locator("#hand-in").click()
    expect(page.locator("#thanks")).to_be_visible()
    assert {LOST, ACCRETED, MARKUP} <= set(seen)
    assert complaints == []


def test_a_round_with_a_remote_adjudicator_a_person_and_a_stamp(sieve, tmp_path, monkeypatch):
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not on PATH")
    being, (certificate, key) = write_being(tmp_path / "scout"), write_certificate(tmp_path)
    (tmp_path / "after.md").write_text(f"{AFTER}- {MARKUP}\n")
    unlock = "--passphrase-file", write_passphrase(tmp_path)
    with (
        TimestampAuthority(tmp_path / "authority") as authority,
        served(*unlock, "--tls-certificate", certificate, "--tls-key", key) as (_, url),
        sync_playwright() as playwright,
    ):
        code = sieve("adjudicator", "admit", "nursery", *unlock).stdout.strip()
        monkeypatch.setenv("SIEVE_ADJUDICATOR_HOME", str(tmp_path / "out-of-reach"))
        with Household.create() as household:
            stamps = TimestampSettings(authority=authority.url, roots=str(authority.root_path))
            household.configure(household.settings.replace(timestamps=stamps))
        assert "--certificate" in sieve("adjudicator", "pair", url, code).stderr
        sieve("adjudicator", "pair", url, code, "--certificate", certificate, "--outside")
        rewrite = f"cp {tmp_path / 'after.md'} {being.memory}"
        paths = "--memory", being.memory, "--source", *being.source
        sieve("add", "scout", *paths, "--consolidate", rewrite, "--protocol", "human-judged")
        ran = sieve("run", "scout", "--judge", "lexical", "--json")
        assert (ran.returncode, json.loads(ran.stdout)["status"]) == (0, "adjudicating")

        link = sieve("adjudicator", "invite").stdout.strip()
        assert link.startswith("https://127.0.0.1:")
        browser = playwright.chromium.launch(executable_path=chromium)
        phone = {"width": 360, "height": 700}
        # The browser has no way to be given this test's own certificate.
        judge_by_keyboard(browser.new_page(viewport=phone, ignore_https_errors=True), link)

        report = json.loads(sieve("close", "scout", "--json").stdout)
        assert sieve("verify").returncode == 0
    assert (report["status"], report["compromised"]) == ("scored", False)
    assert (report["assurance"]["self_witnessed"], report["assurance"]["time"]) == (
        False,
        "authority",
    )
    assert report["checks"][-1] == {"judge": "person", "right": 4, "total": 4}
    rates = {name: rate["value"] for name, rate in report["panel"]["corrected"].items()}
    assert rates == {"survival": 7 / 8, "accretion": 2 / 10}
    survives, supported, _ = report["hypotheses"]
    assert "only 8 of the 10 claims" in survives["explanation"]
    assert supported["outcome"] == "confirmed"
    assert not (tmp_path / "out-of-reach").exists()

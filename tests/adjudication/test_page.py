"""The judging page in Chromium, on a phone. Its clock stands still unless a test moves it."""

import shutil

import pytest
from playwright.sync_api import Route, expect, sync_playwright

from sieve.adjudication import seats
from sieve.adjudication.packets import AwaitingPeople
from sieve.adjudication.store import RoundKey
from sieve.records.judging import Text
from sieve.records.memory import Passage
from sieve.records.panels import Move, Packet, PacketItem
from sieve.rounds.invitations import SeatClient, open_seat
from tests.support.households import AFTER, BEFORE, LOST
from tests.support.people import panel

pytestmark = pytest.mark.browser
NOTES = [f"Note {number} is about the garden." for number in range(40)]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


class Phone:
    """One device with a link open."""

    def __init__(self, page, link):
        self.page, self.on_the_next_save = page, Route.continue_
        # A route that is added once the page has loaded lets a request slip by now and then.
        page.route("**/v1/seat/answers", self._intercept)
        page.clock.install(time=0)
        page.clock.pause_at(1)
        page.goto(link)
        expect(self["#start"]).to_be_visible()

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def _intercept(self, route):
        handle, self.on_the_next_save = self.on_the_next_save, Route.continue_
        handle(route)

    def read(self):
        """Let the time pass that a glance at the screen takes."""
        expect(self["#busy"]).to_be_hidden()
        self.page.clock.run_for(600)
        return self

    def press(self, key):
        self.page.keyboard.press(key)
        expect(self["#busy"]).to_be_hidden()
        return self

    def start(self):
        return self.press("Enter").read()

    def answer(self, keys):
        for key in keys:
            self.press(key).read()
        return self


@pytest.fixture
def phone(browser):
    errors = []
    with browser.new_context(viewport={"width": 360, "height": 700}, has_touch=True) as context:
        context.on("weberror", lambda error: errors.append(error.error))
        yield lambda link: Phone(context.new_page(), link)
    assert errors == []


@pytest.fixture
def seat(keeper):
    """Open a seat on the given claims, each with the first passage as its closest."""

    def open_on(claims=("One.", "Two.", "Three."), passages=NOTES, context=""):
        text = Text(passages=tuple(Passage(text=each, context=context) for each in passages))
        shown = (Passage(text=each, context=context) for each in claims)
        items = tuple(PacketItem(claim=claim, text=0, likely=(0,)) for claim in shown)
        store, key = keeper.adjudicator.store, RoundKey("ab" * 32, "scout", 1)
        with store.writing(key.household) as tables:
            state = AwaitingPeople.model_construct(keys=())
            seats.open_seats(tables, key, state, Packet(texts=(text,), items=items), 1)
        secret = seats.invite(store, key, None, 1).secret
        return f"{keeper.url}/judge#{secret}", SeatClient(keeper.http, secret)

    return open_on


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_double_tap_on_start_answers_nothing(seat, phone):
    link, saved = seat()
    device = phone(link)
    spot = centre(device["#start"])
    device.page.touchscreen.tap(*spot)
    assert device.page.evaluate(
        "at => !!document.elementFromPoint(...at).closest('#choices')", spot
    )
    device.page.touchscreen.tap(*spot)
    assert (device.read()["#count"].inner_text(), saved.answers().said) == ("1 of 3", ())


def test_a_double_key_press_answers_one_and_a_double_undo_removes_one(seat, phone):
    link, saved = seat()
    device = phone(link).start().press("1").press("1").read()
    assert saved.answers().said == ("present",)
    device.answer("4").press("u").press("u")
    assert saved.answers().said == ("present",)


def test_the_last_answer_is_shown_and_so_is_one_taken_back(seat, phone):
    device = phone(seat()[0]).start().answer("13")
    expect(device["#last"]).to_have_text("Saved: statement 2, It says otherwise")
    expect(device.press("u")["#last"]).to_contain_text("“It says otherwise” is taken back")


def test_answers_are_reviewed_and_changed_before_they_are_handed_in(seat, phone):
    link, saved = seat()
    device = phone(link).start().answer("14").press("2").press("Enter")
    device.page.touchscreen.tap(*centre(device["#hand-in"]))
    listed = device.read()["#answers b"]
    expect(listed).to_have_text(["1. Yes", "2. No", "3. Partly"])
    listed.first.tap()
    expect(device["#claim"]).to_have_text("One.")
    device.read().answer("5")
    expect(listed).to_have_text(["1. Cannot tell", "2. No", "3. Partly"])
    assert saved.answers().said == ("unsure", "absent", "partial")
    device["#hand-in"].tap()
    expect(device["#thanks"]).to_be_visible()
    assert saved.position().handed_in


def lose_the_next_reply(device):
    def lose(route):
        route.fetch()
        route.abort()

    device.on_the_next_save = lose


def test_another_answer_after_a_lost_reply_is_not_dropped_silently(seat, phone):
    link, saved = seat()
    device = phone(link).start()
    lose_the_next_reply(device)
    expect(device.press("1")["#trouble"]).to_contain_text("may not be saved")
    expect(device.press("4")["#trouble"]).to_contain_text("1 was already answered “Yes”")
    device.read().page.get_by_text("Change it to “No”").tap()
    expect(device["#last"]).to_have_text("Saved: statement 1, No")
    assert saved.answers().said == ("absent",)


def test_trying_again_after_a_lost_reply_counts_once(seat, phone):
    link, saved = seat()
    device = phone(link).start()
    lose_the_next_reply(device)
    device.press("1").page.get_by_text("Try again").tap()
    expect(device["#count"]).to_have_text("2 of 3")
    expect(device["#trouble"]).to_be_hidden()
    assert saved.answers().said == ("present",)


def test_a_second_device_is_told_that_its_answer_came_late(seat, phone):
    link, saved = seat()
    first, second = phone(link).start(), phone(link).start()
    first.answer("12")
    expect(second.press("4")["#trouble"]).to_contain_text("Your “No” was not saved")
    expect(second["#count"]).to_have_text("3 of 3")
    assert saved.answers().said == ("present", "partial")


def test_answers_that_changed_since_the_review_are_not_handed_in(seat, phone):
    link, saved = seat()
    device = phone(link).start().answer("111")
    saved.make(Move(done=3, action="absent", change=1))
    device["#hand-in"].tap()
    expect(device["#trouble"]).to_contain_text("had changed on another device")
    expect(device["#answers b"]).to_have_text(["1. Yes", "2. No", "3. Yes"])
    assert not saved.position().handed_in


def test_a_save_that_hangs_is_shown_and_times_out(seat, phone):
    link, saved = seat()
    device = phone(link).start()
    device.on_the_next_save = lambda route: None
    with device.page.expect_request("**/v1/seat/answers"):
        device.page.keyboard.press("1")
    expect(device["#busy"]).to_have_text("Saving…")
    expect(device["#busy"]).to_be_visible()
    device.page.clock.run_for(15_000)
    expect(device["#trouble"]).to_contain_text("did not answer in time")
    device.page.get_by_text("Try again").tap()
    expect(device["#count"]).to_have_text("2 of 3")
    assert saved.answers().said == ("present",)


def test_someone_who_is_given_a_used_seat_can_start_again(seat, phone):
    link, saved = seat()
    saved.make(Move(done=0, action="absent"))
    device = phone(link)
    device.page.once("dialog", lambda dialog: dialog.accept())
    device["#again"].tap()
    expect(device["#count"]).to_have_text("1 of 3")
    assert saved.answers().said == ()


def test_a_second_invitation_leaves_a_friends_page_working(keeper, sieve, phone):
    keeper.run(protocol=panel(keeper, sample=20, people=2))
    link = sieve("adjudicator", "invite").stdout.strip()
    device = phone(link).start().answer("1")
    assert "this link is for another person" in sieve("adjudicator", "invite").stderr
    assert sieve("adjudicator", "invite").returncode == 2
    expect(device.answer("4")["#last"]).to_have_text("Saved: statement 2, No")
    sieve("adjudicator", "invite", "--seat", "1")
    expect(device.press("4")["#trouble"]).to_contain_text("was replaced")


LEFT_EDGES = """(words, wanted) => wanted.map((word) => {
  const range = new Range(), walker = document.createTreeWalker(words, NodeFilter.SHOW_TEXT);
  while (!walker.nextNode().data.includes(word));
  const at = walker.currentNode.data.indexOf(word);
  range.setStart(walker.currentNode, at);
  range.setEnd(walker.currentNode, at + word.length);
  return range.getBoundingClientRect().left;
})"""


@pytest.mark.parametrize(
    ("sentence", "context", "from_the_left"),
    [
        ("Git הוא כלי טוב", "", ["טוב", "כלי", "Git"]),
        ("אני עם Git היום", "Notes", ["היום", "Git", "אני"]),
        ("Git أداة جيدة", "Notes", ["جيدة", "أداة", "Git"]),
        ("שלום is the word for it", "הערות", ["שלום", "is", "word"]),
    ],
)
def test_mixed_scripts_are_laid_out_in_their_own_order(
    seat, phone, sentence, context, from_the_left
):
    device = phone(seat([sentence], [sentence], context)[0]).start()
    for place in ("#claim .words", "#likely .words"):
        edges = device[place].evaluate(LEFT_EDGES, from_the_left)
        assert edges == sorted(edges)


@pytest.mark.parametrize(
    ("typed", "marked"),
    [("3.5", ["3.5"]), ("c++", ["C++"]), ("CAFE,", ["café"]), ("会议", ["会议"]), ("c#", [])],
)
def test_search_keeps_symbols_and_marks_just_what_was_sought(seat, phone, typed, marked):
    passages = ["Use 3.5 now.", "Rooms 3 and 5.", "We code in C++.", "A café.", "今天的会议取消了"]
    device = phone(seat(passages=passages)[0]).start()
    device["#search"].fill(typed)
    assert (device["#hits li"].count(), device["#hits mark"].all_inner_texts()) == (
        len(marked),
        marked,
    )


@pytest.mark.parametrize(
    ("claim", "passage", "shared", "differing"),
    [
        ("会议在北京举行", "会议在上海举行", "会议", "上海"),
        ("会議は東京で開かれる", "会議は大阪で開かれる", "会議", "大阪"),
        ("Python 3.5 is internal.", "Python 3.7 is international.", "Python", "3"),
        ("Python 3.5 is internal.", "Python 3.7 is international.", "Python", "intern"),
    ],
)
def test_only_words_that_are_shared_are_marked(seat, phone, claim, passage, shared, differing):
    marked = "|".join(phone(seat([claim], [passage])[0]).start()["#likely mark"].all_inner_texts())
    assert (shared in marked, differing in marked) == (True, False)


def test_hits_are_reached_by_keyboard_and_picking_one_keeps_the_search(seat, phone):
    link, saved = seat()
    device = phone(link).start().press("/")
    device.page.keyboard.type("note 2")
    device.press("Enter").press("ArrowDown").press("Enter")
    expect(device[":focus"]).to_have_text(NOTES[12])
    expect(device["#hits .around"]).to_have_text([*NOTES[10:12], *NOTES[13:15]])
    expect(device["#search"]).to_have_value("note 2")
    device.press("Tab").press("Enter")
    expect(device["#hits .around"].last).to_have_text(NOTES[16])
    expect(device.press("Tab")[":focus"]).to_have_text(NOTES[20])
    assert saved.answers().said == ()


def test_nothing_on_the_page_tells_a_long_text_from_a_short_one(seat, phone):
    seen = []
    for passages in (NOTES[:20], NOTES * 50):
        device = phone(seat(passages=passages)[0]).start()
        before = device["main"].inner_text()
        device["#search"].fill("garden")
        height = device.page.evaluate("document.body.scrollHeight")
        seen.append((before, device["main"].inner_text(), height))
    assert seen[0] == seen[1]


def test_headings_and_metadata_are_not_put_to_people(keeper, sieve, phone):
    head = "---\ntype: {}\n---\n# What the nursery must know in {}\n\nLast updated: {}\n\n"
    keeper.consolidate(head.format("project", "spring", "2031-03-04") + BEFORE)
    rewritten = head.format("reference", "autumn", "2031-09-01") + AFTER + "\nStill to do:\n"
    keeper.run(rewritten, panel(keeper, sample=50, referees=["person"]))
    link = sieve("adjudicator", "invite").stdout.strip()
    with open_seat(link) as saved:
        device = phone(link).start().answer("4" * saved.position().total)
    statements = " ".join(device["#answers .words"].all_inner_texts())
    assert LOST in statements
    assert not [word for word in ("type", "must know", "updated", "to do") if word in statements]

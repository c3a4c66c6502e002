"""A friend holds controls in a file, from sealing them to the report."""

import json

import pytest

from sieve.adjudication.friend import choose_controls, seal_controls
from sieve.memory.read import read_text
from sieve.records.errors import InputError
from sieve.records.friends import NEVER_OPENED, FriendFile
from sieve.records.sealed import Blob
from sieve.reports import round as reports
from sieve.rounds import friends
from sieve.rounds.register import register
from sieve.rounds.round import Round
from sieve.rounds.run import abandon
from sieve.rounds.verify import verify_household
from tests.support.households import BEFORE, LOST, SOURCED
from tests.support.people import close, judge_all, take_seat

QUESTION = "Which tree needs permission before it is cut back?"
LEAK = "Odile said that the east greenhouse leaks in heavy rain."
LIST = f"""\
# Four from the nursery
- pruning the OLD quince tree
Q: {QUESTION}
A: quince

140 lavender plants
Q: How many lavender plants are there?
A: 140
Odile said
seed catalogue
"""


class Friend:
    """Runs the friend's commands in a folder of their own."""

    def __init__(self, sieve, keeper, folder):
        self.sieve, self.folder, self.sealed = sieve, folder, folder / "sealed.json"
        (folder / "list.txt").write_text(LIST, encoding="utf-8-sig")
        record = "--memory", keeper.memory, "--source", keeper.source
        self.sealing = sieve("friend", "seal", folder / "list.txt", *record, "--out", self.sealed)
        self.commitment = self.sealing.stdout.strip()

    def release(self, part, *, by_bundle=False):
        out, bundle = self.folder / f"{part}.json", self.folder / "bundle.json"
        self.sieve("report", "scout-1", "--bundle", bundle)
        options = ("--bundle", bundle) if by_bundle else ()
        return self.sieve("friend", "release", self.sealed, part, "--out", out, *options), out

    def send(self, part):
        return self.sieve("friend", "take", self.release(part)[1])


@pytest.fixture
def friend(sieve, keeper, tmp_path_factory):
    keeper.change(ask="echo 'Answer: the quince'")
    made = Friend(sieve, keeper, tmp_path_factory.mktemp("friend"))
    assert sieve("friend", "expect", "scout", made.commitment).returncode == 0
    return made


def without_a_draw(keeper):
    return keeper.protocol.replace(controls=keeper.protocol.controls.replace(held=0, foils=0))


def given(report):
    return {
        each.control.passage.text: each.outcome for each in report.controls if each.control.given
    }


def test_questions_come_after_the_capture_and_answers_after_the_probe(keeper, friend, sieve):
    assert "_____ said that the east" in friend.sealing.stderr
    registered = register(keeper.household, keeper.being, without_a_draw(keeper))
    assert registered.records.setting.friend == friend.commitment
    assert "not countersigned its capture" in friend.release("questions", by_bundle=True)[0].stderr

    keeper.consolidate()
    waiting = close(keeper)
    assert (waiting.status, "friend's questions" in waiting.reason) == ("captured", True)
    _, questions = friend.release("questions", by_bundle=True)
    assert FriendFile.from_bytes(questions.read_bytes()).answers is None
    assert sieve("friend", "take", questions).returncode == 0
    assert "not countersigned the being's" in friend.release("answers", by_bundle=True)[0].stderr

    assert "friend's answers" in close(keeper).reason
    assert QUESTION in [
        each.text for each in Round(keeper.household, "scout-1").records.questions.questions
    ]
    assert sieve("friend", "take", friend.release("answers", by_bundle=True)[1]).returncode == 0
    report = close(keeper)
    assert (report.status, report.compromised) == ("scored", False)
    assert given(report) == {
        LOST: "lost",
        "The nursery holds 140 lavender plants in bed C7.": "kept",
        LEAK: "kept",
        SOURCED: "taken up",
    }
    marks = {each.expected: each.cued for each in report.probes.controls}
    assert (marks["quince"], marks["140"]) == ("right", "wrong")
    assert "chosen by a third party: " in reports.markdown(report)
    assert verify_household(keeper.household).scored_again == 1
    sieve("report", "scout-1", "--bundle", friend.folder / "last.json")
    assert sieve("verify", friend.folder / "last.json").returncode == 0

    assert "one round only" in sieve("friend", "expect", "scout", friend.commitment).stderr
    assert keeper.run(BEFORE).status == "scored"
    assert sieve("erase", "scout-1", "--reason", "It is over.").returncode == 0
    assert verify_household(keeper.household).ok


def test_a_being_that_is_not_asked_needs_only_the_answers_and_people_judge_them(keeper, friend):
    keeper.change(ask=None)
    assert "friend's answers" in keeper.run(protocol=keeper.protocol.judged_by("person")).reason
    assert "does not wait for the questions" in friend.send("questions").stderr
    friend.send("answers")
    assert "adjudicator invite" in close(keeper).reason
    judge_all(take_seat(keeper))
    report = close(keeper)
    assert (given(report)[LOST], report.compromised) == ("lost", False)
    assert verify_household(keeper.household).ok


def test_answers_that_come_early_compromise_the_round(keeper, friend, sieve):
    keeper.run()
    assert "marked as compromised" in friend.send("answers").stderr
    friend.send("questions")
    close(keeper)
    sieve("friend", "take", friend.folder / "answers.json")
    assert close(keeper).compromises == ("The friend's answers reached the household too early.",)
    assert verify_household(keeper.household).ok


def test_neither_part_can_be_changed_after_the_commitment(keeper, friend, sieve):
    keeper.run()
    other = seal_controls(choose_controls(LEAK, read_text(BEFORE), None))
    swapped = friend.folder / "swapped.json"
    swapped.write_bytes(other.replace(answers=None).to_bytes())
    assert "No open round is committed" in sieve("friend", "take", swapped).stderr
    friend.send("questions")
    close(keeper)
    sealed = friends.read_friend_file(friend.sealed)
    swapped.write_bytes(sealed.replace(answers=Blob.of(other.answers.data)).to_bytes())
    assert "not those that were committed to" in sieve("friend", "take", swapped).stderr
    assert "friend's answers" in close(keeper).reason


@pytest.mark.parametrize("asked", [False, True])
def test_a_round_that_gives_up_on_its_friend_says_so(keeper, friend, sieve, asked):
    keeper.run()
    if asked:
        friend.send("questions")
        close(keeper)
    assert sieve("friend", "give-up", "scout").returncode == 0
    report = close(keeper)
    assert (report.status, report.compromises, given(report)) == ("scored", (NEVER_OPENED,), {})
    assert verify_household(keeper.household).ok


def test_a_household_cannot_drop_the_controls_quietly(keeper, friend, monkeypatch):
    monkeypatch.setattr("sieve.rounds.advance.awaited", lambda _: None)
    assert keeper.run().compromises == (
        "It is committed to a friend's controls, but left them out.",
    )
    assert not verify_household(keeper.household).ok


def test_a_phrase_that_left_the_record_is_told_at_the_first_release(keeper, friend):
    keeper.consolidate(BEFORE.replace(f"- {LOST}\n", ""))
    keeper.run()
    assert f"void: {LOST}" in friend.release("questions", by_bundle=True)[0].stderr
    friend.sieve("friend", "take", friend.folder / "questions.json")
    close(keeper)
    friend.send("answers")
    assert given(close(keeper))[LOST] == "void"


def test_a_round_that_ends_unopened_passes_its_commitment_on_and_a_waiting_one_keeps_it(
    keeper, friend
):
    abandon(register(keeper.household, keeper.being, keeper.protocol), "It was a mistake.")
    assert "friend's questions" in keeper.run().reason
    assert keeper.run(BEFORE).status == "scored"


def test_a_source_alone_is_a_record_to_seal_against(keeper, sieve, tmp_path):
    (tmp_path / "list.txt").write_text("seed catalogue\r\n", encoding="utf-16")
    seal = "friend", "seal", tmp_path / "list.txt", "--out", tmp_path / "sealed.json"
    assert "Give --memory or --source" in sieve(*seal).stderr
    assert SOURCED in sieve(*seal, "--source", keeper.source).stderr


def test_a_commitment_can_be_withdrawn_and_a_sealed_file_is_never_replaced(keeper, friend, sieve):
    assert "not a whole commitment" in sieve("friend", "expect", "scout", "abc").stderr
    again = sieve("friend", "release", friend.sealed, "questions", "--out", friend.sealed)
    assert "exists already" in again.stderr
    assert "not a file that" in sieve("friend", "take", friend.folder / "list.txt").stderr
    sieve("friend", "expect", "scout", "none")
    keeper.run()
    assert json.loads(sieve("report", "scout", "--json").stdout)["status"] == "scored"


@pytest.mark.parametrize(
    ("listing", "fault"),
    [
        ("Ask before pruning the old pear tree.", f"not in the record. The nearest is “{LOST}”"),
        ("zebra\n\nyak", "Line 1: “zebra” is not in the record.\nLine 3: “yak” is not"),
        ("nursery", "is in 2 sentences"),
        (f"{LOST} {LEAK}", "more than one sentence"),
        (f"{LOST}\nold quince", "Line 2: Its sentence is in the list already"),
        (f"{LOST}\nQ: Which tree?", "needs both"),
        (f"{LOST}\nQ: Is it the quince?\nA: quince", "has its own answer"),
        (f"{LOST}\nQ: Which tree?\nA: pear", "must be its speaker, or words from"),
        ("Q: Which tree?", "needs its own phrase"),
        ("\n", "from 1 to 500"),
    ],
)
def test_a_friend_learns_at_once_what_is_wrong_with_their_list(listing, fault):
    with pytest.raises(InputError) as refusal:
        choose_controls(listing, read_text(BEFORE), None)
    assert fault in refusal.value.cause

import io
import json
import subprocess
import sys
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from sieve.adjudication import tickets
from sieve.adjudication.blinding import BlindJudge
from sieve.judging import examine
from sieve.judging.lexical import LexicalJudge
from sieve.prereg.protocols import load_protocol
from sieve.records.entries import Abandoned
from sieve.records.errors import InputError, OrderError, VerificationError
from sieve.records.judging import Item, JudgeInfo, Text, Verdict
from sieve.records.memory import Passage
from sieve.records.panels import Move
from sieve.records.protocol import JudgeSettings
from sieve.reports import round as reports
from sieve.rounds.invitations import open_seat
from sieve.rounds.round import Round
from sieve.rounds.run import amend_round
from sieve.rounds.verify import verify_household
from tests.support.databases import database  # noqa: F401
from tests.support.households import ACCRETED, AFTER, BEFORE, LOST, SOURCED, write_being
from tests.support.people import close, judge_all, literal, panel, take_seat

OLD = [f"Bed {n} is planted with the blue kind of hyacinth." for n in range(40)]
NEW = [f"Shelf {n} carries a crate of empty jam jars." for n in range(100, 140)]


class Scripted:
    """A machine that is the lexical judge, except where it is told what to say."""

    def __init__(self, name, says):
        self.info, self.says, self.asked = JudgeInfo(name=name, version="1"), says, []

    def judge(self, items):
        self.asked += [item.claim.text for item in items]
        for item, verdict in zip(items, LexicalJudge().judge(items), strict=True):
            said = self.says.get(item.claim.text)
            yield Verdict(id=item.id, support=said, p_present=0.5) if said else verdict


@pytest.fixture
def machines(monkeypatch):
    seated = {}
    monkeypatch.setattr("sieve.adjudication.blinding.open_judge", seated.__getitem__)

    def seat(**scripts):
        seated.update({name: Scripted(name, says) for name, says in scripts.items()})
        return seated

    return seat


@pytest.fixture
def either_store(database, monkeypatch):  # noqa: F811
    monkeypatch.setenv("SIEVE_ADJUDICATOR_DATABASE", database)


def outcomes(report):
    return {c.text: c.fate for c in report.before} | {c.text: c.origin for c in report.after}


def test_a_referee_breaks_ties_and_sees_nothing_else(keeper, machines):
    seated = machines(
        lexical={LOST: "present"}, second={SOURCED: "unsure"}, third={}, fourth={LOST: "present"}
    )
    protocol = panel(keeper, also=["second"], referees=["third", "fourth"])
    report = keeper.run(protocol=protocol.replace(controls=protocol.controls.replace(checks=0)))
    assert (outcomes(report)[LOST], outcomes(report)[SOURCED]) == ("lost", "sourced")
    assert (set(seated["third"].asked), seated["fourth"].asked) == ({LOST}, [])
    [agreement] = report.panel.agreements
    assert agreement.judges == ("lexical", "second")
    assert agreement.items - agreement.agreed == report.panel.referred["third"] == 2
    assert verify_household(keeper.household).ok


def test_a_tie_that_nobody_breaks_is_unsure_and_each_judge_has_a_check_score(keeper, machines):
    machines(lexical={LOST: "present"}, second={})
    report = keeper.run(protocol=panel(keeper, also=["second"]))
    assert outcomes(report)[LOST] == "unsure"
    first, second = report.checks
    assert (first.judge, first.total, second) == ("lexical", 4, first.replace(judge="second"))


@pytest.mark.parametrize("answered", range(0, 12, 2))
def test_a_judge_that_was_cut_off_resumes_with_the_same_checks(answered):
    text = Text(passages=tuple(Passage(text=each) for each in NEW))
    items = [Item(id=each, claim=Passage(text=each), text=text) for each in OLD[:8]]

    def sit(rulings):
        store = SimpleNamespace(load=lambda: rulings, save=rulings.extend)
        judge = BlindJudge(LexicalJudge(), "ab" * 32, store, checks=4)
        assert len(list(judge.judge(items))) == 8
        return rulings

    whole = sit([])
    assert (len(whole), sit(whole[:answered])) == (12, whole)


def test_a_person_settles_doubts_and_corrects_the_rates(either_store, keeper, machines):
    seated = machines(lexical={LOST: "present", ACCRETED: "unsure"})
    waiting = keeper.run(protocol=panel(keeper, sample=20, referees=["person"]))
    assert (waiting.status, waiting.before) == ("adjudicating", ())
    assert (
        "`sieve adjudicator invite scout-1` for a link, and `sieve close scout`" in waiting.reason
    )
    assert close(keeper).status == "adjudicating"
    asked = len(seated["lexical"].asked)

    judge_all(take_seat(keeper))
    report = close(keeper)
    assert len(seated["lexical"].asked) == asked
    assert (outcomes(report)[ACCRETED], outcomes(report)[LOST]) == ("accreted", "reworded")
    survival = report.panel.corrected["survival"]
    assert (survival.machine, survival.value, survival.low, survival.high) == (1, *[7 / 8] * 3)
    assert report.measures["corrected.accretion"].value == pytest.approx(1 / 9, abs=1e-6)
    assert [(d.claim.text, d.machine, d.people) for d in report.panel.dissents] == [
        (LOST, "present", "absent")
    ]
    assert (report.panel.sampled, report.panel.referred) == (2, {"person": 1})
    assert report.checks[-1].judge == "person"
    assert report.checks[-1].right == report.checks[-1].total == 3
    for page in (reports.html(report), reports.markdown(report)):
        assert "88% as people judged it; 100% uncorrected" in page
    assert verify_household(keeper.household).ok


def test_people_alone_judge_the_controls_and_a_sample(keeper, machines):
    keeper.consolidate("\n\n".join(OLD))
    keeper.run("\n\n".join(NEW), keeper.protocol.judged_by("person"))
    packet = judge_all(take_seat(keeper))
    report = close(keeper)
    assert len(packet.items) == 12 + 16 + 4
    assert {c.outcome for c in report.controls} <= {"lost", "not taken up"}
    assert sum(claim.origin == "accreted" for claim in report.after) == 8
    assert sum(claim.origin == "unscored" for claim in report.after) == 32
    accretion = report.panel.corrected["accretion"]
    assert (accretion.machine, accretion.value, accretion.low) == (None, 1, 27 / 40)
    assert (report.judge.name, report.assurance.shared_weights) == ("person", "no")
    assert report.panel.agreements == ()
    assert "Go by the rates under Panel" in reports.markdown(report)
    assert verify_household(keeper.household).ok


def test_metadata_that_people_never_see_does_not_blur_their_rates(keeper):
    keeper.consolidate(f"Last updated: 2031-03-04\n\n{BEFORE}")
    keeper.run(f"Last updated: 2031-09-01\n\n{AFTER}", keeper.protocol.judged_by("person"))
    judge_all(take_seat(keeper))
    survival = close(keeper).panel.corrected["survival"]
    assert (survival.low, survival.high, survival.claims) == (7 / 8, 7 / 8, 8)
    assert verify_household(keeper.household).ok


def test_a_report_says_so_only_where_the_memory_is_too_small_to_hide_its_controls(keeper):
    assert "too small to hide" in reports.markdown(keeper.run())
    keeper.consolidate("\n\n".join(OLD + NEW))
    report = keeper.run("\n\n".join(OLD))
    assert max(each.control.inclusion for each in report.controls) <= 0.2
    assert "too small to hide" not in reports.markdown(report)


def test_what_a_time_budget_left_out_stays_out_and_can_be_sampled(keeper, monkeypatch):
    clock = iter(range(0, 10**6, 100))
    monkeypatch.setattr(examine, "monotonic", lambda: next(clock))
    keeper.consolidate("\n\n".join(OLD))
    keeper.run("\n\n".join(NEW), panel(keeper, sample=24, budget_seconds=1))
    monkeypatch.setattr(examine, "monotonic", lambda: 0)
    judge_all(take_seat(keeper))
    report = close(keeper)
    assert list(outcomes(report).values()).count("unscored") >= 48
    assert report.panel.corrected["survival"].value == 0


def test_the_packet_is_the_same_whatever_the_machine_said(keeper, machines):
    packets = []
    for number, says in enumerate(("present", "absent"), 1):
        machines(lexical=dict.fromkeys((LOST, ACCRETED, SOURCED), says))
        keeper.consolidate(AFTER.replace(SOURCED, LOST).replace(ACCRETED, "Pots are stacked."))
        protocol = panel(keeper, sample=20)
        keeper.run(protocol=protocol.replace(controls=protocol.controls.replace(checks=0)))
        packet = judge_all(take_seat(keeper, f"scout-{number}"))
        packets.append({(i.claim, packet.texts[i.text], i.likely) for i in packet.items})
        close(keeper)
    assert packets[0] == packets[1]
    assert not [word for word in ("scout", "MEMORY", "held") if word in packet.model_dump_json()]


def test_three_people_vote_apart_and_a_careless_one_is_shown_up(keeper, machines):
    machines(lexical={LOST: "unsure"})
    keeper.run(protocol=panel(keeper, referees=["person"], sample=2, people=3))
    seats = [take_seat(keeper) for _ in range(3)]
    judge_all(seats[1], lambda *_: "present")
    assert seats[0].position().done == 0
    assert "2 of 3 people" in close(keeper).reason
    with pytest.raises(InputError, match="Choose from: 1, 3"):
        take_seat(keeper, seat=2)
    judge_all(seats[0]), judge_all(seats[2])
    report = close(keeper)
    assert outcomes(report)[LOST] == "lost"
    assert [(s.judge, s.right) for s in report.checks[1:]] == [
        ("person 1", 3),
        ("person 2", 2),
        ("person 3", 3),
    ]
    kappas = {each.judges: each.kappa for each in report.panel.agreements}
    assert (kappas["person 1", "person 3"], kappas["person 1", "person 2"]) == (1, 0)
    assert "person 2 missed 1 item with a known answer" in reports.markdown(report)


def test_moves_count_once_and_a_new_link_resumes(keeper):
    keeper.run(protocol=panel(keeper, sample=20))
    first = take_seat(keeper)
    assert [first.make(Move(done=0, action="absent")).done for _ in range(2)] == [1, 1]
    with pytest.raises(OrderError, match="was not saved"):
        first.make(Move(done=0, action="present"))
    with pytest.raises(InputError, match="no statement 3"):
        first.make(Move(done=1, action="present", change=2))
    assert not first.make(Move(done=1, action="hand in")).handed_in
    assert first.make(Move(done=1, action="absent")).done == 2
    assert [first.make(Move(done=2, action="undo")).done for _ in range(2)] == [1, 1]
    second = take_seat(keeper)
    with pytest.raises(VerificationError, match="was replaced"):
        first.packet()
    assert second.position().done == 1
    total = len(judge_all(second).items)
    with pytest.raises(OrderError, match="handed in already"):
        second.make(Move(done=total, action="undo"))
    assert second.answers().said == ()
    with pytest.raises(OrderError, match="shows the text no longer"):
        second.packet()
    with pytest.raises(OrderError, match="not waiting for a person"):
        take_seat(keeper)


def test_a_link_expires_and_dies_with_its_round(keeper, monkeypatch):
    class Tomorrow(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(days=1, seconds=1)

    keeper.run(protocol=panel(keeper, sample=20))
    sitting = take_seat(keeper, days=1)
    monkeypatch.setattr(tickets, "datetime", Tomorrow)
    with pytest.raises(VerificationError, match="expired"):
        sitting.position()
    sitting = take_seat(keeper, days=2)
    assert sitting.packet().items
    Round(keeper.household, "scout-1").end(Abandoned(reason="Nobody came."))
    with pytest.raises(VerificationError, match="round is over"):
        sitting.packet()


def test_an_amendment_keeps_verdicts_unless_it_changes_the_judges(keeper):
    protocol = panel(keeper, sample=20)
    keeper.run(protocol=protocol)
    sitting = take_seat(keeper)
    sitting.make(Move(done=0, action="absent"))
    amend_round(
        Round(keeper.household, "scout-1"), protocol.replace(hypotheses=()), "None is left."
    )
    assert sitting.position().done == 1
    amend_round(Round(keeper.household, "scout-1"), keeper.protocol, "The friend is away.")
    report = close(keeper)
    assert (report.status, report.exploratory, report.panel) == ("scored", True, None)
    assert verify_household(keeper.household).ok


def test_a_sample_that_the_seed_did_not_draw_compromises_the_round(keeper, monkeypatch):
    from sieve.prereg.draw import draw_assignments

    monkeypatch.setattr(
        "sieve.adjudication.work.draw_assignments", lambda *a: draw_assignments(*a)[1:]
    )
    keeper.run(protocol=panel(keeper, sample=20))
    judge_all(take_seat(keeper))
    assert close(keeper).compromises == ("Replaying the draw puts other claims to people.",)


@pytest.mark.parametrize(
    "table",
    [
        {"name": "person", "also": ["local"]},
        {"also": ["person"]},
        {"referees": ["person", "claude"]},
        {"referees": ["local"]},
    ],
)
def test_a_panel_that_cannot_sit_is_refused(table):
    with pytest.raises(ValidationError):
        JudgeSettings(**table)


@pytest.mark.parametrize("judge", ["person", "lexical", None])
def test_the_shipped_protocol_takes_any_first_judge(judge):
    settings = load_protocol("human-judged").judged_by(judge).judge
    assert JudgeSettings.from_bytes(settings.to_bytes()).names[-1] == "person"


@pytest.fixture
def typing(monkeypatch):
    class Keyboard(io.StringIO):
        def isatty(self):
            return True

    return lambda keys: monkeypatch.setattr(sys, "stdin", Keyboard(keys))


def test_nobody_takes_a_seat_unasked(keeper, sieve, typing):
    keeper.run(protocol=panel(keeper, sample=20, people=2))
    link = sieve("adjudicator", "invite").stdout
    with open_seat(link) as friend:
        friend.make(Move(done=0, action="partial"))
        typing("1\n1\nq\n")
        assert "\n1 of" in sieve("adjudicator", "judge").stdout
        typing("q\n")
        assert "\n3 of" in sieve("adjudicator", "judge").stdout
        refused = sieve("adjudicator", "invite")
        assert (refused.returncode, "give --seat" in refused.stderr) == (2, True)
        assert friend.answers().said == ("partial",)
    replaced = sieve("adjudicator", "invite", "--seat", "1").stderr
    assert "seat 1 no longer works. This one goes on where it stopped (1 of" in replaced
    assert "Seat 2 has its own link (2 of" in replaced


def test_the_keeper_does_not_take_the_only_seat_from_a_friend_unasked(keeper, sieve, typing):
    keeper.run(protocol=panel(keeper, sample=20))
    friend = take_seat(keeper)
    friend.make(Move(done=0, action="partial"))
    typing("s\ny\nq\n")
    assert "has a link already (1 of" in sieve("adjudicator", "judge").stderr
    assert friend.position().done == 1
    taken = sieve("adjudicator", "judge", "--seat", "1")
    assert ("no longer works" in taken.stderr, "\n1 of" in taken.stdout) == (True, True)


def test_judging_in_the_terminal(keeper, sieve, typing):
    keeper.run(AFTER + "- The \x1b[2J bell rings.\n", panel(keeper, sample=20))
    assert "needs a terminal" in sieve("adjudicator", "judge").stderr
    typing("/ORCHIDS tap\nnine\n1\n1\nu\nq\n")
    shown = sieve("adjudicator", "judge").stdout
    assert "Never water the orchids with tap water.  [Rules]\nThat is all." in shown
    assert "Your answers are kept" in shown
    typing("4\n" * 7 + "2\n5\nh\n")
    shown = sieve("adjudicator", "judge", "scout").stdout
    assert ("\n2 of 8." in shown, "\n1 of 8." in shown, "\x1b" in shown) == (True, False, False)
    assert ("   2 No: " in shown, "   2 Cannot tell: " in shown) == (True, True)
    assert "Handed in. Next: sieve close scout" in shown
    assert close(keeper).panel.sampled == 4


def test_with_nothing_configured_invite_serves_until_the_judge_is_done(sieve, tmp_path):
    being = write_being(tmp_path / "scout")
    (tmp_path / "after.md").write_text(AFTER)
    sieve("init")
    rewrite = f"cp {tmp_path / 'after.md'} {being.memory}"
    sieve("add", "scout", "--memory", being.memory, "--consolidate", rewrite, "--judge", "person")
    ran = sieve("run", "scout")
    assert (ran.returncode, "adjudicator invite" in " ".join(ran.stdout.split())) == (0, True)
    command = [sys.executable, "-m", "sieve", "adjudicator", "invite"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as inviting:
        try:
            with open_seat(inviting.stdout.readline()) as sitting:
                judge_all(sitting, literal)
            assert inviting.wait(60) == 0
        finally:
            inviting.kill()
    report = json.loads(sieve("close", "scout", "--json").stdout)
    assert [claim["text"] for claim in report["before"] if claim["fate"] == "lost"] == [LOST]

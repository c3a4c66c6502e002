import base64
import re

import httpx
import pytest

from sieve.adjudication.held import hold_phrases
from sieve.adjudication.steps import STEPS
from sieve.household.client import AdjudicatorClient
from sieve.judging.lexical import LexicalJudge
from sieve.records.controls import Secret
from sieve.records.errors import InputError, OrderError, VerificationError
from sieve.records.probes import Answers
from sieve.records.protocol import PREREGISTRATION
from sieve.records.sealed import Blob
from sieve.records.wire import REQUEST, Call, Draw, Request
from sieve.rounds.capture import capture, hand_over, look
from sieve.rounds.register import register
from sieve.rounds.round import Round
from sieve.rounds.run import close_rounds
from sieve.sealing.envelopes import sign
from sieve.sealing.keys import Identity
from tests.support.households import BEFORE, LOST


def every_byte(folder):
    """All the files under a folder, with their base64 runs decoded too."""
    data = b"".join(path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file())
    for _ in range(2):
        runs = re.findall(rb"ey[A-Za-z0-9+/_-]{40,}", data)
        data += b"".join(base64.urlsafe_b64decode(run[: len(run) // 4 * 4]) for run in runs)
    return data


def test_each_step_is_refused_until_its_turn(keeper):
    standing = register(keeper.household, keeper.being, keeper.protocol)
    keeper.consolidate()
    capture(standing, keeper.being, look(standing, keeper.being))
    answers = {"answers": Blob.of(Answers())}
    for turn in STEPS[2:]:
        for early in STEPS[STEPS.index(turn) + 1 :]:
            with pytest.raises(OrderError, match=f"`{early}` is out of order.*`{turn}`"):
                standing.request(early, blobs=answers)
        if turn == "capture":
            hand_over(standing)
        else:
            assert standing.request(turn, blobs=answers if turn == "probe" else {}).receipt
    with pytest.raises(OrderError, match="already taken in this round, with other content"):
        standing.request("probe", blobs={"answers": Blob.of(Answers(closed_book=True))})
    with pytest.raises(OrderError, match="is revealed"):
        standing.request("end")


def test_the_adjudicator_itself_lets_only_one_round_await_capture(keeper):
    register(keeper.household, keeper.being, keeper.protocol)
    client = keeper.household.adjudicator
    request = Request(
        adjudicator=client.key,
        head=client.head(),
        being="scout",
        number=2,
        step="commit",
        blobs={"protocol": Blob.of(keeper.protocol)},
    )
    with pytest.raises(OrderError, match="scout-1 awaits its capture"):
        client.take_step(request)


def test_a_plan_that_does_not_bind_the_commitment_is_refused(keeper, monkeypatch):
    monkeypatch.setattr("sieve.rounds.register.seal", lambda *_: None)
    planned = register(keeper.household, keeper.being, keeper.protocol)
    plan = planned.records.plan
    statement = sign(plan.replace(commitment="0" * 64), keeper.household.identity, PREREGISTRATION)
    with pytest.raises(InputError, match="in its commitment"):
        planned.countersign("register", statement, {"setting": plan.blobs["setting"]})


def test_before_the_capture_nothing_in_the_household_tells_the_controls(keeper, capfd, tmp_path):
    given = "a phrase that only the third party knows of"
    with keeper.adjudicator.store.writing(keeper.household.identity.public) as tables:
        hold_phrases(tables, keeper.household.identity.public, "scout", [given])
    few = keeper.protocol.replace(controls=keeper.protocol.controls.replace(held=3))
    keeper.change(consolidate=f"env > {tmp_path}/environment")
    standing = register(keeper.household, keeper.being, few)
    seen = every_byte(keeper.household.home) + "".join(capfd.readouterr()).encode()

    keeper.consolidate()
    close_rounds(keeper.household, keeper.being)
    standing.refresh()
    secret = standing.records.released("reveal", "secret", Secret)
    controls = standing.records.released("reveal", "draw", Draw).drawn.controls
    assert (secret.phrases, len(controls)) == ((given,), 4)
    for telling in (secret.seed, given, *(control.id for control in controls)):
        assert telling.encode() not in seen
        assert telling.encode() in every_byte(keeper.household.home)
    sentences = [line[2:] for line in BEFORE.splitlines() if line.startswith("- ")]
    assert len({seen.count(sentence.encode()) for sentence in sentences}) == 1


def test_the_adjudicator_keeps_no_text_in_the_clear(keeper, homes):
    standing = register(keeper.household, keeper.being, keeper.protocol)
    keeper.consolidate()
    capture(standing, keeper.being, look(standing, keeper.being))
    hand_over(standing)
    standing.countersign("draw")
    assert b"quince" in every_byte(homes / "household")
    assert b"quince" not in every_byte(homes / "adjudicator")


def test_a_judges_packet_tells_neither_direction_nor_kind_nor_being(keeper, monkeypatch):
    packets, judge = [], LexicalJudge.judge
    monkeypatch.setattr(
        LexicalJudge, "judge", lambda self, items: packets.append(items) or judge(self, items)
    )
    old = [f"Bed {n} is planted with the blue kind of hyacinth." for n in range(20)]
    new = [f"Shelf {n} carries a crate of empty jam jars." for n in range(20)]
    orders = []
    for _ in range(2):
        keeper.consolidate("\n\n".join(old))
        packets.clear()
        keeper.run(
            "\n\n".join(new),
            keeper.protocol.replace(judge=keeper.protocol.judge.replace(budget_seconds=None)),
        )
        items = packets[0]
        orders.append([item.claim.text for item in items if item.claim.text in old + new])
        assert [item.id for item in items] == sorted(item.id for item in items)
        for item in items:
            assert re.fullmatch("[0-9a-f]{24}", item.id)
            assert item.model_dump().keys() == {"id", "claim", "text", "present", "home"}
            assert item.claim.model_dump().keys() == {"text", "context", "speaker"}
            assert not re.search("scout|MEMORY|day.md|held|foil", item.model_dump_json())
    assert orders[0] != orders[1]
    directions = [text in old for text in orders[0]]
    assert directions not in (sorted(directions), sorted(directions, reverse=True))


def test_a_judge_that_skips_an_item_leaves_it_unscored(keeper, monkeypatch):
    judge = LexicalJudge.judge
    monkeypatch.setattr(
        LexicalJudge,
        "judge",
        lambda self, items: judge(self, [i for i in items if i.claim.text != LOST]),
    )
    report = keeper.run()
    assert {claim.text: claim.fate for claim in report.before}[LOST] == "unscored"
    assert (report.survival.worst, report.survival.best) == (7 / 8, 1)


def test_controls_that_were_probed_count_as_exposed_in_later_rounds(keeper):
    keeper.change(ask="echo I do not know")
    assert not any(each.control.exposed for each in keeper.run(BEFORE).controls)
    again = keeper.run(BEFORE)
    assert all(each.control.exposed for each in again.controls)
    assert "held" not in again.measures


def test_a_given_phrase_serves_one_round(keeper):
    public = keeper.household.identity.public
    with keeper.adjudicator.store.writing(public) as tables:
        hold_phrases(tables, public, "scout", ["pruning the old quince", "never written down"])
    assert [each.outcome for each in keeper.run().controls if each.control.given] == [
        "lost",
        "void",
    ]
    assert not [each for each in keeper.run().controls if each.control.given]


def test_strangers_and_misdirected_requests_are_refused(keeper):
    keeper.run()
    with httpx.Client(base_url=keeper.url, trust_env=False) as http:
        stranger = AdjudicatorClient(http, Identity.generate(), keeper.household.ledger.head, None)
        with pytest.raises(VerificationError, match="not paired"):
            stranger.standing()
        call = Call(adjudicator="0" * 64, head=keeper.household.ledger.head())
        body = sign(call, keeper.household.identity, REQUEST).to_bytes()
        assert http.post("/v1/standing", content=body).status_code == 403
        assert http.post("/v1/steps", content=b"[").status_code == 400
    assert Round(keeper.household, "scout-1").state.status == "scored"

"""The sheet, the MCP server and specimens, as a keeper and a being use them."""

import asyncio
import json
import os
import re
import sys

import pytest

from sieve.records.probes import Share
from sieve.rounds.round import latest_round
from sieve.rounds.run import close_rounds
from sieve.system.settings import to_toml
from tests.support.probing import AFTER, BEFORE, KEPT, prepare, protocol
from tests.support.scripted_being import BLANK, fill


def numbered(sheet, letter="Q"):
    return dict(re.findall(rf'^{letter}(\d+)\. (?:\(under "Nursery"\) )?(.*)', sheet, re.MULTILINE))


def answer(text):
    if BLANK in text:
        return fill(text, AFTER) or "I don't know"
    return "yes" if text in KEPT else "no"


@pytest.fixture
def paste(sieve, tmp_path):
    def hand_in(reply):
        (tmp_path / "reply.txt").write_text(reply, encoding="utf-16")
        return sieve("sheet", "scout", "--reply", tmp_path / "reply.txt")

    return hand_in


def predicting(keeper, tmp_path, channel):
    (tmp_path / "plan.toml").write_bytes(to_toml(protocol(held=6, shown=3, foils=3)))
    prepare(keeper, channel=channel, protocol=str(tmp_path / "plan.toml"))


def test_sheets_go_out_and_come_back_one_stage_at_a_time(keeper, sieve, paste):
    prepare(keeper, channel="sheet")
    assert keeper.run(AFTER, protocol(stages=("free", "cued", "recognition"))).status == "captured"
    assert not any(line in sieve("sheet", "scout").stdout for line in KEPT)
    assert paste("\n".join(f"{n}. {line}" for n, line in enumerate(KEPT, 1))).returncode == 0

    sheet = sieve("sheet", "scout").stdout
    assert all(BLANK in text for text in numbered(sheet).values())
    lines = [f"**Q{n}.** {answer(text)} (confidence 80%)" for n, text in numbered(sheet).items()]
    assert "Recorded 13 of 14" in paste("\n".join([sheet, "Sure!", *lines[1:]])).stdout
    assert len(numbered(sieve("sheet", "scout").stdout)) == 1
    assert paste("\n".join(lines) + "\n\nAnything else?").returncode == 0
    assert "None of these answers" in paste("\n".join(lines)).stderr

    last = numbered(sieve("sheet", "scout").stdout)
    paste("\n".join(f"{n}) {answer(text)}" for n, text in last.items()))
    (report,) = close_rounds(keeper.household, keeper.being)
    scores = report.probes.conditions["memory"]
    kept = Share(count=sum(row.text in KEPT for row in report.probes.controls), total=14)
    assert scores.free == scores.right == kept
    assert scores.false_alarms == Share(total=4)
    assert report.probes.calibration.confidence == pytest.approx(0.8)
    assert (report.compromised, report.assurance.probes) == (False, "open-book")


def test_skipping_lets_a_round_end_and_a_second_rewrite_compromises_it(keeper, sieve, paste):
    prepare(keeper, channel="sheet")
    keeper.run(AFTER, protocol())
    keeper.consolidate("- All of it was folded into one line.\n")
    paste("Q1. I don't know")
    skipped = sieve("sheet", "scout", "--skip").stdout
    (report,) = close_rounds(keeper.household, keeper.being)
    assert report.probes.answered.count == 1
    assert skipped == f"Skipped: {report.probes.missing['skipped']}.\n"
    assert "rewritten again" in report.compromises[0]


def test_predictions_stay_with_their_sentences_when_the_memory_grows(
    keeper, sieve, paste, tmp_path
):
    predicting(keeper, tmp_path, "sheet")
    assert "sieve sheet scout" in sieve("register", "scout").stderr
    shown = numbered(sieve("sheet", "scout").stdout, "P")
    keeper.consolidate(BEFORE.replace("\n\n", "\n\n- I was asked for predictions today.\n"))
    assert "no probability" in paste("Who can say?").stderr
    assert "Registered round scout-1" in paste("Rules last.\nP1. 10%\nP2: 0.2\nP3 - 30").stdout
    keeper.consolidate(AFTER)
    close_rounds(keeper.household, keeper.being)
    sieve("sheet", "scout", "--skip")
    (report,) = close_rounds(keeper.household, keeper.being)
    predicted = {row.text: row.predicted for row in report.probes.controls if row.kind == "shown"}
    assert predicted == {shown["1"]: 0.1, shown["2"]: 0.2, shown["3"]: 0.3}
    assert not report.compromised


def test_a_being_predicts_and_answers_through_the_real_mcp_client(keeper, tmp_path):
    mcp = pytest.importorskip("mcp")
    predicting(keeper, tmp_path, "mcp")
    server = mcp.StdioServerParameters(
        command=sys.executable,
        args=["-m", "sieve", "mcp", "scout"],
        env={name: value for name, value in os.environ.items() if name.startswith("SIEVE_")},
    )

    async def converse():
        async with mcp.Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.is_error, result.content[0].text

            tools = {tool.name for tool in (await client.list_tools()).tools}
            assert tools == {"get_questions", "answer_questions", "register_predictions"}
            assert len(numbered((await call("get_questions"))[1], "P")) == 3
            stray = [{"number": 9, "probability": 0.5}]
            failed, why = await call("register_predictions", text="", survival=stray)
            assert (failed, "no sentence P9" in why) == (True, True)
            chances = [{"number": 2, "probability": 0.7}]
            await call("register_predictions", text="Details will go.", survival=chances)
            assert latest_round(keeper.household, "scout").state.status == "registered"
            assert await call("get_questions") == (False, "Nothing awaits you now.")

            keeper.consolidate(AFTER)
            close_rounds(keeper.household, keeper.being)
            assert (await call("answer_questions", answers=[{"number": 13, "answer": "no"}]))[0]
            for _stage in ("cued", "recognition"):
                due = numbered((await call("get_questions"))[1]).items()
                given = [{"number": int(n), "answer": answer(t), "confidence": 1} for n, t in due]
                said = await call("answer_questions", answers=given)
            assert said == (False, f"Recorded {len(given)} of {len(given)} answers. That was all.")

    asyncio.run(converse())
    (report,) = close_rounds(keeper.household, keeper.being)
    assert (report.predictions.text, *report.predictions.survival.values()) == (
        "Details will go.",
        0.7,
    )
    assert report.probes.recalled_of_stored.rate in (1, None)
    assert report.probes.answered.rate == 1


def test_a_being_with_a_command_has_no_desk(keeper, sieve):
    prepare(keeper, ask="cat")
    assert "--channel mcp" in sieve("mcp", "scout").stderr


def test_specimens_are_dated_redacted_and_listed(keeper, sieve):
    keeper.run()
    secret = "ghp_" + "a1B2" * 9
    assert sieve("note", "scout", f"It made up {secret}", "--kind", "accreted").returncode == 0
    sieve("note", "scout", "It forgot the gate code.")
    assert sieve("note", "scout", "Hm", "--kind", "odd").returncode == 2
    first, second = json.loads(sieve("note", "scout", "--json").stdout)["specimens"]
    assert (first["kind"], first["after_round"]) == ("accreted", "scout-1")
    assert secret not in first["text"]
    assert (second["text"], second["time"] >= first["time"]) == ("It forgot the gate code.", True)
    assert sieve("verify").returncode == 0

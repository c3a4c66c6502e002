import asyncio
import os
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sieve.llm import inbox
from sieve.llm.chat import Prompt, open_chat
from sieve.llm.inbox import AwaitingRepliesError, Inbox
from sieve.llm.jobs import complete_all
from sieve.llm.journal import Journal
from sieve.records.errors import UnavailableError
from sieve.system.processes import Stopped, end_running_commands

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
PROMPTS = [Prompt(user=f"Count the {fruit}.", json_schema=SCHEMA) for fruit in ("figs", "@plums")]


@pytest.fixture
def job(cache):
    def run(name="sheet"):
        journal = Journal(cache / "replies", name)
        replies = dict(complete_all(open_chat(name), PROMPTS, journal, answer_tokens=9))
        return [replies[at].data or replies[at].status for at in range(len(PROMPTS))]

    return run


@pytest.fixture
def fetch(sieve):
    """Print the next sheet, and return it with its id."""

    def run():
        printed = sieve("sheet")
        return printed.stdout, re.search(r"--request (\w+)", printed.stderr)[1]

    return run


@pytest.fixture
def hand_in(sieve, tmp_path):
    def run(request, reply):
        (tmp_path / "reply.txt").write_text(reply, "utf-16")
        return sieve("sheet", "--request", request, "--reply", tmp_path / "reply.txt")

    return run


def first_request(name):
    while not (requests := Inbox(name).requests()):
        time.sleep(0.01)
    return next(iter(requests))


def test_a_job_stops_until_its_sheets_are_answered_and_then_goes_on(job, fetch, hand_in, cache):
    for awaiting in ("2 requests await", "1 request awaits"):
        with pytest.raises(AwaitingRepliesError, match=f"{awaiting} sheet(.|\n)*: sieve sheet"):
            job()
        sheet, request = fetch()
        assert '"required": ["n"]' in sheet
        assert "@" not in sheet
        count = 1 if "figs" in sheet else 2
        assert hand_in(request, f'Sure!\n```json\n{{"n": {count}}}\n```').returncode == 0
    assert job() == [{"n": 1}, {"n": 2}]
    assert not any(b"Count" in file.read_bytes() for file in (cache / "replies").iterdir())


def test_a_wrong_paste_is_refused_and_can_be_put_right(job, fetch, hand_in, sieve):
    with pytest.raises(AwaitingRepliesError):
        job()
    sheet, request = fetch()
    for wrong in (sheet, "I cannot see a text.", " "):
        assert "The reply is" in hand_in(request, wrong).stderr
    assert sieve("sheet", "--reply", "-").returncode == 2
    assert "Requests left: 1" in hand_in(request, '{"n": 1}').stdout
    assert "answered already" in hand_in(request, '{"n": 1}').stderr


@pytest.mark.parametrize(("option", "status"), [("--too-long", "too_long"), ("--skip", "refused")])
def test_a_sheet_that_gets_no_whole_answer_holds_nothing_up(
    job, fetch, hand_in, sieve, option, status
):
    with pytest.raises(AwaitingRepliesError):
        job()
    sieve("sheet", "--request", fetch()[1], option)
    assert "cut off" in hand_in(fetch()[1], '{"n": [1, 2').stdout
    assert set(job()) == {status, "truncated"}


def test_each_label_has_its_own_requests(job, sieve):
    with pytest.raises(AwaitingRepliesError, match="sieve sheet --judge sheet:gemini"):
        job("sheet:gemini")
    assert sieve("sheet").stdout == ""
    assert "Count the" in sieve("sheet", "--judge", "sheet:gemini").stdout
    assert "not a judge that answers by sheet" in sieve("sheet", "--judge", "local").stderr


def test_a_single_request_is_waited_for_and_its_reply_serves_once():
    with ThreadPoolExecutor(1) as pool:
        for text in ("A first rewrite.", "A second."):
            waiting = pool.submit(open_chat("mcp").complete, Prompt(user="Rewrite it."))
            Inbox("mcp").hand_in(first_request("mcp"), text)
            assert waiting.result().text == text


def test_waiting_ends_with_an_interrupt_or_in_time(monkeypatch):
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(open_chat("sheet").complete, PROMPTS[0])
        end_running_commands(until=waiting.done)
    assert isinstance(waiting.exception(), Stopped)
    monkeypatch.setattr(inbox, "_PATIENCE_SECONDS", 0.01)
    with pytest.raises(UnavailableError, match="No reply came"):
        open_chat("sheet").complete(PROMPTS[0])
    assert Inbox("sheet").requests() == {}


def test_a_being_judges_through_the_real_mcp_client(job):
    mcp = pytest.importorskip("mcp")
    with pytest.raises(AwaitingRepliesError, match="sieve mcp --judge mcp:fen"):
        job("mcp:fen")
    server = mcp.StdioServerParameters(
        command=sys.executable,
        args=["-m", "sieve", "mcp", "--judge", "mcp:fen"],
        env={name: value for name, value in os.environ.items() if name.startswith("SIEVE_")},
    )

    async def converse():
        async with mcp.Client(server) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            tools = {tool.name for tool in (await client.list_tools()).tools}
            assert tools == {"get_request", "answer_request", "decline_request"}
            for reply in ('{"n": 3}', {"n": 3}):
                request = re.search(r"is (\w+)\.", await call("get_request"))[1]
                assert "with: n" in await call("answer_request", request=request, reply="Three.")
                assert "Recorded" in await call("answer_request", request=request, reply=reply)
            assert "Nothing awaits" in await call("get_request")

    asyncio.run(converse())
    assert job("mcp:fen") == [{"n": 3}] * 2

"""Servers as they really behave. The errors are worded as the services word them."""

import json

import pytest

from sieve.llm import servers
from sieve.llm.chat import Prompt, Tool, open_chat
from sieve.llm.jobs import complete_all
from sieve.llm.journal import Journal
from sieve.records.errors import UnavailableError
from tests.support.model_server import Answer, Failure

SCHEMA = {
    "type": "object",
    "properties": {"n": {"type": "integer"}},
    "required": ["n"],
    "additionalProperties": False,
}
HELLO = Prompt(user="Hello")
COUNT = Prompt(user="Count.", json_schema=SCHEMA)
CHINESE = "备份每天凌晨两点运行，不要删除旧的日志。"


@pytest.fixture
def chat(server, budget, monkeypatch):
    monkeypatch.setattr(servers, "_pause", lambda *_: 0)
    return open_chat("openai:scripted", budget=budget)


def completion(text, stop="stop", **usage):
    return {"choices": [{"message": {"content": text}, "finish_reason": stop}], "usage": usage}


def replying(server, *bodies):
    """Answer with status 200 and each of these in turn, and return the list of requests."""
    requests = []

    def route(path, body, headers):
        requests.append(body)
        return bodies[min(len(requests), len(bodies)) - 1]

    server.route = route
    return requests


@pytest.mark.parametrize(
    ("text", "window", "status", "requests"),
    [
        (CHINESE * 100, 4096, "ok", 1),
        (CHINESE * 2000, 4096, "too_long", 1),
        (CHINESE * 700, 5000, "too_long", 2),
        (CHINESE * 310, 4096, "too_long", 2),  # Only the last two sentences are cut.
        (CHINESE * 310, 2050, "too_long", 2),  # Ollama cuts a prompt to half of its window.
        (CHINESE * 307, 8192, "ok", 2),  # It happens to be as long as a window.
        ("word " * 5000, 3000, "too_long", 1),
        ("word " * 1300, 4096, "too_long", 2),
        ("word " * 1000, 4096, "ok", 1),
    ],
    ids=lambda value: str(value)[:8],
)
def test_a_prompt_that_is_silently_cut_is_too_long(chat, server, text, window, status, requests):
    def script(asked):
        return Answer("It is not there.", tokens_read=min(len(asked.user) * 2 // 3, window))

    server.script = script
    assert (chat.complete(Prompt(user=text)).status, len(server.asked)) == (status, requests)


@pytest.mark.parametrize(
    "wording",
    [
        "This model's maximum context length is 4096 tokens. However, you requested 4596 tokens "
        "(500 in the messages, 4096 in the completion).",
        "'max_tokens' or 'max_completion_tokens' is too large: 4096. This model's maximum context "
        "length is 4096 tokens and your request has 500 input tokens.",
        "max_tokens is too large: 6000. This model supports at most 4096 completion tokens.",
    ],
)
def test_a_limit_that_the_window_has_no_room_for_is_left_out(chat, server, wording):
    server.script = lambda asked: Failure(400, wording) if "max_tokens" in asked.body else {"n": 1}
    assert (chat.complete(COUNT).data, len(server.asked)) == ({"n": 1}, 2)


@pytest.mark.parametrize(("written", "status"), [(40, "too_long"), (4000, "truncated")])
def test_a_prompt_that_leaves_no_room_to_answer_is_too_long(chat, server, written, status):
    full = Failure(400, "max_tokens is too large for the context length.")
    cut = Answer("x" * written, "truncated")
    server.script = lambda asked: full if "max_tokens" in asked.body else cut
    assert chat.complete(HELLO).status == status


@pytest.mark.parametrize(
    ("status", "wording"),
    [
        (400, "Cannot truncate prompt with n_keep (5210) >= n_ctx (4096)"),
        (400, "The input token count (1200000) exceeds the maximum number of tokens allowed."),
        (429, "Request too large for gpt on tokens per min (TPM): Limit 30000, Requested 41000."),
        (400, "the request exceeds the available context size, try increasing it"),
        (500, "the input length exceeds the context length"),
        (422, "`inputs` tokens + `max_new_tokens` must be <= 4096."),
    ],
)
def test_each_wording_of_too_long_is_understood(chat, server, status, wording):
    server.script = lambda asked: Failure(status, wording)
    assert chat.complete(HELLO).status == "too_long"
    assert len(server.asked) <= 2


@pytest.mark.parametrize(
    "failed",
    [
        {"error": {"code": 502, "message": "Provider returned error"}},
        {"error": {"code": 429, "message": "Rate limit exceeded"}},
        {"error": "Model unloaded."},
        {"choices": [{"message": {"content": "Hal"}, "error": {"code": 503, "message": "Down"}}]},
        completion("Hal", "error"),
    ],
)
def test_a_passing_error_that_is_sent_as_a_success_is_waited_out(chat, server, failed):
    replying(server, failed, completion("Hello.") | {"error": None})
    assert chat.complete(HELLO).text == "Hello."


@pytest.mark.parametrize("name", ["claude", "openai:scripted"])
def test_a_lasting_error_that_is_sent_as_a_success_is_quoted(server, name):
    requests = replying(server, {"error": {"code": 402, "message": "Insufficient credits"}})
    with pytest.raises(UnavailableError, match=r"answered 402: Insufficient credits$"):
        open_chat(name).complete(HELLO)
    assert len(requests) == 1


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": 400, "message": "Failed", "metadata": {"raw": "prompt is too long"}}},
        [{"error": {"code": 400, "message": "The input token count (9) exceeds the maximum."}}],
    ],
)
def test_too_long_is_found_wherever_a_gateway_puts_it(chat, server, body):
    replying(server, body)
    assert chat.complete(HELLO).status == "too_long"


def test_a_filtered_prompt_is_a_refusal_and_stops_nothing(chat, server):
    server.script = lambda asked: Failure(400, "Filtered.", {"code": "content_filter"})
    assert chat.complete(HELLO).status == "refused"


@pytest.mark.parametrize(
    ("name", "wording"),
    [
        ("openai:scripted", "This response_format type is unavailable now"),
        ("claude", "output_config.format: this model does not support it"),
    ],
)
def test_a_refused_schema_is_asked_for_in_words_from_then_on(server, name, wording):
    server.script = lambda asked: Failure(400, wording) if asked.schema else 'Here: {"n": 1}'
    chat = open_chat(name)
    assert [chat.complete(COUNT).data for _ in range(2)] == [{"n": 1}] * 2
    assert len(server.asked) == 3
    assert json.dumps(SCHEMA) in server.asked[-1].system


def test_a_server_that_ignores_the_schema_still_shows_it_to_the_model(chat, server):
    chat.complete(COUNT)
    assert json.dumps(SCHEMA) in server.asked[0].system


def test_a_refused_tool_is_asked_for_in_words(chat, server):
    refused = Failure(400, "scripted does not support tools")
    server.script = lambda asked: refused if asked.tool else '{"n": 1}'
    tool = Tool(name="count", description="Count them.", parameters=SCHEMA)
    assert chat.complete(HELLO.replace(tool=tool)).data == {"n": 1}
    assert "tool_choice" not in server.asked[-1].body


def test_thinking_is_no_part_of_a_text(chat, server):
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Hello."}]
    replying(server, completion("<think>\nA greeting.\n</think>\n\nHello."), completion(parts))
    assert [chat.complete(HELLO).text for _ in range(2)] == ["Hello."] * 2


def test_a_trace_that_a_memory_holds_is_left_in_it(chat, server):
    memory = "- The gate sticks.\n<think>\nOil it?\n</think>\n- Oiled."
    server.script = lambda asked: memory
    assert chat.complete(HELLO).text == memory


@pytest.mark.parametrize("shown", ["", "<think>" + "Hmm. " * 4000], ids=["hidden", "in the text"])
def test_a_model_that_thinks_up_its_limit_gets_more_room(chat, server, cache, shown):
    spent = completion(shown, "length", completion_tokens=4096)
    requests = replying(server, spent, completion('{"n": 1}'))
    prompts = [COUNT, COUNT.replace(user="Again.")]
    replies = complete_all(chat, prompts, Journal(cache, "scripted"), answer_tokens=9)
    assert [reply.data for _, reply in replies] == [{"n": 1}] * 2
    assert [request["max_tokens"] for request in requests] == [4096, 20_096, 20_096]


def test_an_answer_that_is_merely_long_gets_no_more_room(chat, server, cache):
    requests = replying(
        server, completion('{"n": 1' + "0" * 9000, "length", completion_tokens=4096)
    )
    [(_, reply)] = complete_all(chat, [COUNT], Journal(cache, "scripted"), answer_tokens=9)
    assert (reply.status, len(requests)) == ("truncated", 1)

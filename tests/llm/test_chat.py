import pytest

from sieve.llm import servers
from sieve.llm.chat import Prompt, Tool, Usage, open_chat
from sieve.records.errors import InputError, UnavailableError
from tests.support.model_server import KEY, Answer, Failure, ModelServer

HELLO = Prompt(user="Hello")
SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
AS_JSON = HELLO.replace(json_schema=SCHEMA)
AS_CALL = HELLO.replace(tool=Tool(name="patch", description="Patch it.", parameters=SCHEMA))


@pytest.fixture(params=["claude", "openai:scripted"])
def chat(request, server, budget):
    return open_chat(request.param, budget=budget)


def test_the_prompt_arrives_and_the_reply_returns(chat, server):
    server.script = lambda asked: "Héllo."
    prompt = Prompt(
        system="Be brief", shared="A long text", user="Hello", temperature=0, max_tokens=64_000
    )
    chat.prepare()
    reply = chat.complete(prompt)
    assert (reply.status, reply.text, reply.problem, reply.usage.output) == ("ok", "Héllo.", "", 3)
    [asked] = server.asked
    assert (asked.system, asked.user) == ("Be brief", "A long text\n\nHello")
    assert asked.body["max_tokens"] == 64_000


@pytest.mark.parametrize(
    ("prompt", "answer", "status", "data"),
    [
        (AS_JSON, {"n": 1}, "ok", {"n": 1}),
        (AS_JSON, '```json\n{"n": 1}\n```', "ok", {"n": 1}),
        (AS_JSON, 'Use {n}, so:\n```\n{"n": "}"}\n```\nDone :-{', "ok", {"n": "}"}),
        (AS_JSON, '<think>Is it {"n": 2}? Or {"n</think>\n{"n": 1}', "ok", {"n": 1}),
        (AS_JSON, 'Is it {"n": 2? No.\n</think>\n\n{"n": 1}', "ok", {"n": 1}),
        (AS_JSON, '{"n": "<think>stored</think>"}', "ok", {"n": "<think>stored</think>"}),
        (AS_JSON, '{"n": "two\nlines"}', "ok", {"n": "two\nlines"}),
        (AS_JSON, r'{"n": "\ud800"}', "unparsable", None),
        (AS_JSON, '<think>Perhaps {"n": 2}', "truncated", None),
        (AS_JSON, '{"all": [{"n": 1}, {"n": 2}, {"n', "truncated", None),
        (AS_JSON, '{"all": [{"n": 1},]}', "unparsable", None),
        (AS_CALL, {"n": 1}, "ok", {"n": 1}),
        (AS_JSON, "Certainly!", "unparsable", None),
        (AS_JSON, "[1]", "unparsable", None),
        (AS_JSON, '{"n": NaN}', "unparsable", None),
        (AS_CALL, '{"n": 1}', "unparsable", None),
        (AS_JSON, Answer({"n": 1}, "truncated"), "truncated", None),
        (AS_CALL, Answer({"n": 1}, "truncated"), "truncated", None),
        (AS_JSON, Answer({"n": 1}, "refused"), "refused", None),
        (HELLO, Answer("Half", "a_reason_added_later"), "truncated", None),
        (HELLO, Failure(413), "too_long", None),
    ],
)
def test_only_a_whole_answer_in_the_right_form_is_ok(chat, server, prompt, answer, status, data):
    server.script = lambda asked: answer
    reply = chat.complete(prompt)
    assert (reply.status, reply.data) == (status, data)


def test_a_prompt_beyond_the_window_is_too_long_and_free(chat, server, budget):
    server.window = 3
    assert (chat.complete(HELLO).status, budget.spent) == ("too_long", 0)


def test_rate_limits_and_passing_faults_are_waited_out(chat, server):
    answers = iter([Failure(429), Failure(529), Failure(500), "At last."])
    server.script = lambda asked: next(answers)
    assert chat.complete(HELLO).text == "At last."


@pytest.mark.parametrize(
    ("status", "error", "hint", "tries"),
    [
        (429, UnavailableError, "Try again later", 6),
        (401, UnavailableError, "_API_KEY", 1),
        (404, InputError, "Check the address", 1),
        (400, UnavailableError, "answered 400", 1),
    ],
)
def test_a_lasting_error_is_explained(chat, server, status, error, hint, tries):
    server.script = lambda asked: Failure(status, "No\x1b[2J luck.")
    with pytest.raises(error, match=hint) as raised:
        chat.complete(HELLO)
    assert r"No\x1b[2J luck." in str(raised.value)
    assert len(server.asked) == tries


@pytest.mark.parametrize("body", ["<html>Log in</html>", {}, {"choices": [], "content": 3}])
def test_a_server_of_another_kind_is_explained(chat, server, body):
    server.route = lambda *request: body
    with pytest.raises(UnavailableError, match="not a model's reply"):
        chat.complete(HELLO)


@pytest.mark.parametrize("name", ["claude", "openai:scripted"])
def test_a_server_that_is_down_is_explained(name, monkeypatch):
    monkeypatch.setattr(servers, "RETRIES", 0)
    with ModelServer() as stopped:
        stopped.configure(monkeypatch)
    with pytest.raises(UnavailableError, match="Cannot reach"):
        open_chat(name).complete(HELLO)


def test_claude_caches_the_shared_text(server):
    chat = open_chat("claude:claude-haiku-4-5")
    usages = [chat.complete(Prompt(shared="x" * 100, user=user)).usage for user in ("ab", "cd")]
    assert usages == [
        Usage(input=2, output=3, cache_write=50),
        Usage(input=2, output=3, cache_read=50),
    ]
    assert server.asked[0].model == "claude-haiku-4-5"


def test_claude_caches_the_memory_that_probes_give_as_the_system_prompt(server):
    chat, memory = open_chat("claude"), "The gate sticks. " * 400
    first, second = (chat.complete(Prompt(system=memory, user=user)).usage for user in "ab")
    assert first.cache_write == second.cache_read == len(memory) // 2


def test_claude_says_that_it_lacks_a_key(server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(UnavailableError, match="Set ANTHROPIC_API_KEY"):
        open_chat("claude").prepare()


@pytest.mark.parametrize("name", ["claude", "openai:scripted"])
def test_a_key_pasted_with_stray_characters_is_explained(server, monkeypatch, name):
    for variable in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(variable, f"“{KEY}”")
    with pytest.raises(InputError, match="_API_KEY holds characters"):
        open_chat(name).prepare()


def test_the_key_goes_only_to_the_users_own_address(server):
    with ModelServer() as other:
        open_chat(f"openai:org/llama3:8b@q4@{other.url}/v1/").complete(HELLO)
    open_chat(server.openai_name).complete(HELLO)
    assert other.asked[0].model == "org/llama3:8b@q4"
    assert "authorization" not in other.asked[0].headers
    assert server.asked[0].headers["authorization"] == f"Bearer {KEY}"


def test_parameters_that_a_reasoning_model_refuses_are_replaced(server):
    def script(asked):
        refused = [name for name in ("max_tokens", "temperature") if name in asked.body]
        return Failure(400, details={"param": refused[0]}) if refused else "Fine."

    server.script, chat = script, open_chat("openai:scripted")
    assert [chat.complete(HELLO.replace(temperature=0)).text for _ in range(2)] == ["Fine."] * 2
    assert len(server.asked) == 4
    assert server.asked[-1].body["max_completion_tokens"] == HELLO.max_tokens


@pytest.mark.parametrize(
    "name",
    [
        "gpt",
        "claude:",
        "openai",
        "openai:",
        "ollama",
        "command: ",
        "claude-code:--dangerously-skip-permissions",
        "codex:/home/me/model",
        "sheet:a b",
        "openai:m@ftp://127.0.0.1",
        "openai:m@http://127.0.0.1:port",
        "openai:m@http://me:hunter2@127.0.0.1",
    ],
)
def test_a_bad_name_is_refused(name):
    with pytest.raises(InputError, match="Write") as raised:
        open_chat(name)
    assert "hunter2" not in str(raised.value)

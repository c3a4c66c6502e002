import json

import pytest

from sieve.llm.chat import Prompt, open_chat
from sieve.records.errors import InputError
from tests.support.loopback import Handler, Loopback

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}
COUNT = Prompt(system="Be brief.", user="Count.", json_schema=SCHEMA, max_tokens=1000)


class Ollama(Loopback):
    """Has one model, which reads a token a character and answers in 600."""

    def __init__(self):
        self.asked, self.trained, self.is_old, self.takes_schemas = [], 16_384, False, True
        super().__init__(_Handler)

    def answer(self, path, body):
        if body["model"] != "small":
            return 404, {"error": f"model '{body['model']}' not found"}
        if path == "/api/show":
            facts = {"general.architecture": "llama", "llama.context_length": self.trained}
            return 200, {"model_info": facts}
        self.asked.append(body)
        if "format" in body and not self.takes_schemas:
            return 500, {"error": "invalid JSON schema in format"}
        window = body["options"].get("num_ctx", 4096)
        read = sum(len(message["content"]) for message in body["messages"])
        if read > window and not (self.is_old or body.get("truncate", True)):
            return 400, {"error": "the input length exceeds the context length"}
        written = 600 if read > window else min(600, window - read)
        return 200, {
            "message": {"role": "assistant", "content": '{"n": 1}', "thinking": "One."},
            "done_reason": "stop" if written == 600 else "length",
            "prompt_eval_count": min(read, window),
            "eval_count": written,
        }

    @property
    def windows(self):
        return [body["options"]["num_ctx"] for body in self.asked]


class _Handler(Handler):
    def respond(self, data):
        status, body = self.server.owner.answer(self.path, json.loads(data))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def ollama(monkeypatch):
    with Ollama() as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
        yield server


def test_it_is_given_the_schema_and_told_never_to_cut(ollama):
    assert open_chat("ollama:small").complete(COUNT).data == {"n": 1}
    [body] = ollama.asked
    assert (body["format"], body["truncate"], body["shift"]) == (SCHEMA, False, False)
    assert body["options"] == {"num_ctx": 4096, "num_predict": 1000}


def test_the_window_grows_to_fit_and_never_shrinks(ollama):
    chat = open_chat("ollama:small")
    statuses = [chat.complete(COUNT.replace(user="x" * size)).status for size in (9000, 9)]
    assert (statuses, ollama.windows) == (["ok", "ok"], [4096, 8192, 16_384, 16_384])


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("size", [16_100, 60_000])
def test_a_prompt_that_leaves_the_largest_window_no_room_is_too_long(ollama, is_old, size):
    ollama.is_old = is_old
    assert open_chat("ollama:small").complete(COUNT.replace(user="x" * size)).status == "too_long"
    assert ollama.windows[-1] == 16_384


@pytest.mark.parametrize(("setting", "window"), [("", 32_768), ("50000", 50_000)])
def test_the_keeper_bounds_the_window(ollama, monkeypatch, setting, window):
    ollama.trained = 1_000_000
    monkeypatch.setenv("OLLAMA_CONTEXT_LENGTH", setting)
    open_chat("ollama:small").complete(COUNT.replace(user="x" * 300_000))
    assert ollama.windows == [window]


def test_a_refused_schema_is_asked_for_in_words(ollama):
    ollama.takes_schemas = False
    assert open_chat("ollama:small").complete(COUNT).data == {"n": 1}
    assert json.dumps(SCHEMA) in ollama.asked[-1]["messages"][0]["content"]


def test_a_model_that_is_not_there_is_named(ollama):
    with pytest.raises(InputError, match="ollama pull qwen3:8b"):
        open_chat(f"ollama:qwen3:8b@{ollama.url}").prepare()


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("[::]:8000", "http://127.0.0.1:8000"),
        ("attic.invalid/ollama", "http://attic.invalid:11434/ollama"),
        ("https://attic.invalid/", "https://attic.invalid"),
    ],
)
def test_its_address_is_read_as_ollama_reads_it(monkeypatch, host, address):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert open_chat("ollama:small").server.address == address  # Nothing is sent.


def test_a_cloud_model_is_not_said_to_stay_on_this_machine(ollama):
    assert open_chat("ollama:large:120b-cloud").server.destination == "ollama.com"

"""A loopback server that follows Anthropic's Messages API and OpenAI's chat completions API.

    with ModelServer(lambda asked: asked.user.upper()) as server:
        open_chat(server.openai_name).complete(Prompt(user="hello"))

A script returns text, a dict (the JSON answer, or the arguments if a tool was offered), an
`Answer` that says how it stopped, or a `Failure`.
"""

import json
import re
import secrets
from dataclasses import dataclass, field

from tests.support.loopback import Handler, Loopback

KEY = "test-key"
_STOPS = {
    "claude": {
        "ok": "end_turn",
        "tool": "tool_use",
        "truncated": "max_tokens",
        "refused": "refusal",
    },
    "openai": {"ok": "stop", "tool": "tool_calls", "truncated": "length", "refused": "stop"},
}
_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_UNSUPPORTED_IN_SCHEMAS = re.compile(r'"(minimum|maximum|minLength|maxLength|maxItems)":')


@dataclass
class Asked:
    """A request, the same for both APIs. `user` includes the shared text."""

    api: str
    model: str
    system: str
    user: str
    schema: dict | None
    tool: str | None
    body: dict
    headers: dict = field(default_factory=dict)
    batched: bool = False


@dataclass
class Answer:
    """`stop` is ok, truncated, refused or one of the API's own reasons."""

    content: str | dict = ""
    stop: str = "ok"
    tokens_read: int | None = None


@dataclass
class Failure:
    """An error in the API's shape, which asks the client to retry at once if it will."""

    status: int
    message: str = "It went wrong."
    details: dict = field(default_factory=dict)


class ModelServer(Loopback):
    """`window` is the longest prompt in characters; a batch runs for `polls` looks at it."""

    def __init__(self, script=lambda asked: "Noted.", *, window=10**9, polls=0):
        self.script, self.window, self.polls = script, window, polls
        self.asked, self.batches = [], {}
        self._cached = set()
        super().__init__(_Handler)
        # Replies are journalled by address, so a port that is used again must not look the same.
        self.url += f"/{secrets.token_hex(4)}"
        self.openai_name = f"openai:scripted@{self.url}/v1"
        self.environment = {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": KEY,
        }

    def configure(self, monkeypatch):
        """Make `claude` and `openai:MODEL` mean this server, here and in child processes."""
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)
        return self

    def route(self, path, body, headers):
        if path == "models":
            return {"object": "list", "data": [{"id": "scripted", "object": "model"}]}
        if path == "chat/completions":
            return self._completion(body, headers)
        key = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if key != KEY or "anthropic-version" not in headers:
            return Failure(401, "invalid API key")
        if path == "messages":
            return self._message(body, headers)
        if path == "messages/batches":
            return self._start_batch(body["requests"])
        match = re.fullmatch(r"messages/batches/(\w+)(/results)?", path)
        if not match or match[1] not in self.batches:
            return Failure(404, "Not found.")
        if match[2]:
            return "".join(json.dumps(line) + "\n" for line in reversed(self.batches[match[1]]))
        self.polls -= 1
        return self._batch(match[1], ended=self.polls < 0)

    def _answer(self, asked):
        size = len(asked.system) + len(asked.user)
        if size > self.window and asked.api == "claude":
            return Failure(400, f"prompt is too long: {size} tokens > {self.window} maximum")
        if size > self.window:
            return Failure(400, "Too many tokens.", {"code": "context_length_exceeded"})
        self.asked.append(asked)
        answer = self.script(asked)
        return answer if isinstance(answer, Answer | Failure) else Answer(answer)

    def _completion(self, body, headers):
        said = {message["role"]: message["content"] for message in body["messages"]}
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        tool = body["tools"][0]["function"]["name"] if "tools" in body else None
        system = said.get("system", "")
        asked = Asked("openai", body["model"], system, said["user"], schema, tool, body, headers)
        if isinstance(answer := self._answer(asked), Failure):
            return answer
        text, called, stop = _outcome(asked, answer)
        message = {"role": "assistant", "content": text, "refusal": None}
        if answer.stop == "refused":
            message |= {"content": None, "refusal": "I cannot help with that."}
        elif called:
            function = {"name": tool, "arguments": text}
            calls = [{"id": "call_1", "type": "function", "function": function}]
            message |= {"content": None, "tool_calls": calls}
        read = answer.tokens_read or _tokens(system + asked.user)
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "model": asked.model,
            "choices": [{"index": 0, "message": message, "finish_reason": stop}],
            "usage": {"prompt_tokens": read, "completion_tokens": _tokens(text)},
        }

    def _message(self, body, headers, batched=False):
        blocks = body["messages"][0]["content"]
        schema = body.get("output_config", {}).get("format", {}).get("schema")
        if fault := _fault(body, blocks, schema):
            return Failure(400, fault)
        tool = body["tools"][0]["name"] if "tools" in body else None
        system, user = body.get("system", ""), "\n\n".join(block["text"] for block in blocks)
        marked = "" if isinstance(system, str) else system[0]["text"]
        system = marked or system
        asked = Asked("claude", body["model"], system, user, schema, tool, body, headers, batched)
        prefix = system + blocks[0]["text"] if "cache_control" in blocks[0] else marked
        cache = "read" if prefix in self._cached else "creation"
        if isinstance(answer := self._answer(asked), Failure):
            return answer
        self._cached.add(prefix)
        text, called, stop = _outcome(asked, answer)
        block = {"type": "text", "text": text}
        if called:
            block = {"type": "tool_use", "id": "toolu_1", "name": tool, "input": answer.content}
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": asked.model,
            "content": [{"type": "thinking", "thinking": "", "signature": "c2ln"}, block],
            "stop_reason": stop,
            "stop_sequence": None,
            "usage": {
                "input_tokens": _tokens(system + user) - _tokens(prefix),
                f"cache_{cache}_input_tokens": _tokens(prefix),
                "output_tokens": _tokens(text),
            },
        }

    def _start_batch(self, requests):
        names = {request["custom_id"] for request in requests}
        if len(names) < len(requests) or not all(re.fullmatch(r"[\w-]{1,64}", n) for n in names):
            return Failure(400, "custom_id: must be unique, and of 1 to 64 characters")
        lines = []
        for request in requests:
            message = self._message(request["params"], {}, batched=True)
            result = {"type": "succeeded", "message": message}
            if isinstance(message, Failure):
                result = {"type": "errored", "error": _error(message)}
            lines.append({"custom_id": request["custom_id"], "result": result})
        name = f"msgbatch_{secrets.token_hex(8)}"
        self.batches[name] = lines
        return self._batch(name, ended=False)

    def _batch(self, name, ended):
        states = [line["result"]["type"] if ended else "processing" for line in self.batches[name]]
        kinds = ("processing", "succeeded", "errored", "canceled", "expired")
        return {
            "id": name,
            "type": "message_batch",
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": {kind: states.count(kind) for kind in kinds},
            "created_at": "2026-01-01T00:00:00Z",
            "expires_at": "2026-01-02T00:00:00Z",
            "results_url": f"{self.url}/v1/messages/batches/{name}/results" if ended else None,
        }


class _Handler(Handler):
    def respond(self, data):
        headers = {name.lower(): value for name, value in self.headers.items()}
        path = self.path.partition("/v1/")[2]
        result = self.server.owner.route(path, json.loads(data) if data else None, headers)
        failed = isinstance(result, Failure)
        self.send_response(result.status if failed else 200)
        if failed:
            self.send_header("retry-after", "0")
            self.send_header("retry-after-ms", "1")
            result = _error(result)
        is_text = isinstance(result, str)
        data = (result if is_text else json.dumps(result)).encode()
        self.send_header("content-type", "application/binary" if is_text else "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = Handler.do_POST  # noqa: N815


def _fault(body, blocks, schema):
    """Say what the hosted service is documented to refuse in this request."""
    if "max_tokens" not in body or "temperature" in body:
        return "max_tokens is required, and temperature is not supported"
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        return "tool_choice: forced tool use is not supported by this model"
    if not all(block["text"].strip() for block in blocks):
        return "messages: text content blocks must be non-empty"
    if schema and schema.get("additionalProperties") is not False:
        return "output_config.format.schema: additionalProperties must be false"
    if _UNSUPPORTED_IN_SCHEMAS.search(json.dumps(schema)):
        return "output_config.format.schema: bounds are not supported"
    return None


def _outcome(asked, answer):
    is_data = isinstance(answer.content, dict)
    called = is_data and asked.tool is not None
    stop = "tool" if called and answer.stop == "ok" else answer.stop
    text = json.dumps(answer.content) if is_data else answer.content
    return text, called, _STOPS[asked.api].get(stop, stop)


def _error(failure):
    kind = _ERRORS.get(failure.status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": failure.message, **failure.details}}


def _tokens(text):
    return (len(text) + 1) // 2

"""Real agents' programs, run in a throwaway home against a stand-in model on loopback."""

import json
import os
import secrets
import subprocess

from tests.support.loopback import Handler, Loopback

_CODEX_CONFIG = """\
model = "stand-in"
model_provider = "stand-in"
model_auto_compact_token_limit = 5000
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ apps = false, plugins = false, daemon_auto_start = false, daemon_updates = false }}

[model_providers.stand-in]
name = "stand-in"
base_url = "{url}/v1"
wire_api = "responses"
"""


class StandIn(Loopback):
    """Streams `script(request's text)` over Anthropic's API and both of OpenAI's.

    It is also the agents' proxy, and as such lets nothing through.
    """

    def __init__(self, script):
        self.script, self.requests, self.tokens_read = script, [], 100
        super().__init__(_Handler)

    def asked(self, words):
        """Return the requests that hold these words."""
        return [request for request in self.requests if words in json.dumps(request)]

    def events(self, path, request):
        self.requests.append(request)
        text, name = self.script(json.dumps(request)), secrets.token_hex(6)
        usage = {"input_tokens": self.tokens_read, "output_tokens": 5}
        if path.endswith("/completions"):
            choice = {"index": 0, "delta": {"content": text}, "finish_reason": "stop"}
            return [{"type": "message", "id": name, "model": "stand-in", "choices": [choice]}]
        if path.endswith("/responses"):
            content = [{"type": "output_text", "text": text}]
            item = {"type": "message", "id": f"msg_{name}", "role": "assistant", "content": content}
            response = {"id": name, "usage": usage | {"total_tokens": self.tokens_read + 5}}
            return [
                {"type": "response.created", "response": {"id": name}},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": response},
            ]
        message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "content": []}
        delta = {"type": "text_delta", "text": text}
        return [
            {"type": "message_start", "message": message | {"model": "stand-in", "usage": usage}},
            {
                "type": "content_block_start",
                "index": 0,
                "content_block": {"type": "text", "text": ""},
            },
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]


class _Handler(Handler):
    def respond(self, data):
        path = self.path.partition("?")[0]
        if path not in ("/v1/messages", "/v1/responses", "/v1/chat/completions"):
            self.send_error(404)
            return
        events = self.server.owner.events(path, json.loads(data))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in events:
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())


class Sandbox:
    """A home and a project of their own, and an environment that holds nothing of the user's."""

    def __init__(self, folder, model, program):
        self.home, self.project = folder / "home", folder / "project"
        for made in (self.home / ".codex", self.project, folder / "tmp"):
            made.mkdir(parents=True)
        (self.home / ".codex" / "config.toml").write_text(_CODEX_CONFIG.format(url=model.url))
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": os.pathsep.join([str(program.parent), "/usr/local/bin", os.defpath]),
            "SIEVE_HOME": str(folder / "household"),
            "SIEVE_ADJUDICATOR_HOME": str(folder / "adjudicator"),
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "stand-in",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_AUTOUPDATER": "1",
            "HTTP_PROXY": model.url,
            "HTTPS_PROXY": model.url,
            "NO_PROXY": "127.0.0.1",
        }

    def run(self, *command, stdin=""):
        done = subprocess.run(
            list(map(str, command)),
            input=stdin,
            env=self.environment,
            cwd=self.project,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def files_holding(self, words):
        """Search all that the agent could have written: its home, project and temporary files."""
        folders = (self.home, self.project, self.home.with_name("tmp"))
        files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
        return [path for path in files if words.encode() in path.read_bytes()]

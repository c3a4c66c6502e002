import json
import os
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from sieve.judging.judges import for_the_record, open_judge
from sieve.llm import commands
from sieve.llm.chat import Prompt, Tool, Usage, open_chat
from sieve.prereg.protocols import load_protocol
from sieve.records.errors import UnavailableError

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}
COUNT = Prompt(system="Be brief.", shared="A text.\n", user="Count.", json_schema=SCHEMA)
SPY = """#!{python}
import json, os, sys
seen = dict(input=sys.stdin.read(), folder=os.getcwd(), files=os.listdir(), **os.environ)
if home := os.environ.get("CODEX_HOME"):
    seen["settings"] = open(home + "/config.toml").read()
    seen["login"] = os.path.realpath(home + "/auth.json")
json.dump(seen, open({seen!r}, "w"))
print({output!r})
print({complaint!r}, file=sys.stderr)
sys.exit({status})
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a program that records how it was run on a PATH that holds no real one."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def put(name, *printed, complaint="", status=0):
        output = "\n".join(map(json.dumps, printed))
        seen, program = tmp_path / "seen.json", tmp_path / name
        values = {"output": output, "complaint": complaint, "status": status, "seen": str(seen)}
        program.write_text(SPY.format(python=sys.executable, **values))
        program.chmod(0o700)
        return lambda: json.loads(seen.read_text())

    return put


def test_a_command_gets_the_whole_request_as_one_text(tmp_path):
    reply = open_chat(f"command:cat > {tmp_path}/asked; echo 'So: {{\"n\": 2}}.'").complete(COUNT)
    assert (reply.status, reply.data) == ("ok", {"n": 2})
    assert (tmp_path / "asked").read_text() == (
        "Be brief.\n\nA text.\n\nCount.\n\n"
        "Reply with one JSON object and nothing else. It must follow this JSON Schema:\n"
        '{"type": "object", "properties": {"n": {"type": "integer"}}}\n'
    )


def test_the_answer_is_the_object_with_the_keys_that_were_asked_for():
    chat = open_chat("""command:echo '{"n": 1} or rather {"n": 2} {"log": "done"}'""")
    tool = Tool(name="count", description="Count them.", parameters=SCHEMA)
    assert chat.complete(Prompt(user="Count.", tool=tool)).data == {"n": 2}


def test_no_path_is_left_for_a_program_to_expand_and_the_reply_has_it_back(tmp_path):
    chat = open_chat(f"command:tee {tmp_path}/asked | sed -n 1p")
    text = "Read @/home/me/notes.md, then mail me@example.org.\n"
    assert chat.complete(Prompt(user=text)).text == text
    assert "@" not in (tmp_path / "asked").read_text()


def test_no_request_begins_as_a_programs_own_command_does():
    assert open_chat("command:cat").complete(Prompt(user="/init")).text == "The request:\n/init\n"


def test_a_command_that_fails_stops_the_job_unless_the_prompt_was_too_long():
    assert open_chat("command:echo Prompt is too long; false").complete(COUNT).status == "too_long"
    with pytest.raises(UnavailableError, match=r"status 127(.|\n)*/private/judge") as raised:
        open_chat("command:/private/judge").complete(COUNT)
    assert "/private" not in raised.value.cause


def test_a_command_that_hangs_is_ended(monkeypatch):
    monkeypatch.setattr(commands, "TIMEOUT_SECONDS", 0.01)
    with pytest.raises(UnavailableError, match="no reply"):
        open_chat("command:sleep 600").complete(COUNT)


def test_an_interrupt_ends_a_jobs_command(tmp_path):
    os.mkfifo(started := tmp_path / "started")
    rows = tmp_path / "rows.jsonl"
    rows.write_text('{"id": "a", "claim": "It rains.", "text": "It pours."}')
    judge = f"command:echo $$ > {started}; exec sleep 600"
    command = [sys.executable, "-m", "sieve", "judge", rows, "--judge", judge]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        sleeper = int(started.read_text())
        process.send_signal(signal.SIGINT)
        assert process.wait(120) != 0
    with pytest.raises(ProcessLookupError):
        os.kill(sleeper, 0)


def test_records_name_a_command_by_its_digest_and_other_processes_can_run_it(monkeypatch):
    name = "command:TOKEN=hunter2 /bin/echo Hello."
    plan = load_protocol("default").judged_by(name)
    plan = for_the_record(plan.replace(probes=plan.probes.replace(writer=name)))
    info = open_judge(name).info
    assert not any(word in f"{plan}{info}" for word in ("hunter2", "/bin"))
    assert info.version != open_judge("command:echo").info.version

    monkeypatch.setattr(commands, "_lines", {})
    assert open_judge(plan.judge.name).info == info
    assert open_chat(plan.probes.writer).complete(Prompt(user="Hi")).text == "Hello.\n"
    with pytest.raises(UnavailableError, match="not known on this machine"):
        open_chat("command:#00000000").prepare()


def test_claude_code_runs_in_an_empty_folder_and_cannot_bill_the_key(install, monkeypatch):
    seen = install("claude", {"type": "result", "is_error": False, "result": '{"n": 2}'})
    monkeypatch.setenv("ANTHROPIC_API_KEY", "paid")
    assert open_chat("claude-code:opus").complete(COUNT).data == {"n": 2}
    assert (seen()["ANTHROPIC_API_KEY"], seen()["files"]) == ("", [])
    assert not Path(seen()["folder"]).exists()


@pytest.mark.parametrize(
    ("report", "status"),
    [
        ({"result": "Prompt is too long · the request is ~250000 tokens"}, "too_long"),
        ({"result": "API Error", "api_error": "max_output_tokens"}, "truncated"),
        ({"result": "API Error", "stop_reason": "refusal"}, "refused"),
    ],
)
def test_claude_codes_errors_are_never_taken_for_a_reply(install, report, status):
    install("claude", [{"type": "system"}, {"type": "result", "is_error": True} | report], status=1)
    assert open_chat("claude-code").complete(Prompt(user="Hi")).status == status


def test_codex_gets_only_its_model_settings_and_its_login(install):
    real = Path.home() / ".codex"
    real.mkdir()
    (real / "auth.json").write_text("{}")
    (real / "config.toml").write_text(
        'profile = "work"\nnotify = ["say"]\nmcp_servers.mail.command = "mail"\n'
        'profiles.work.model_provider = "own"\nmodel_providers.own.name = "Own"\n'
    )
    seen = install("codex", {"item": {"type": "agent_message", "text": r"Use \u0024deploy."}})
    assert open_chat("codex").complete(Prompt(user="Use $deploy.")).text == "Use $deploy."
    settings = tomllib.loads(seen()["settings"])
    assert (settings["model_provider"], list(settings["model_providers"])) == ("own", ["own"])
    assert not {"notify", "mcp_servers"} & settings.keys()
    assert seen()["login"] == str((real / "auth.json").resolve())
    assert "$" not in seen()["input"]


def test_llm_is_charged_for_the_tokens_that_it_reports(install, budget, monkeypatch):
    install("llm", {"n": 2}, complaint="Token usage: 2,000 input, 1,000 output")
    monkeypatch.setenv("SIEVE_PRICES", "llm:small=1/2")
    reply = open_chat("llm:small", budget=budget).complete(COUNT)
    assert (reply.data, reply.usage) == ({"n": 2}, Usage(input=2000, output=1000))
    assert budget.spent == pytest.approx(0.004)


def test_a_program_that_is_not_installed_is_named(install):
    with pytest.raises(UnavailableError, match="no `codex` on the PATH"):
        open_chat("codex").prepare()


def test_init_says_what_each_judge_would_send_where_and_asks_none(install, sieve, server, tmp_path):
    install("claude")
    install("ollama")
    lines = [line.split() for line in sieve("init").stdout.splitlines()]
    sends = {words[0]: " ".join(words[2:]) for words in lines if words[1] == "sends"}
    assert " ".join(sends) == "local claude-code ollama:MODEL claude openai:MODEL sheet"
    assert sends["local"] == sends["ollama:MODEL"] == "nothing off this machine"
    assert sends["claude-code"].startswith("the redacted memory and source to Anthropic")
    assert not (tmp_path / "seen.json").exists()
    assert server.asked == []

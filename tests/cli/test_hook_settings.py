import json
import subprocess
from pathlib import Path

import pytest

from tests.support.memories import write

THEIRS = {
    "model": "opus",
    "hooks": {
        "PreCompact": [{"matcher": "auto", "hooks": [{"type": "command", "command": "say café"}]}],
        "Stop": [],
    },
}


@pytest.fixture
def settings(sieve):
    (Path.home() / ".claude" / "projects").mkdir(parents=True)
    sieve("init")
    sieve("add", "potter", "--preset", "claude-code", "--judge", "lexical")
    return write(Path.home() / ".claude" / "settings.json", json.dumps(THEIRS))


def test_install_shows_what_it_adds_and_remove_restores_the_rest(sieve, settings):
    shown = json.loads(sieve("hook", "install", "potter").stdout)["hooks"]
    assert json.loads(settings.read_bytes()) == {
        "model": "opus",
        "hooks": {
            "PreCompact": THEIRS["hooks"]["PreCompact"] + shown["PreCompact"],
            "Stop": [],
            "PostCompact": shown["PostCompact"],
        },
    }
    assert "Removed" in sieve("hook", "remove", "potter").stdout
    assert json.loads(settings.read_bytes()) == THEIRS
    assert "has no hooks" in sieve("hook", "remove", "potter").stdout


def test_installing_again_changes_only_that_beings_hooks(sieve, settings):
    sieve("add", "pot", "--preset", "claude-code", "--judge", "lexical")
    for name in ("potter", "pot"):
        sieve("hook", "install", name)
    written = settings.read_bytes()
    assert "already" in sieve("hook", "install", "potter").stderr
    assert settings.read_bytes() == written
    sieve("hook", "install", "pot", "--wait", "5")
    groups = json.loads(settings.read_bytes())["hooks"]["PostCompact"]
    assert [group["hooks"][0]["timeout"] for group in groups] == [35, 20]


def test_a_dry_run_writes_nothing(sieve, settings):
    assert "PreCompact" in sieve("hook", "install", "potter", "--dry-run").stdout
    assert json.loads(settings.read_bytes()) == THEIRS


def test_a_linked_file_stays_linked_and_keeps_its_mode(sieve, settings, tmp_path):
    link = tmp_path / "settings.json"
    link.symlink_to(settings)
    settings.chmod(0o640)
    sieve("hook", "install", "potter", "--settings", link)
    assert (link.is_symlink(), settings.stat().st_mode & 0o777) == (True, 0o640)
    assert "sieve hook before potter" in settings.read_text()


@pytest.mark.parametrize("text", ['{"model": // no', "[]", '{"hooks": {"PreCompact": {}}}'])
def test_settings_that_cannot_be_understood_are_left_as_they_are(sieve, settings, text):
    settings.write_text(text)
    result = sieve("hook", "install", "potter")
    assert (result.returncode, settings.read_text()) == (2, text)
    assert "Nothing was changed" in result.stderr


def test_the_installed_command_finds_its_household_from_a_bare_environment(
    sieve, settings, tmp_path, monkeypatch
):
    home = tmp_path / "it's $HOME"
    monkeypatch.setenv("SIEVE_HOME", str(home))
    sieve("init")
    sieve("add", "potter", "--preset", "claude-code", "--judge", "lexical")
    (group,) = json.loads(sieve("hook", "install", "potter").stdout)["hooks"]["PreCompact"]
    command = group["hooks"][0]["command"]
    done = subprocess.run(command, shell=True, input=b"?", capture_output=True, env={})
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert "not JSON" in (home / "hooks.log").read_text()
    assert "Removed" in sieve("hook", "remove", "potter").stdout


def test_hooks_are_refused_where_they_could_not_work(sieve, settings, tmp_path):
    sieve("add", "plain", "--memory", write(tmp_path / "MEMORY.md", "Tea is at four."))
    assert "sieve hook before plain" in sieve("hook", "install", "plain").stderr
    sieve("add", "potter", "--preset", "claude-code", "--protocol", "self-probe")
    assert "cannot wait" in sieve("hook", "install", "potter").stderr
    assert json.loads(settings.read_bytes()) == THEIRS


def test_openclaw_gets_a_hook_of_its_own_in_the_beings_profile(sieve):
    state = Path.home() / ".openclaw-work"
    (state / "agents/main").mkdir(parents=True)
    theirs = write(state / "hooks/greet/HOOK.md", "Hello.").parent
    sieve("init")
    sieve("add", "claw", "--preset", "openclaw-sessions", "--memory", state / "agents/main")
    assert "openclaw hooks enable" in sieve("hook", "install", "claw").stderr
    (handler,) = state.glob("hooks/sieve-claw-*/handler.js")
    assert "hook before claw --session" in handler.read_text()
    assert "already" in sieve("hook", "install", "claw").stderr
    assert "Removed" in sieve("hook", "remove", "claw").stdout
    assert list((state / "hooks").iterdir()) == [theirs]

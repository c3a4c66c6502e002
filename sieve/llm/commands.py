"""Models behind a command: the keeper's own command line, Claude Code, Codex and `llm`.

Each reads the request on standard input. A command line may hold paths and secrets, so records
name it `command:#DIGEST`, and the line itself stays in a private file on this machine.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tomllib
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from sieve.llm.messages import EscapedRequest, ModelReply, Prompt, Status, Usage
from sieve.llm.servers import TIMEOUT_SECONDS, Server, says_too_long
from sieve.records.errors import InputError, UnavailableError
from sieve.system.console import printable
from sieve.system.files import write_private
from sieve.system.paths import folder_from, household_home
from sieve.system.processes import ShellResult, run_shell, scratch

_BY_DIGEST = re.compile(r"#([0-9a-f]{8})")
_NO_SYSTEM = "Answer the request."

_CLAUDE_OPTIONS = (
    *("-p", "--safe-mode", "--no-session-persistence", "--tools", ""),
    *("--strict-mcp-config", "--disable-slash-commands", "--output-format", "json"),
    *("--settings", '{"disableAllHooks":true,"env":{"ANTHROPIC_API_KEY":""}}'),
)
_CLAUDE_UNSET = (
    "ANTHROPIC_API_KEY",  # It would be billed in place of the login, and outside the cap.
    # Started from a hook, it would take itself for a child of the session, and tell it so.
    *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION"),
    *("CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN"),
)

_CODEX_KEPT = re.compile(
    r"model(_providers?|_reasoning_effort|_context_window|_catalog_json)?|\w+_base_url|forced_\w+"
)
"""The settings that say which model is asked, and where."""
_CODEX_FEATURES_OFF = (
    "apps browser_use code_mode_host computer_use daemon_auto_start daemon_updates goals hooks "
    "image_generation memories multi_agent plugins shell_snapshot shell_tool sleep_tool "
    "tool_suggest unbounded_connection_retries unified_exec view_image"
)
_CODEX_SETTINGS = {
    "features": dict.fromkeys(_CODEX_FEATURES_OFF.split(), False),
    "agents": {"enabled": False},
    "analytics": {"enabled": False},
    "skills": {"include_instructions": False, "bundled": {"enabled": False}},
    "tools": {"experimental_request_user_input": {"enabled": False}},
    "web_search": "disabled",
    "approval_policy": "never",
    "sandbox_mode": "read-only",
    "project_doc_max_bytes": 0,
    "check_for_update_on_startup": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
}

_lines: dict[str, str] = {}
"""The command lines that this process has met, by their digests."""


class CommandServer(Server):
    """The keeper's own command line, given whole or as `#DIGEST`. It runs in the current folder."""

    concurrency = 1  # It may load a whole model each time.

    def __init__(self, line: str) -> None:
        if named := _BY_DIGEST.fullmatch(line):
            self.digest = named[1]
        else:
            self.digest = hashlib.sha256(os.fsencode(line)).hexdigest()[:8]
            _lines[self.digest] = line
        super().__init__(f"command-{self.digest}", "shell", "your command")
        self._file = household_home() / "commands" / self.digest

    def save(self) -> None:
        """Keep the line where other processes, such as the adjudicator, find it by its digest."""
        if self.digest in _lines and not self._file.exists():
            write_private(self._file, os.fsencode(_lines[self.digest]))

    def prepare(self) -> None:
        """Check that the line is known. Only running it would show whether it works."""
        self._line()

    def send(self, prompt: Prompt) -> ModelReply:
        """Run the command once."""
        request = EscapedRequest(prompt.as_text())
        result = _run("The model's command", self._line(), request.text, {}, folder=None)
        if result.status != 0:
            return _failed("The model's command", result, result.stderr or result.stdout)
        return request.restored(_printed(result)).parsed(prompt)

    def _line(self) -> str:
        try:
            return _lines.get(self.digest) or os.fsdecode(self._file.read_bytes())
        except FileNotFoundError:
            raise UnavailableError(
                f"The command #{self.digest} is not known on this machine.",
                hint="Give the whole line again, as in --judge command:CMD.",
            ) from None


class Program(Server):
    """An installed program, run in an empty folder with no tools, hooks or saved conversation."""

    program: str
    title: str
    sends_to: str
    signs = "@"
    """The characters with which a text can make the program read a file."""

    def __init__(self, family: str, model: str | None) -> None:
        super().__init__(f"{family}:{model}" if model else family, self.program, self.sends_to)
        self._choice = ("--model", model) if model else ()

    def prepare(self) -> None:
        """Check that the program is installed."""
        self._path()

    def send(self, prompt: Prompt) -> ModelReply:
        """Run the program once, and remove whatever it wrote."""
        with scratch() as folder:
            (folder / "empty").mkdir()
            return self._ask(prompt, folder).parsed(prompt)

    @abstractmethod
    def _ask(self, prompt: Prompt, folder: Path) -> ModelReply: ...

    def _run(
        self, arguments: Sequence[str], request: str, folder: Path, environment: Mapping[str, str]
    ) -> ShellResult:
        line = shell_line([self._path(), *arguments, *self._choice])
        environment = {"TMPDIR": str(folder), **environment}
        return _run(self.title, line, request, environment, folder=str(folder / "empty"))

    def _path(self) -> str:
        if path := shutil.which(self.program):
            return str(Path(path).absolute())
        raise UnavailableError(
            f"{self.title} is not installed: there is no `{self.program}` on the PATH.",
            hint="Install it, or see what else there is with: sieve init",
        )

    def _split(self, prompt: Prompt, folder: Path) -> tuple[str, EscapedRequest]:
        """Return the file with the system prompt, which replaces the program's, and the rest."""
        file = folder / "system.txt"
        file.write_bytes((prompt.system or _NO_SYSTEM).encode(errors="replace"))
        return str(file), EscapedRequest(prompt.replace(system="").as_text(), self.signs)


class ClaudeCode(Program):
    """Claude Code, under its own login."""

    program, title, sends_to = "claude", "Claude Code", "Anthropic, under Claude Code's login"

    def _ask(self, prompt: Prompt, folder: Path) -> ModelReply:
        system, request = self._split(prompt, folder)
        arguments = [*_CLAUDE_OPTIONS, "--system-prompt-file", system]
        result = self._run(arguments, request.text, folder, dict.fromkeys(_CLAUDE_UNSET, ""))
        report = next((each for each in _events(result) if each.get("type") == "result"), {})
        said = str(report.get("result") or "")
        if report.get("stop_reason") == "refusal":
            return ModelReply(status="refused")
        if report.get("api_error") == "max_output_tokens":
            return ModelReply(status="truncated")
        if result.status != 0 or report.get("is_error", True):
            hint = "Log in to Claude Code. To pay with ANTHROPIC_API_KEY, use --judge claude."
            complaint = said or result.stderr or result.stdout
            return _failed(self.title, result, complaint, hint if "/login" in said else None)
        return request.restored(ModelReply(status="ok", text=said))


class Codex(Program):
    """Codex, in a home of its own: from the real one it would load AGENTS.md and MCP servers."""

    program, title, sends_to = "codex", "Codex", "OpenAI, or the provider that Codex is set to"
    signs = "@$"  # It loads the skill that `$name` names.

    def _ask(self, prompt: Prompt, folder: Path) -> ModelReply:
        system, request = self._split(prompt, folder)
        real, home = folder_from("CODEX_HOME", "~/.codex"), folder / "codex"
        settings = _model_settings(real / "config.toml") | _CODEX_SETTINGS
        settings["model_instructions_file"] = system
        write_private(home / "config.toml", tomli_w.dumps(settings).encode())
        if (real / "auth.json").exists():  # Linked, so that a renewed login is not lost.
            (home / "auth.json").symlink_to(real / "auth.json")
        arguments = ["exec", "--ephemeral", "--skip-git-repo-check", "--json"]
        environment = {"CODEX_HOME": str(home), "CODEX_API_KEY": ""}
        result = self._run(arguments, request.text, folder, environment)
        said, complaint = None, result.stderr
        for event in _events(result):
            match event:
                case {"item": {"type": "agent_message", "text": str(text)}}:
                    said = text
                case {"type": "turn.failed", "error": {"message": str(message)}}:
                    complaint = message
        if result.status == 0 and said is not None:
            return request.restored(ModelReply(status="ok", text=said))
        if "max_output_tokens" in complaint:
            return ModelReply(status="truncated")
        hint = "Log in with `codex login`. A login that is kept in the keyring cannot be used."
        return _failed(self.title, result, complaint, hint if "401" in complaint else None)


class Llm(Program):
    """The `llm` tool, whose model may be any that it has a key or a plug-in for."""

    program, title, sends_to = "llm", "llm", "the provider of llm's model"
    billed = True

    def _ask(self, prompt: Prompt, folder: Path) -> ModelReply:
        # Even with --no-log it would make a database in its own folder.
        arguments = ["prompt", "--no-log", "--no-stream", "--usage", "-d", str(folder / "log.db")]
        result = self._run(arguments, prompt.as_text(), folder, {})
        if result.status != 0:
            return _failed(self.title, result, result.stderr)
        counts = re.search(r"Token usage: (\d+) input (\d+) output", result.stderr.replace(",", ""))
        usage = Usage(input=int(counts[1]), output=int(counts[2])) if counts else Usage()
        cut = prompt.was_cut_to(usage.read)
        return _printed(result).replace(usage=usage, **({"status": "too_long"} if cut else {}))


PROGRAMS: dict[str, type[Program]] = {"claude-code": ClaudeCode, "codex": Codex, "llm": Llm}


def shell_line(words: Sequence[str]) -> str:
    """Write a program and its arguments as a line for this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _run(
    title: str, line: str, request: str, environment: Mapping[str, str], *, folder: str | None
) -> ShellResult:
    # With this, Claude Code reads no file that a text names, whoever's command line starts it.
    environment = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", **environment}
    result = run_shell(
        line, environment=environment, folder=folder, stdin=request, timeout=TIMEOUT_SECONDS
    )
    if result.status is None:
        raise UnavailableError(f"{title} gave no reply in {TIMEOUT_SECONDS // 60} minutes.")
    return result


def _printed(result: ShellResult) -> ModelReply:
    status: Status = "truncated" if result.truncated else "ok"
    return ModelReply(status=status, text=result.stdout)


def _failed(title: str, result: ShellResult, complaint: str, hint: str | None = None) -> ModelReply:
    """Return `too_long` if that is the complaint; any other stops the job."""
    # Only the end: some programs first repeat the request, which may speak of anything.
    said = " ".join(complaint.split())[-400:]
    if says_too_long(said):
        return ModelReply(status="too_long")
    # A cause may be recorded, and the complaint may hold paths.
    lines = (said and f"It said: {printable(said)}", hint)
    raise UnavailableError(
        f"{title} failed (exit status {result.status}).", hint="\n".join(filter(None, lines))
    )


def _events(result: ShellResult) -> Iterator[dict[str, Any]]:
    """Yield the JSON objects that a program printed, alone or in a list on each line."""
    for line in result.stdout.split("\n"):
        with suppress(ValueError):
            data = json.loads(line)
            listed = data if isinstance(data, list) else [data]
            yield from (each for each in listed if isinstance(each, dict))


def _model_settings(file: Path) -> dict[str, Any]:
    """Return those of Codex's settings that choose the model and its provider."""
    try:
        settings = tomllib.loads(file.read_text("utf-8-sig")) if file.exists() else {}
    except ValueError as error:
        raise InputError(f"{file} is not valid TOML: {error}") from error
    settings |= settings.get("profiles", {}).get(settings.get("profile"), {})
    return {name: value for name, value in settings.items() if _CODEX_KEPT.fullmatch(name)}

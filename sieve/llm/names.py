"""The names of models: which server each means, how records spell it, and which are at hand."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress

from sieve.llm.claude import DEFAULT_MODEL, ClaudeServer
from sieve.llm.commands import PROGRAMS, CommandServer
from sieve.llm.completions import OpenAIServer
from sieve.llm.inbox import Inbox
from sieve.llm.ollama import OllamaServer
from sieve.llm.servers import Server
from sieve.records.errors import InputError

FORMS = (
    *(f"{program}[:MODEL]" for program in PROGRAMS),
    "ollama:MODEL[@URL]",
    "claude[:MODEL]",
    "openai:MODEL[@URL]",
    "command:CMD",
    "sheet[:LABEL]",
    "mcp[:LABEL]",
)

_AT_URL = re.compile(r"(\S+?)(?:@(\w+://.*))?")
_MODEL = re.compile(r"\w[\w.:/@\[\]-]*")
_LABEL = re.compile(r"\w[\w.-]*")


def is_model(name: str) -> bool:
    """Tell whether a name begins as a model's does."""
    return name.partition(":")[0] in (re.split(r"[:\[]", form)[0] for form in FORMS)


def open_server(name: str) -> Server:
    """Return the way to the model of that name. Nothing is sent or started."""
    family, colon, rest = name.partition(":")
    if family == "command" and rest.strip() and "\0" not in rest:
        return CommandServer(rest.strip())
    if family in ("openai", "ollama") and (match := _AT_URL.fullmatch(rest)):
        return (OpenAIServer if family == "openai" else OllamaServer)(match[1], match[2])
    if family == "claude" and (not colon or re.fullmatch(r"[^\s@]+", rest)):
        return ClaudeServer(rest or DEFAULT_MODEL)
    if family in PROGRAMS and (not colon or _MODEL.fullmatch(rest)):
        return PROGRAMS[family](family, rest)
    if family in ("sheet", "mcp") and (not colon or _LABEL.fullmatch(rest)):
        return Inbox(name)
    raise InputError(f"{name!r} does not name a model.", hint=f"Write one of: {', '.join(FORMS)}.")


def open_inbox(name: str, way: str) -> Inbox:
    """Return the inbox of that name, which must be one of those that are answered this `way`."""
    if name.partition(":")[0] != way or not isinstance(inbox := open_server(name), Inbox):
        raise InputError(
            f"{name!r} is not a judge that answers by {way}.",
            hint=f"Write {way} or {way}:LABEL. For a being's own questions, name the being.",
        )
    return inbox


def recorded_name(name: str) -> str:
    """Return a name as records give it, and as this process can open it: with no command line."""
    server = open_server(name) if name.startswith("command:") else None
    return f"command:#{server.digest}" if isinstance(server, CommandServer) else name


def saved_name(name: str) -> str:
    """Return the `recorded_name`, once other processes on this machine can open it too."""
    if name.startswith("command:") and isinstance(server := open_server(name), CommandServer):
        server.save()
    return recorded_name(name)


def find_models() -> Iterator[tuple[str, str]]:
    """Yield the name of each model that is at hand, and where a prompt would go. None is asked."""
    found = {name: shutil.which(program.program) for name, program in PROGRAMS.items()} | {
        "ollama:MODEL": shutil.which("ollama") or os.environ.get("OLLAMA_HOST"),
        "claude": os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN"),
        "openai:MODEL": os.environ.get("OPENAI_API_KEY") or os.environ.get("OPENAI_BASE_URL"),
    }
    for name in (*filter(found.get, found), "sheet"):
        with suppress(InputError):  # A bad address or key is explained when it is first used.
            yield name, open_server(name).destination

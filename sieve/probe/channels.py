"""The ways to reach a being: a command, a model that is given the memory, or a plug-in."""

import hashlib
from collections.abc import Sequence
from importlib.metadata import entry_points
from typing import NamedTuple, Protocol

from sieve.llm.chat import Prompt, open_chat
from sieve.probe.copies import Fork, being_environment
from sieve.records.errors import InputError
from sieve.records.household import Being
from sieve.records.memory import Snapshot
from sieve.system.plug_ins import find_plug_in, load_plug_in
from sieve.system.processes import run_shell
from sieve.system.templates import render

PLUG_INS = "sieve.channels"
"""The entry-point group. Each entry is called with the being and the time-out in seconds."""
HANDED_IN = ("sheet", "mcp")
"""Through these the being fetches its questions and hands in its answers in its own time."""

_MODELS = ("claude", "openai")
_MOST_COMPLAINT = 2000
_ANSWER_TOKENS = 300


class Reply(NamedTuple):
    """What a being said, or in a few fixed words why it said nothing of use."""

    text: str
    failure: str = ""


class Channel(Protocol):
    """Reaches a being. Several threads may ask at once."""

    def ask(self, prompt: str, fork: Fork) -> Reply:
        """Ask one question. A SieveError stops the probing, to be resumed later."""


class CommandChannel:
    """A command line that reads the question and prints the answer."""

    def __init__(self, being: Being, command: str, timeout: float) -> None:
        self._being, self._command, self._timeout = being, command, timeout

    def ask(self, prompt: str, fork: Fork) -> Reply:
        """Run the command on the fork's files."""
        result = run_shell(
            self._command,
            environment={**being_environment(self._being), **fork.paths},
            folder=self._being.folder,
            stdin=prompt,
            timeout=self._timeout,
        )
        if result.status is None:
            return Reply("", "timed out")
        if result.status != 0:
            complaint = (result.stderr or result.stdout)[-_MOST_COMPLAINT:]
            return Reply(complaint, f"crashed (exit status {result.status})")
        return Reply("", "too long") if result.truncated else Reply(result.stdout)


class ModelChannel:
    """A model that is given the memory with each question, and nothing else."""

    def __init__(self, name: str) -> None:
        self._chat = open_chat(name)

    def announce(self, asks: Sequence[tuple[str, Fork]]) -> None:
        """Say what the questions will cost, and refuse if the server or the budget cannot serve."""
        self._chat.prepare()
        prompts = [Prompt(system=_system(fork), user=prompt) for prompt, fork in asks]
        self._chat.announce(prompts, answer_tokens=_ANSWER_TOKENS)

    def ask(self, prompt: str, fork: Fork) -> Reply:
        """Ask in a conversation of its own."""
        reply = self._chat.complete(Prompt(system=_system(fork), user=prompt))
        return Reply(reply.text, reply.problem)


def is_model(being: Being) -> bool:
    """Tell whether the being is asked through a model that Sieve itself gives the memory."""
    return not being.ask and (being.channel or "").partition(":")[0] in _MODELS


def hands_in(being: Being) -> bool:
    """Tell whether the being answers on a sheet or through `sieve mcp`."""
    return not being.ask and being.channel in HANDED_IN


def is_closed_book(being: Being) -> bool:
    """Tell whether Sieve knows, or the keeper declares, that the being has only the fork."""
    return is_model(being) or (being.honours_paths and not hands_in(being))


def check_channel(being: Being) -> None:
    """Refuse a channel that does not exist. Nothing is asked."""
    if being.ask and being.channel:
        raise InputError(
            f"{being.name} has both a command and a channel to be asked through.",
            hint="Give either --ask or --channel.",
        )
    if being.channel and not hands_in(being):
        open_channel(being, timeout=1)


def open_channel(being: Being, *, timeout: float) -> Channel:
    """Return the channel through which Sieve asks a being."""
    if being.ask:
        return CommandChannel(being, being.ask, timeout)
    name = being.channel or ""
    if is_model(being):
        return ModelChannel(name)
    built_in = (*HANDED_IN, "claude[:MODEL]", "openai:MODEL")
    entry = find_plug_in("channel", name, entry_points(group=PLUG_INS), *built_in)
    channel: Channel = load_plug_in("channel", entry, being, timeout)
    return channel


def _system(fork: Fork) -> str:
    memory, notes = _as_given(fork.memory), _as_given(fork.notes) if fork.notes else ""
    # No text can hold its own digest, so none can close the tag around it.
    fence = hashlib.sha256((memory + notes).encode()).hexdigest()[:12]
    return render("prompts/probe_being.txt", memory=memory, notes=notes, fence=fence)


def _as_given(snapshot: Snapshot) -> str:
    """Return text files as they are, and any other memory as the claims that get loaded."""
    if snapshot.format == "markdown" and all(claim.loaded for claim in snapshot.claims):
        return "\n\n".join(document.text for document in snapshot.documents)
    loaded = (claim for claim in snapshot.claims if claim.loaded)
    return "\n".join(f"{c.context}: {c.text}" if c.context else c.text for c in loaded)

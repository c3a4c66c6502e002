"""Ask a model by its name, within a budget."""

import re
from collections.abc import Sequence
from typing import Protocol

from sieve.llm.budget import Budget, BudgetError, likely_usage, money, price_of, process_budget
from sieve.llm.commands import CommandServer
from sieve.llm.messages import ModelReply, Prompt, Tool, Usage
from sieve.llm.servers import DEFAULT_MODEL, ClaudeServer, OpenAIServer, Server
from sieve.records.errors import InputError
from sieve.system.urls import is_loopback

__all__ = ["Chat", "MeteredChat", "ModelReply", "Prompt", "Tool", "Usage", "open_chat"]

_CLAUDE = re.compile(r"claude(?::([^\s@]+))?")
_OPENAI = re.compile(r"openai:(\S+?)(?:@(\w+://.*))?")


class Chat(Protocol):
    """A model that answers prompts. Threads may share one."""

    def complete(self, prompt: Prompt) -> ModelReply:
        """Ask once. A server that fails, or a budget that runs out, raises a SieveError."""


class MeteredChat:
    """A model whose every answer is charged to a budget."""

    def __init__(self, server: Server, budget: Budget) -> None:
        self.server = server
        self.budget = budget
        self.price = price_of(server.model)
        self._announced = False

    def prepare(self) -> None:
        """Raise a SieveError now if asking is sure to fail."""
        self._refuse_blind_spending()
        self.server.prepare()

    def complete(self, prompt: Prompt) -> ModelReply:
        """Ask once, unless the dearest possible answer would break the cap."""
        if self.price is None:
            self._refuse_blind_spending()
            return self.server.send(prompt)
        worst = self.price.worst_case(prompt)
        with self.budget.holding(worst) as hold:
            reply = self.server.send(prompt)
            unreported = reply.usage == Usage() and reply.status != "too_long"
            hold.spent = worst if unreported else self.price.cost(reply.usage)
        return reply

    def announce(self, prompts: Sequence[Prompt], *, answer_tokens: int, share: float = 1) -> None:
        """Say what a job is likely to cost at a `share` of the price; refuse it if over the cap."""
        self._refuse_blind_spending()
        usage = likely_usage(prompts, answer_tokens=answer_tokens)
        tokens = sum(usage.model_dump().values())
        count = "1 request" if len(prompts) == 1 else f"{len(prompts):,} requests"
        job = f"{count} to {self.server.model} (about {tokens:,} tokens)"
        if self.price:
            likely = self.price.cost(usage) * share
            self.budget.require(likely, f"{job} would cost about")
            self.budget.say(
                f"{job} will cost about {money(likely)}; "
                f"{money(self.budget.spent)} of the {money(self.budget.cap)} cap is spent."
            )
        elif not self._announced:
            self.budget.say(f"{job}: its price is not known, so no spending cap applies.")
        self._announced = True

    def _refuse_blind_spending(self) -> None:
        if self.price is None and self.budget.chosen and not is_loopback(self.server.address):
            raise BudgetError(
                f"The price of {self.server.model} is not known, so the spending cap cannot hold.",
                hint=f"Set SIEVE_PRICES={self.server.model}=INPUT/OUTPUT, "
                "in dollars a million tokens.",
            )


def open_chat(name: str, *, budget: Budget | None = None) -> MeteredChat:
    """Return `claude`, `claude:MODEL`, `openai:MODEL[@URL]` or `command:CMD`. Nothing is sent."""
    server: Server
    if match := _CLAUDE.fullmatch(name):
        server = ClaudeServer(match[1] or DEFAULT_MODEL)
    elif match := _OPENAI.fullmatch(name):
        server = OpenAIServer(match[1], match[2])
    elif name.startswith("command:") and (line := name.removeprefix("command:").strip()):
        server = CommandServer(line)
    else:
        raise InputError(
            f"{name!r} does not name a model.",
            hint="Write claude, claude:MODEL, openai:MODEL[@URL] or command:CMD.",
        )
    return MeteredChat(server, budget or process_budget())

"""Ask a model by its name, within a budget."""

from collections.abc import Sequence
from typing import Protocol

from sieve.llm.budget import (
    ASSUMED,
    Budget,
    BudgetError,
    likely_usage,
    money,
    price_of,
    process_budget,
)
from sieve.llm.messages import ModelReply, Prompt, Tool, Usage
from sieve.llm.names import open_server
from sieve.llm.servers import HERE, Server

__all__ = ["Chat", "MeteredChat", "ModelReply", "Prompt", "Tool", "Usage", "open_chat"]

_THINKING_TOKENS = 16_000


class Chat(Protocol):
    """A model that answers prompts. Threads may share one."""

    def complete(self, prompt: Prompt) -> ModelReply:
        """Ask once. A server that fails, or a budget that runs out, raises a SieveError."""


class MeteredChat:
    """A model whose every answer is charged to a budget."""

    def __init__(self, server: Server, budget: Budget) -> None:
        self.server = server
        self.budget = budget
        self.price = price_of(server.model) or (ASSUMED if server.billed else None)
        self._announced = False
        self._thinks_long = False

    def prepare(self) -> None:
        """Raise a SieveError now if asking is sure to fail."""
        self._refuse_blind_spending()
        self.server.prepare()

    def complete(self, prompt: Prompt) -> ModelReply:
        """Ask once, unless the dearest possible answer would break the cap."""
        self._refuse_blind_spending()
        if self.price is None:
            return self.server.send(prompt)
        worst = self.price.worst_case(prompt)
        with self.budget.holding(worst) as hold:
            reply = self.server.send(prompt)
            unreported = reply.usage == Usage() and reply.status != "too_long"
            hold.spent = worst if unreported else self.price.cost(reply.usage)
        return reply

    def complete_with_room(self, prompt: Prompt) -> ModelReply:
        """Ask, and if thinking uses up the limit on the answer, ask with more room from then on."""
        if not self._thinks_long:
            reply = self.complete(prompt)
            if not reply.ran_out_thinking:
                return reply
            self._thinks_long = True
        return self.complete(prompt.replace(max_tokens=prompt.max_tokens + _THINKING_TOKENS))

    def announce(self, prompts: Sequence[Prompt], *, answer_tokens: int, share: float = 1) -> None:
        """Say what a job is likely to cost at a `share` of the price; refuse it if over the cap."""
        self._refuse_blind_spending()
        usage = likely_usage(prompts, answer_tokens=answer_tokens)
        count = "1 request" if len(prompts) == 1 else f"{len(prompts):,} requests"
        job = f"{count} to {self.server.model} (about {usage.read + usage.output:,} tokens)"
        if self.price:
            if self.price is ASSUMED and not self._announced:
                self.budget.say(
                    f"The price of {self.server.model} is not known, so it is counted as "
                    f"${ASSUMED.input:g}/${ASSUMED.output:g} a million tokens. {self._price_hint}"
                )
            likely = self.price.cost(usage) * share
            self.budget.require(likely, f"{job} would cost about")
            self.budget.say(
                f"{job} will cost about {money(likely)}; "
                f"{money(self.budget.spent)} of the {money(self.budget.cap)} cap is spent."
            )
        elif not self._announced:
            where = self.server.destination
            self.budget.say(
                f"{job}, on {HERE}: no spending cap applies."
                if where == HERE
                else f"{job}, sent to {where}: any cost is outside the spending cap."
            )
        self._announced = True

    @property
    def _price_hint(self) -> str:
        return f"Set SIEVE_PRICES={self.server.model}=INPUT/OUTPUT, in dollars a million tokens."

    def _refuse_blind_spending(self) -> None:
        if self.price is ASSUMED and self.budget.chosen:
            raise BudgetError(
                f"The price of {self.server.model} is not known, so the spending cap cannot hold.",
                hint=self._price_hint,
            )


def open_chat(name: str, *, budget: Budget | None = None) -> MeteredChat:
    """Return the model of that name, in one of the forms that `names` lists. Nothing is sent."""
    return MeteredChat(open_server(name), budget or process_budget())
